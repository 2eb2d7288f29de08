import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Scene } from "./scene.ts";

const HOST = "127.0.0.1";

/** A relay for one connection that can stop reading from the service, as a client that has hung does. */
export async function newEarplug({ admin, atEnd }: Scene) {
  const joined = Promise.withResolvers<{ caller: Socket; service: Socket }>();
  const server = createServer({ noDelay: true }, (caller) => {
    const service = connect(Number(new URL(admin.url).port), HOST).setNoDelay();
    for (const end of [caller, service]) {
      end.on("error", () => {});
      atEnd(() => end.destroy());
    }
    caller.pipe(service).pipe(caller);
    joined.resolve({ caller, service });
  });
  await once(server.listen(0, HOST), "listening");
  atEnd(() => server.close());
  const origin = `http://${HOST}:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    /** The address of a route below the world's. */
    to: (path: string) => `${origin}/v1/worlds/${admin.world}${path}`,
    async deafen() {
      const { caller, service } = await joined.promise;
      service.unpipe(caller);
    },
    /** What then arrives at once is what was held for the client, by the service and the system. */
    async listen() {
      const { caller, service } = await joined.promise;
      service.pipe(caller);
    },
  };
}
