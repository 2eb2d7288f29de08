// The backend's one webhook, which hears of every customer's runs.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import type { Client } from "sharedworld";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { atEnd } from "../setup/lifetime.ts";

const ending = z.object({
  data: z.object({
    world: z.string(),
    metadata: z.object({ order: z.string() }),
    data: z.object({ state: z.string() }),
  }),
});

export interface Ending {
  world: string;
  state: string;
}

/** Gives a way to wait for an order's end. It may be told twice, or before anyone waits. */
export async function receiveEndings(client: Client, port: number) {
  const endings = new Map<string, PromiseWithResolvers<Ending>>();
  const endingOf = (order: string) => {
    const known = endings.get(order) ?? Promise.withResolvers<Ending>();
    endings.set(order, known);
    return known;
  };

  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  const { port: bound } = z.object({ port: z.number() }).parse(server.address());
  const { secret } = await client.tenantWebhook.put({
    url: `http://127.0.0.1:${bound}/`,
    events: ["run.ended"],
  });

  server.on("request", async (request, response) => {
    try {
      const headers = z.record(z.string(), z.string()).parse(request.headers);
      const { world, metadata, data } = ending.parse(
        new Webhook(secret).verify(await text(request), headers),
      ).data;
      endingOf(metadata.order).resolve({ world, state: data.state });
      response.writeHead(204).end();
    } catch {
      response.writeHead(400).end();
    }
  });
  return (order: string) => endingOf(order).promise;
}
