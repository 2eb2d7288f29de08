import { evictDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, expect, test, vi } from "vitest";
import { everyItem } from "../../../src/client/index.ts";
import { limits } from "../../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, newWorld, range, ringDue, skip } from "../../harness.ts";
import { age, crew, finishedRun, objectsOf, prefixOf } from "./history.ts";

const RETAINED = { retention: { after: "30d" } };
const all = (list, input) => Array.fromAsync(everyItem(list, input));
const countOf = async (world, table) =>
  (await world.query(`SELECT count(*) AS n FROM ${table}`))[0].n;

afterEach(() => vi.restoreAllMocks());

async function readsOf(world, { run, dig, finding }, { ann, bob }) {
  const { admin } = world;
  const [id, task] = [run.id, dig.task.id];
  return {
    log: await world.events(),
    paged: await world.events({ limit: 7 }),
    ofRun: await world.events({ run: id }),
    anns: await world.events({}, ann),
    bobs: await world.events({}, bob),
    backwards: await all(admin.events.latest, { limit: 7 }),
    run: await admin.runs.get({ id }),
    runs: await admin.runs.list(),
    tasks: await admin.tasks.list({ run: id }),
    graph: await admin.runs.graph({ id }),
    report: await admin.runs.report({ id }),
    attempts: await admin.tasks.attempts({ id: task }),
    why: await admin.tasks.why({ id: task }),
    receipts: await admin.tasks.reads({ id: task }),
    lines: await ann.logs.list({ id: dig.id }),
    deniedLines: await codeOf(bob.logs.list({ id: dig.id })),
    brief: await admin.brief.given({ id: dig.id }),
    finding: await admin.findings.get({ id: finding.id }),
    provenance: await admin.records.provenance({ ref: `task://${task}` }),
  };
}

test("history moves to R2 when it is of age, and reads as it did (G7, G10, G12)", async () => {
  const world = await newWorld(RETAINED);
  const agents = await crew(world);
  await world.admin.messages.send({ to: "ann", type: "progress", content: "For Ann alone" });
  const old = await finishedRun(world, agents, "amber");
  const before = await readsOf(world, old, agents);
  expect(before.bobs.length).toBeLessThan(before.log.length);

  await age(world, "29d");
  expect((await world.admin.worlds.size()).moved).toEqual({ events: 0, tasks: 0, bytes: 0 });
  await age(world, "2d");
  expect(await alarmOf(world.stub)).toBeNull();
  expect((await world.admin.worlds.size()).moved).toMatchObject({
    events: before.log.length,
    tasks: 4,
  });
  for (const table of ["log_lines", "briefs", "submissions", "idempotency", "aged_runs"])
    expect([table, await countOf(world, table)]).toEqual([table, 0]);
  expect(await countOf(world, "events")).toBe(1);
  expect(JSON.stringify(await world.query("SELECT * FROM tasks"))).not.toContain("amber");

  await evictDurableObject(world.stub);
  expect(await readsOf(world, old, agents)).toEqual(before);
  const [{ epoch }] = await world.query("SELECT epoch FROM world");
  expect(JSON.stringify(await objectsOf(world))).not.toMatch(new RegExp(`${world.id}|${epoch}`));

  await world.admin.state.set({ key: "later", value: 1 });
  const log = await world.events({ limit: 5 });
  expect(log.map(({ seq }) => seq)).toEqual(range(before.log.length + 1).map((n) => n + 1));
  expect(await all(world.admin.events.latest, { limit: 5 })).toEqual(log.toReversed());
  await age(world, "31d");
  expect([await world.events(), await alarmOf(world.stub)]).toEqual([log, null]);
});

test("what refers to a moved run still works", async () => {
  const world = await newWorld(RETAINED);
  const { admin } = world;
  const agents = await crew(world);
  const { run, plan, dig, finding } = await finishedRun(world, agents, "amber", { key: "once" });
  const lost = await admin.tasks.create({ title: "Lost", input: { map: "north" } });
  await admin.tasks.cancel({ id: lost.id });
  await admin.schedules.create({ name: "tick", agent: "ann", every: "300d" });
  await admin.schedules.run({ name: "tick" });
  await (await claim(agents.ann)).submit({ summary: "First tick" });
  await age(world, "31d");

  expect((await admin.runs.create(plan)).id).toBe(run.id);
  await admin.schedules.run({ name: "tick" });
  const tick = await claim(agents.ann);
  expect(tick.task.firing.previous.result.summary).toBe("First tick");
  const cited = await tick.client.findings.create({
    statement: "It was dug before",
    evidence: [`task://${dig.task.id}`, "event://2"],
  });
  expect(cited.evidence.map(({ checked }) => checked)).toEqual([true, true]);
  await tick.submit();

  await admin.tasks.retry({ id: lost.id });
  expect((await claim(agents.ann)).task).toMatchObject({
    input: { map: "north" },
    retryOf: lost.id,
  });

  const hits = (await admin.records.search({ query: "amber" })).items;
  expect(hits.map(({ type }) => type).sort()).toEqual(["artifact", "finding"]);
  expect(hits.map(({ ref }) => ref)).toContain(`finding://${finding.id}`);
  expect((await admin.runs.measures({ id: run.id })).cost).toBeDefined();

  await admin.state.set({ key: "depth", value: 2, expectedVersion: 1 });
  expect(await world.task(dig.task.id)).toMatchObject({
    stale: true,
    result: { summary: "Dug up amber" },
  });
  expect((await admin.artifacts.list()).items).toMatchObject([{ stale: true }]);
});

