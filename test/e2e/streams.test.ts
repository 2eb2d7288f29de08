import { on, once } from "node:events";
import { createInterface } from "node:readline";
import { beforeEach, expect, test } from "vitest";
import type { WorldEvent } from "../../src/client/index.ts";
import { rawRequest } from "./http.ts";
import { type Server, startServer } from "./server.ts";

const CREATED = "events?types=task.created";

let server: Server;
beforeEach(async () => {
  server = await startServer();
  return server.stop;
});

const create = (key: string) => server.client.tasks.create({ key, title: key });

async function* serverSentEvents(headers = {}): AsyncGenerator<WorldEvent, undefined> {
  const request = rawRequest(server, "GET", CREATED, { accept: "text/event-stream", ...headers });
  const [reply] = await once(request.end(), "response");
  try {
    for await (const line of createInterface(reply)) {
      if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    }
  } finally {
    reply.destroy();
  }
}

test("SSE gives the past, then what happens, and resumes after a restart", async () => {
  await create("past");
  const stream = serverSentEvents();
  expect((await stream.next()).value?.data.key).toBe("past");
  await create("live");
  const { value: last } = await stream.next();
  expect(last?.data.key).toBe("live");
  await stream.return(undefined);

  await create("missed");
  await server.restart();
  const resumed = serverSentEvents({ "last-event-id": last?.cursor });
  expect((await resumed.next()).value?.data.key).toBe("missed");
  await resumed.return(undefined);
});

test("a WebSocket opened with a ticket gives the past, then what happens", async () => {
  await create("past");
  const { ticket } = await server.client.tickets.create();
  const address = `${server.url.replace("http", "ws")}/v1/worlds/default/${CREATED}`;
  const socket = new WebSocket(`${address}&ticket=${ticket}`);
  const frames = on(socket, "message");
  const nextFrame = async () => JSON.parse((await frames.next()).value[0].data);

  const first = await nextFrame();
  expect(first).toMatchObject({ type: "events", items: [{ data: { key: "past" } }] });
  socket.send(JSON.stringify({ type: "ack", cursor: first.cursor }));
  await create("live");
  expect(await nextFrame()).toMatchObject({ items: [{ data: { key: "live" } }] });

  socket.close(1000);
  const [closed] = await once(socket, "close");
  expect(closed.wasClean).toBe(true);
});

test("a waiting claim whose client has gone does not swallow the next task", async () => {
  const gone = await server.client.agents.create({ name: "gone", role: "worker" });
  const { token } = await server.client.agents.create({ name: "present", role: "worker" });
  const present = server.client.with({ token });
  const headers = { authorization: `Bearer ${gone.token}`, "content-type": "application/json" };
  const waiting = rawRequest(server, "POST", "claims", headers).on("error", () => {});
  await once(waiting.end(JSON.stringify({ wait: "60s" })), "finish");
  // Nothing shows that a claim is waiting, but one that was sent later has waited and come back.
  await present.claims.create({ wait: "300ms" });
  waiting.destroy();
  // The same again, for the news that it has gone.
  await present.claims.create({ wait: "300ms" });

  const next = present.claims.create({ wait: "10s" });
  const { id } = await create("next");
  expect((await next).task).toMatchObject({ id, attempt: { agentName: "present" } });
});
