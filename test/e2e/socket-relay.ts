import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Stands between a client and the local server, to watch its sockets and to break them. */
export async function startRelay(serverUrl: string) {
  const sockets = new Set<Socket>();
  const everyone = new Set<Socket>();
  const relay = {
    url: "",
    /** How many sockets were asked for, and how many are open. */
    upgrades: 0,
    open: () => sockets.size,
    /** How many pieces of data the client has sent on sockets, and the world has. */
    sent: 0,
    answered: 0,
    /** The first line of each plain request. */
    requests: [] as string[],
    refusesSockets: false,
    /** The world's words on a socket are lost, and the socket stays open. */
    mutesSockets: false,
    /** While it says so, the world's next words on a socket are lost, and the socket is cut. */
    cuts: () => false,
    stop() {
      for (const caller of everyone) caller.destroy();
      server.close();
    },
  };

  const server = createServer({ noDelay: true }, (caller) => {
    const service = connect(Number(new URL(serverUrl).port), "127.0.0.1").setNoDelay();
    let isShakingHands = false;
    const hangUp = () => {
      for (const set of [sockets, everyone]) set.delete(caller);
      for (const end of [caller, service]) end.destroy();
    };
    everyone.add(caller);
    for (const end of [caller, service]) end.on("error", hangUp).on("close", hangUp);
    caller.on("data", (data: Buffer) => {
      const request = /^[A-Z]+ \/v1\S+/.exec(data.toString("latin1", 0, 300))?.[0];
      if (sockets.has(caller)) relay.sent++;
      else if (request?.endsWith("/socket")) {
        relay.upgrades++;
        if (relay.refusesSockets) return hangUp();
        sockets.add(caller);
        isShakingHands = true;
      } else if (request) relay.requests.push(request);
      service.write(data);
    });
    service.on("data", (data: Buffer) => {
      if (sockets.has(caller) && !isShakingHands) {
        relay.answered++;
        if (relay.cuts()) return hangUp();
        if (relay.mutesSockets) return;
      }
      isShakingHands = false;
      caller.write(data);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  relay.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return relay;
}
