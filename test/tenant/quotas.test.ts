import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import {
  alarmOf,
  claim,
  clientFor,
  codeOf,
  finish,
  newWorld,
  operator,
  planOf,
  range,
  refusal,
  skip,
} from "../harness.ts";
import { rowsWritten } from "../rows.ts";
import { collect, PATIENT, startOfMonth } from "./billing.ts";

const limit = ({ tenant }, quotas) => operator.tenants.setQuotas({ name: tenant.name, ...quotas });

async function statuses(count, request) {
  const replies = await Promise.all(range(count).map(request));
  return Object.fromEntries(
    [...Map.groupBy(replies, ({ status }) => status)].map(([status, some]) => [
      status,
      some.length,
    ]),
  );
}

test("one tenant floods its world: it gets 429, and another tenant's requests still succeed", async () => {
  const [loud, quiet] = [await newWorld(), await newWorld()];
  for (const world of [loud, quiet]) await limit(world, { requestsPerMinute: 5 });
  const create = (world) => () => world.http("POST", "/tasks", { body: { title: "Work" } });
  const [flood, other] = await Promise.all([
    statuses(60, create(loud)),
    statuses(5, create(quiet)),
  ]);
  expect([flood, other]).toEqual([{ 201: 5, 429: 55 }, { 201: 5 }]);

  const refused = await create(loud)();
  expect(await refused.json()).toMatchObject({ code: "rate_limited", of: "tenant", maximum: 5 });
  skip(`${refused.headers.get("retry-after")}s`);
  expect((await loud.admin.tasks.list()).items).toHaveLength(5);
});

test("a tenant's worlds share its rate, but a world's refused flood takes none of it", async () => {
  const world = await newWorld();
  await world.admin.worlds.create({ name: "other" });
  const other = world.admin.with({ world: "other" });
  await limit(world, { requestsPerMinute: 4 });
  await world.admin.worlds.setQuotas({ name: "main", requestsPerMinute: 2 });
  await other.worlds.get();
  skip("1m");
  for (const _ of range(2)) await world.admin.worlds.get();
  for (const _ of range(5)) expect((await refusal(world.admin.worlds.get())).of).toBe("world");
  for (const _ of range(2)) await other.worlds.get();
  expect((await refusal(other.worlds.get())).of).toBe("tenant");
});

test("an agent over its rate holds up no other, writes no row, and keeps its lease and result", async () => {
  const world = await newWorld();
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  const { id } = await world.admin.runs.create(planOf({ a: [], b: [] }));
  await world.admin.quotas.set({
    agent: { requestsPerMinute: 3 },
    agents: { BOB: { requestsPerMinute: 100 } },
  });
  const [first, second] = [await claim(ann), await claim(ann)];
  const reading = () => statuses(5, () => world.http("GET", "/me", { token: ann.token }));
  expect(
    await rowsWritten(world, async () => expect(await reading()).toEqual({ 200: 1, 429: 4 })),
  ).toBe(0);
  expect((await refusal(first.client.me.get())).of).toBe("agent");
  for (const _ of range(5)) await bob.me.get();

  await first.heartbeat();
  await first.put("shared/a.md", "Done");
  await first.submit();
  await second.client.tools.call({ name: "submit_result", arguments: { summary: "Done." } });
  expect((await world.admin.runs.get({ id })).state).toBe("completed");
});

test("a request counts once, though it waits or takes several calls", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  await world.admin.quotas.set({ agent: { requestsPerMinute: 2 } });
  await ann.artifacts.put({ path: "shared/a.md", body: "x" });
  const claiming = claim(ann, { wait: "50s" });
  await world.waiting(1);
  await world.admin.tasks.create({ title: "Work" });
  await claiming;
  expect(await codeOf(ann.me.get())).toBe("rate_limited");
});

test("a world's quota refuses new work until its period ends, and lets the rest finish", async () => {
  startOfMonth();
  const world = await newWorld(PATIENT);
  const ann = await world.agent("ann");
  await world.admin.quotas.set({ perDay: { tasks: 3 }, perMonth: { reported: { tokens: 100 } } });
  const two = planOf({ a: [], b: [] }, { key: "k" });
  const { id } = await world.admin.runs.create(two);
  const refused = await refusal(world.admin.runs.create({ ...two, key: "other" }));
  expect(refused).toMatchObject({ status: 429, of: "world", quota: "perDay.tasks", used: 2 });
  expect((await world.admin.runs.create(two)).id).toBe(id);
  await world.admin.tasks.create({ title: "The last" });
  expect(await codeOf(world.admin.tasks.create({ title: "More", parent: id }))).toBe(
    "quota_exceeded",
  );

  skip(`${refused.retryAfter}s`);
  await world.admin.tasks.create({ title: "The next day's" });
  for (const _ of range(4)) await finish(ann, {}, { usage: { tokens: 60 } });
  const spent = await refusal(world.admin.tasks.create({ title: "More" }));
  expect(spent).toMatchObject({ quota: "perMonth.reported.tokens", used: 240 });
  await world.admin.worlds.setQuotas({ name: "main", perMonth: {} });
  await world.admin.tasks.create({ title: "More" });
  expect((await world.admin.worlds.quotas()).world).toEqual({ perDay: { tasks: 3 }, perMonth: {} });
});