test("a run that has not ended stays, however old its events are", async () => {
  const world = await newWorld({ retention: { after: "1h" } });
  const { id } = await world.admin.tasks.create({ title: "Slow", input: "kept" });
  await age(world, "3h");
  expect((await world.admin.worlds.size()).moved).toMatchObject({ events: 3, tasks: 0 });
  await (await claim(await world.agent("ann"))).submit();
  expect((await world.events({ run: id })).at(-1).type).toBe("run.ended");
  await world.admin.worlds.update({ retention: {} });
  expect(await alarmOf(world.stub)).toBeNull();
});

test("a page, a socket and a webhook read on through more bundles than a call may load (G7)", async () => {
  const world = await newWorld({ retention: { after: "1m" } });
  const delivered = [];
  vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
    delivered.push((await new Request(url, init).json()).data.seq);
    return new Response();
  });
  const hook = await world.admin.webhooks.put({
    name: "h",
    url: "https://hooks.example.com/",
    events: ["state.*"],
  });
  await world.query("UPDATE webhooks SET active = 0");
  for (const value of range(limits.bundlesPerCall + 2)) {
    await world.admin.state.set({ key: `k${value}`, value });
    skip("2m");
    await ringDue(world.stub);
  }
  await age(world, "2m");
  expect(await countOf(world, "event_bundles")).toBeGreaterThan(limits.bundlesPerCall);

  const log = await world.events();
  const seqs = log.map(({ seq }) => seq);
  expect(seqs).toEqual(range(limits.bundlesPerCall + 4).map((n) => n + 1));
  expect(await world.admin.events.list({ limit: 1000 })).toMatchObject({ hasMore: true });
  expect(await all(world.admin.events.latest, {})).toEqual(log.toReversed());

  const { webSocket } = await world.http("GET", "/events", { headers: { upgrade: "websocket" } });
  const framed = [];
  webSocket.addEventListener("message", ({ data }) => void framed.push(...JSON.parse(data).items));
  webSocket.accept();
  await expect.poll(() => framed, { timeout: 10_000 }).toEqual(log);
  webSocket.close(1000);

  await world.admin.webhooks.resend({ name: hook.name });
  await expect
    .poll(() => world.settle().then(() => delivered), { timeout: 10_000 })
    .toEqual(seqs.slice(2));
});

/** Has the keeper's writes to R2 go through `put`. */
function interceptPuts(put) {
  const real = env.ARTIFACTS.put.bind(env.ARTIFACTS);
  vi.spyOn(console, "error").mockImplementation(() => {});
  vi.spyOn(env.ARTIFACTS, "put").mockImplementation((...args) => put(() => real(...args)));
}

test("a move that is cut off after its bytes are stored loses nothing, and leaves no orphan", async () => {
  const world = await newWorld(RETAINED);
  const agents = await crew(world);
  const old = await finishedRun(world, agents, "amber");
  const before = await readsOf(world, old, agents);
  let puts = 0;
  interceptPuts(async (put) => {
    const stored = await put();
    if (++puts === 1 || puts === 3) throw new Error("Cut off.");
    return stored;
  });
  for (const duration of ["31d", "5m", "5m"]) {
    await world.pass(duration);
    await evictDurableObject(world.stub);
    expect(await readsOf(world, old, agents)).toEqual(before);
  }
  expect((await world.admin.worlds.size()).moved.tasks).toBe(4);
  await world.passAll("2h");
  const bundles = Object.keys(await objectsOf(world)).filter((name) => name.startsWith("b_"));
  expect([puts, bundles.length, await alarmOf(world.stub)]).toEqual([6, 3, null]);
});

test("while R2 is down nothing is deleted, and the world gives up with an alert", async () => {
  const world = await newWorld(RETAINED);
  interceptPuts(() => Promise.reject(new Error("R2 is down.")));
  await world.pass("31d");
  for (const _ of range(limits.keepingTries + 1)) await world.passAll("2h");
  expect((await world.events()).map(({ data }) => data.reason)).toEqual([
    undefined,
    "retention_failed",
  ]);
  expect(await alarmOf(world.stub)).toBeNull();

  vi.mocked(env.ARTIFACTS.put).mockRestore();
  await world.admin.state.set({ key: "k", value: 1 });
  await age(world, "1s");
  const [name] = Object.keys(await objectsOf(world));
  await env.ARTIFACTS.delete(prefixOf(world) + name);
  const problem = await (await world.http("GET", "/events")).json();
  expect([problem.code, problem.wants]).toEqual(["unavailable", undefined]);
});

test("events are billed before they move, and their bundle as stored bytes", async () => {
  const world = await newWorld({ retention: { after: "1m" } });
  await world.admin.tasks.create({ title: "Billed" });
  await age(world, "2m");
  const { bytes, moved } = await world.admin.worlds.size();
  const [{ artifact_bytes }] = await world.query("SELECT artifact_bytes FROM meter");
  expect([moved.events, artifact_bytes]).toEqual([3, moved.bytes]);
  expect(await world.admin.worlds.usage()).toMatchObject({
    events: 3,
    runs: 1,
    tasks: 1,
    storedBytes: bytes + moved.bytes,
  });
});
