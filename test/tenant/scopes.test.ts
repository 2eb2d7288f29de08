import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { catalogue, operationNames } from "../../src/protocol/catalogue.ts";
import { limits } from "../../src/protocol/limits.ts";
import {
  claim,
  clientFor,
  codeOf,
  fetchService,
  newWorld,
  range,
  ringDue,
  skip,
  URL,
} from "../harness.ts";
import { connect, meeting } from "../room/meeting.ts";

async function keyOf(world, terms) {
  const { id, key } = await world.admin.keys.create(terms);
  return Object.assign(clientFor(key), { id, token: key });
}

/** The operations that get past the door with this token. Their input is wrong, so that none acts. */
async function admitted(token, world = "main") {
  const isAdmitted = async (name) => {
    const { method, path } = catalogue[name];
    const route = path.replace("{world}", world).replace(/\{\w+\}/g, "x");
    const headers = { authorization: `Bearer ${token}` };
    const { code } = await (
      await fetchService(`${URL}${route}?stray=1`, { method, headers })
    ).json();
    expect(code, name).toMatch(/^(invalid_input|out_of_scope|wrong_caller|not_found)$/);
    return code === "invalid_input" ? name : [];
  };
  return (await Promise.all(operationNames.map(isAdmitted))).flat();
}

test("over the whole catalogue, a scoped key is let in only where its scope allows (G10)", async () => {
  const world = await newWorld();
  await world.admin.worlds.create({ name: "other" });
  const reach = async (terms, name) => admitted((await keyOf(world, terms)).token, name);
  const all = await reach({});
  expect(all).toEqual(operationNames.filter((name) => catalogue[name].callers.includes("tenant")));
  const but = (some) => all.filter((name) => !some.includes(name));

  const ofWorld = await reach({ world: "main" });
  expect(ofWorld.filter((name) => !catalogue[name].path.includes("{world}"))).toEqual([]);
  expect(ofWorld.filter((name) => catalogue[name].object === "tenant")).toEqual([]);
  expect(ofWorld).toEqual(expect.arrayContaining(["runs.create", "agents.create", "webhooks.put"]));
  expect(await reach({ world: "main" }, "other")).toEqual([]);

  const reading = await reach({ readOnly: true });
  const posts = reading.filter((name) => catalogue[name].method !== "GET");
  expect(posts.sort()).toEqual(["calls.batch", "links.create", "plans.expand", "tickets.create"]);
  expect(but(reading).filter((name) => catalogue[name].method === "GET")).toEqual([]);
  expect(await reach({ world: "main", readOnly: true })).toEqual(
    reading.filter((name) => ofWorld.includes(name)),
  );

  const connections = ["webhooks", "triggers", "mounts", "hosting", "remotes"];
  expect(but(await reach({ expires: "1h" }))).toEqual(
    expect.arrayContaining(connections.map((group) => `${group}.put`)),
  );
});

test("a link, a ticket and a room's socket carry a key's scope with them", async () => {
  const { world, id } = await meeting();
  const reader = await keyOf(world, { world: "MAIN", readOnly: true });
  const ticket = (await reader.links.create()).url.split("#ticket=")[1];
  expect((await clientFor(ticket).links.redeem()).token).toBe(reader.token);
  const stream = await reader.tickets.create();
  expect((await world.http("GET", `/events?ticket=${stream.ticket}`)).status).toBe(200);

  const socket = await connect(world, id, reader.token);
  socket.send({ type: "say", content: "Hello" });
  await expect.poll(() => socket.frames.at(-1)?.problem?.code).toBe("out_of_scope");
});

test("nothing that an expiring key gives out outlives it", async () => {
  const world = await newWorld();
  const brief = await keyOf(world, { expires: "1h" });
  await brief.tasks.create({ title: "Work", lease: "1d" });
  const agent = clientFor((await brief.agents.create({ name: "a", role: "worker" })).token);
  const attempt = await claim(agent);
  const child = clientFor((await brief.keys.create()).key);
  const heir = clientFor((await brief.keys.rotate({ id: "k_1" })).key);
  expect(await codeOf(brief.keys.create({ expires: "2h" }))).toBe("out_of_scope");
  const hook = { name: "h", url: "https://receiver.example/", agent: "a" };
  expect(await codeOf(agent.webhooks.put(hook))).toBe("out_of_scope");

  skip("1h");
  const holders = [brief, agent, attempt.client, child, heir];
  for (const holder of holders) expect(await codeOf(holder.worlds.get())).toBe("token_expired");
  expect((await world.admin.keys.get({ id: brief.id })).state).toBe("expired");
  const { token } = await world.admin.agents.issueToken({ agent: "a" });
  await clientFor(token).attempts.heartbeat({ id: attempt.id });
});

