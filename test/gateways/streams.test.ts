import { evictDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { fetchService, newWorld, planOf, range, skip, URL } from "../harness.ts";
import { sqlPrototypeIn, statementsOf } from "../statements.ts";

const UPGRADE = { upgrade: "websocket" };

function listen({ webSocket }) {
  const frames = [];
  const closed = new Promise((resolve) => webSocket.addEventListener("close", resolve));
  webSocket.addEventListener("message", ({ data }) => void frames.push(JSON.parse(data)));
  webSocket.accept();
  const events = () => frames.flatMap((frame) => frame.items ?? []);
  const ack = () => webSocket.send(JSON.stringify({ type: "ack", cursor: frames.at(-1).cursor }));
  return { webSocket, frames, closed, events, ack };
}

test("a socket catches up from its cursor, and goes on after the world has slept (G7)", async () => {
  const world = await newWorld();
  const { cursor } = await world.admin.events.list();
  await world.agent("before");
  const socket = listen(await world.http("GET", `/events?cursor=${cursor}`, { headers: UPGRADE }));
  await evictDurableObject(world.stub);
  await world.agent("after");
  await expect.poll(socket.events).toEqual(await world.events({ cursor }));
  expect(socket.events()).toHaveLength(2);
  socket.webSocket.close();
});

test("a socket that does not acknowledge is sent only so much", async () => {
  const world = await newWorld();
  const socket = listen(await world.http("GET", "/events", { headers: UPGRADE }));
  await world.admin.runs.create(planOf(Object.fromEntries(range(1500).map((n) => [`t${n}`, []]))));
  const all = await world.events();
  await expect.poll(() => socket.events().length).toBe(limits.unacknowledgedEvents);
  socket.ack();
  await expect
    .poll(() => socket.events().map((event) => event.seq))
    .toEqual(all.map((event) => event.seq));
  socket.webSocket.close();
});

test("a socket shows only what its member may see, and closes when it is revoked (G10)", async () => {
  const world = await newWorld({ roles: { worker: { read: [] } } });
  const { token } = await world.agent("a");
  const socket = listen(await world.http("GET", "/events?cursor=now", { token, headers: UPGRADE }));
  await world.admin.artifacts.put({ path: "shared/hidden", body: "x" });
  await world.admin.agents.revoke({ agent: "a" });
  expect((await socket.closed).code).toBe(4401);
  expect(socket.events()).toEqual([]);
});

test("sockets that are fed together read the log once, and each is shown its own part (G10)", async () => {
  const world = await newWorld({ roles: { worker: {}, blind: { read: [] } } });
  const sockets = [];
  // Each hears of those that join after it, so no two have the same room left.
  for (const [n, role] of ["worker", "blind", "worker", "blind", "worker", "blind"].entries()) {
    const { token } = await world.agent(`reader-${n}`, role);
    sockets.push(
      listen(await world.http("GET", "/events?cursor=now", { token, headers: UPGRADE })),
    );
  }
  const statements = await statementsOf(world, await sqlPrototypeIn(world), () =>
    world.admin.artifacts.put({ path: "shared/a.md", body: "x" }),
  );
  expect(
    statements.filter(({ query }) => query.includes("FROM events WHERE seq > ?")),
  ).toHaveLength(1);

  await world.agent("last");
  const { seq } = (await world.events()).at(-1);
  for (const socket of sockets) await expect.poll(() => socket.events().at(-1)?.seq).toBe(seq);
  const saw = (socket) => socket.events().some(({ type }) => type === "artifact.published");
  expect(sockets.map(saw)).toEqual([true, false, true, false, true, false]);
  for (const socket of sockets) socket.webSocket.close();
});

test("a socket that cannot be opened gets an ordinary refusal, and a bad frame closes one", async () => {
  const world = await newWorld();
  expect((await world.http("GET", "/events?cursor=nonsense", { headers: UPGRADE })).status).toBe(
    400,
  );
  const socket = listen(await world.http("GET", "/events", { headers: UPGRADE }));
  socket.webSocket.send("{");
  expect((await socket.closed).code).toBe(4400);
});

test("a ticket opens the log once, and only briefly", async () => {
  const world = await newWorld();
  const open = ({ ticket }) =>
    fetchService(`${URL}/v1/worlds/main/events?ticket=${ticket}`, { headers: UPGRADE });
  const [used, late] = [await world.admin.tickets.create(), await world.admin.tickets.create()];
  const socket = listen(await open(used));
  await expect.poll(socket.events).toMatchObject([{ type: "world.created" }]);
  socket.webSocket.close();

  expect((await open(used)).status).toBe(401);
  expect((await open({ ticket: world.tenant.key })).status).toBe(401);
  skip("31s");
  expect((await open(late)).status).toBe(401);
});

test("SSE resumes from Last-Event-ID, follows the log, and ends on revocation (G7)", async () => {
  const world = await newWorld();
  const [first] = await world.events();
  const { token } = await world.agent("a");
  const headers = { accept: "text/event-stream", "last-event-id": first.cursor };
  const text = (await world.http("GET", "/events", { token, headers })).text();
  await world.waiting(1);
  await world.agent("b");
  await world.waiting(1);
  const expected = await world.events({ cursor: first.cursor });
  await world.admin.agents.revoke({ agent: "a" });

  const frames = (await text).trim().split("\n\n");
  expect(frames.pop()).toMatch(/^event: problem\ndata: .*token_revoked/);
  expect(frames).toEqual(
    expected.map((event) => `id: ${event.cursor}\ndata: ${JSON.stringify(event)}`),
  );
});