test("an agent's quota refuses its claims, and leaves the task for another", async () => {
  startOfMonth();
  const world = await newWorld(PATIENT);
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  const agents = { ann: { perDay: { attempts: 1 } }, bob: { perDay: { reported: { tokens: 5 } } } };
  await world.admin.worlds.setQuotas({ name: "main", agents });
  await world.admin.runs.create(planOf({ a: [], b: [], c: [] }));
  for (const agent of [ann, bob]) {
    await finish(agent, {}, { usage: { tokens: 5 } });
    expect(await refusal(agent.claims.create())).toMatchObject({
      code: "quota_exceeded",
      of: "agent",
    });
  }
  skip("1d");
  await finish(ann);
});

test("a tenant's quota holds over its worlds together, once their usage is collected", async () => {
  startOfMonth();
  const world = await newWorld();
  await limit(world, { worlds: 2, perMonth: { runs: 2 } });
  await world.admin.worlds.create({ name: "other" });
  expect((await refusal(world.admin.worlds.create({ name: "third" }))).quota).toBe("worlds");
  const other = world.admin.with({ world: "other" });
  for (const admin of [world.admin, other]) await admin.tasks.create({ title: "Work" });
  await collect(world.tenant, [world.stub, env.WORLDS.getByName(`${world.tenant.id}/other`)]);
  expect(await refusal(other.tasks.create({ title: "More" }))).toMatchObject({
    of: "tenant",
    used: 2,
  });
  await limit(world, { perMonth: { runs: 3 } });
  await other.tasks.create({ title: "More" });
});

test("stored bytes refuse an upload, but not an attempt's", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Work" });
  const { storedBytes } = await world.admin.worlds.usage();
  await world.admin.quotas.set({ storedBytes: storedBytes + 200_000 });
  const put = (body) => world.admin.artifacts.put({ path: "shared/a.bin", body });
  await put(new Uint8Array(200_000).fill(255));
  expect((await refusal(put("x"))).quota).toBe("storedBytes");
  await (await claim(await world.agent("ann"))).put("shared/b.md", "x");
});

test("a tenant sets no quota above its own, and a world's key sets none", async () => {
  const world = await newWorld();
  await limit(world, { requestsPerMinute: 1000, perDay: { reported: { tokens: 5 } } });
  const over = { agent: { requestsPerMinute: 1001 }, perDay: { runs: 9, reported: { tokens: 6 } } };
  const { errors } = await refusal(world.admin.quotas.set(over));
  expect(errors.map(({ field }) => field)).toEqual([
    "perDay.reported.tokens",
    "agent.requestsPerMinute",
  ]);
  expect((await world.admin.quotas.get()).world).toEqual({});
  const own = clientFor((await world.admin.keys.create({ world: "main" })).key);
  expect(await codeOf(own.worlds.setQuotas({ name: "main" }))).toBe("out_of_scope");
});

test("a schedule's run is refused by a quota too, and its owner can read why", async () => {
  const world = await newWorld();
  const plan = planOf({ a: [] });
  await world.admin.schedules.create({ name: "job", every: "1h", plan });
  await world.admin.quotas.set({ perMonth: { runs: 0 } });
  await world.passAll("1h");
  expect((await world.admin.runs.list()).items).toEqual([]);
  expect(JSON.stringify(await world.admin.schedules.get({ name: "job" }))).toContain(
    "perMonth.runs",
  );
});

test("a hosted agent rests while its quota is used up, and is not given up on", async () => {
  const world = await newWorld();
  await world.agent("ann");
  await world.admin.quotas.set({ agent: { perMonth: { attempts: 0 } } });
  const { id } = await world.admin.tasks.create({ title: "Work" });
  await world.admin.hosting.put({ agent: "ann", provider: "anthropic", model: "m", apiKey: "k" });
  const stub = world.agentStub((await world.admin.agents.get({ agent: "ann" })).id);
  for (const _ of range(12)) {
    await world.passAll("15m");
    await expect.poll(() => alarmOf(stub), { interval: 5 }).toBeGreaterThan(Date.now());
  }
  expect((await world.admin.hosting.get({ agent: "ann" })).problem).toBeNull();
  expect(await world.stateOf(id)).toBe("ready");
  await world.admin.hosting.delete({ agent: "ann" });
  await world.settle();
});