test.each([
  ["token_expired", () => skip("2m")],
  ["token_revoked", (admin, id) => admin.keys.revoke({ id })],
])("%s ends a key's sockets, streams and long polls before the next word", async (code, end) => {
  const { world, id, ann, say, read, stub } = await meeting();
  const key = await keyOf(world, { world: "main", readOnly: true, expires: "2m" });
  const { token } = key;
  const inRoom = await connect(world, id, token);
  const open = (headers) => world.http("GET", "/events?cursor=now", { token, headers });
  const { webSocket } = await open({ upgrade: "websocket" });
  const frames = [];
  webSocket.addEventListener("message", ({ data }) => void frames.push(data));
  webSocket.accept();
  const streamed = (await open({ accept: "text/event-stream" })).arrayBuffer();
  const polls = [read(key, { wait: "50s" }), key.events.list({ cursor: "now", wait: "50s" })];
  const refusals = Promise.all(polls.map(codeOf));
  await world.waiting(2);
  await expect.poll(() => runInDurableObject(stub(), ({ host }) => host.waiting)).toBe(1);

  await end(world.admin, key.id);
  await world.admin.keys.get({ id: key.id, wait: "50s" });
  await say(ann, "A secret");
  await world.agent("late");
  expect(await refusals).toEqual([code, code]);
  await inRoom.closes(4401);
  expect(inRoom.heard()).toEqual([]);
  await expect.poll(() => frames.at(-1)).toContain(code);
  const stream = new TextDecoder().decode(await streamed);
  expect(stream).toContain(code);
  expect(stream + frames).not.toContain("agent.created");
  webSocket.close();
});

test("a rotated key works beside its successor, and is then revoked everywhere", async () => {
  const world = await newWorld();
  const terms = { label: "Dashboard", world: "main", readOnly: true };
  const old = await keyOf(world, { ...terms, expires: "30d" });
  skip("20d");
  const next = await world.admin.keys.rotate({ id: old.id, overlap: "1h" });
  expect(next).toMatchObject(terms);
  expect(Date.parse(next.expiresAt) - Date.parse(next.createdAt)).toBe(30 * 86_400_000);
  expect(await codeOf(world.admin.keys.rotate({ id: old.id }))).toBe("wrong_state");
  await old.worlds.get();

  skip("1h");
  await ringDue(world.tenant.stub);
  const ended = await world.admin.keys.get({ id: old.id, wait: "50s" });
  expect(ended).toMatchObject({ state: "revoked", replacedBy: next.id });
  expect(await codeOf(old.worlds.get())).toBe("token_revoked");
  await clientFor(next.key).worlds.get();
});

test("each world has room for keys of its own, and expired ones take none", async () => {
  const world = await newWorld();
  const create = (terms) => world.admin.keys.create(terms);
  await Promise.all(
    range(limits.liveKeysPerWorld).map(() => create({ world: "main", expires: "1h" })),
  );
  expect(await codeOf(create({ world: "main" }))).toBe("limit_reached");
  await create({});
  skip("1h");
  await create({ world: "main" });
  expect(await codeOf(create({ world: "nowhere" }))).toBe("not_found");
  expect(await codeOf(create({ expires: "2020-01-01T00:00:00Z" }))).toBe("unacceptable");
});

test("a world's key cannot read the tenant's webhook, or erase its way out of a quota", async () => {
  const world = await newWorld();
  await world.admin.tenantWebhook.put({
    url: "https://hooks.example.com/in",
    events: ["run.ended"],
  });
  await world.admin.quotas.set({ perMonth: { reported: { gpu4090secs: 0 } } });
  const own = await keyOf(world, { world: "main" });
  expect((await world.admin.webhooks.list()).items).toHaveLength(1);
  expect((await own.webhooks.list()).items).toEqual([]);
  expect(await codeOf(own.exports.create())).toBe("out_of_scope");
  expect(await codeOf(own.webhooks.deliveries({ name: "tenant" }))).toBe("not_found");

  const before = await own.worlds.quotas();
  const { id } = await own.erasures.create({ secret: "gpu4090secs" });
  expect((await own.erasures.get({ id, wait: "50s" })).state).not.toBe("running");
  expect(await own.worlds.quotas()).toEqual(before);
});
