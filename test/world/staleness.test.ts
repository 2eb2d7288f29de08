import * as fc from "fast-check";
import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";

const key = "api";
const path = "shared/spec.md";
const evidence = ["https://example.com/log"];

async function team() {
  const world = await newWorld();
  const { admin } = world;
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  let version = 0;
  return {
    ...{ world, admin, ann, bob },
    /** Gives the entry its next version. */
    change: () => admin.state.set({ key, value: version, expectedVersion: version++ }),
    async start(agent, fields) {
      const { id } = await admin.tasks.create({ title: "x", ...fields });
      return claim(agent, { task: id });
    },
    isStale: async ({ id }) => (await admin.findings.get({ id })).stale,
  };
}

const say = (agent, statement, more) => agent.findings.create({ statement, ...more });
const mailOf = async (agent) =>
  (await agent.messages.inbox()).items.map((one) => one.references.map(({ ref }) => ref));

test("agent A guesses a cause, B builds on it, C builds on B; the guess is rejected, and B's and C's work is marked stale", async () => {
  const { world, admin, ann, bob, start } = await team();
  const [cat, vic] = [await world.agent("cat"), await world.agent("vic", "verifier")];
  const a = await start(ann);
  const guess = await say(a.client, "The cache is the cause.", { kind: "hypothesis" });
  await a.client.findings.publish({ id: guess.id });

  const b = await start(bob);
  await b.client.findings.get({ id: guess.id });
  await b.put(path, "Flush the cache.");
  await b.submit();
  const c = await start(cat);
  await c.client.artifacts.text(path);
  const conclusion = await say(c.client, "Flushing hourly is enough.");
  expect((await c.submit()).stale).toBe(false);

  await vic.findings.reject({ id: guess.id, reason: "It fails with no cache too." });
  expect(await world.task(b.task.id)).toMatchObject({
    state: "completed",
    staleBecause: [{ ref: guess.ref, change: "rejected", by: "vic" }],
  });
  const because = { stale: true, staleBecause: [{ ref: `artifact://${path}@1`, change: "stale" }] };
  expect(await world.task(c.task.id)).toMatchObject(because);
  expect(await admin.findings.get({ id: conclusion.id })).toMatchObject(because);
  expect(await mailOf(bob)).toEqual([[`task://${b.task.id}`]]);
  expect(await mailOf(cat)).toEqual([[conclusion.ref, `task://${c.task.id}`]]);
});

test("a result is flagged with what changed since the world served it (G8)", async () => {
  const { admin, ann, change, start } = await team();
  await change();
  await admin.artifacts.put({ path, body: "one" });
  const a = await start(ann);
  await a.client.state.get({ key });
  await a.client.artifacts.text(path);
  await refusal(a.client.state.get({ key: "absent" }));
  await change();
  await admin.artifacts.put({ path, body: "two" });
  await admin.state.set({ key: "absent", value: 1 });

  expect(await a.submit()).toMatchObject({
    state: "completed",
    staleBecause: [
      { ref: `artifact://${path}@1`, change: "changed", currentVersion: 2 },
      { ref: "state://absent", currentVersion: 1 },
      { ref: "state://api@1", currentVersion: 2 },
    ],
  });
});

test("a read counts only if it names an attempt, and not if it is of an older version on purpose", async () => {
  const { ann, change, start } = await team();
  await change();
  await change();
  const [unnamed, named, past] = [await start(ann), await start(ann), await start(ann)];
  await ann.state.get({ key });
  await ann.with({ attempt: named.id }).state.get({ key });
  await past.client.state.get({ key, version: 1 });
  await change();
  const results = [await unnamed.submit(), await named.submit(), await past.submit()];
  expect(results.map((one) => one.stale)).toEqual([false, true, false]);
});

test("a strict task is refused until it has read again, and a list only flags it", async () => {
  const { ann, change, start } = await team();
  await change();
  const [reader, lister] = [await start(ann, { strict: true }), await start(ann, { strict: true })];
  await reader.client.state.get({ key });
  await lister.client.state.list();
  await change();

  expect(await refusal(reader.submit())).toMatchObject({
    code: "stale_read",
    changed: [{ ref: "state://api@1", currentVersion: 2 }],
  });
  await reader.client.state.list();
  expect(await codeOf(reader.submit())).toBe("stale_read");
  await reader.client.state.get({ key });
  expect(await reader.submit()).toMatchObject({ state: "completed", stale: false });
  expect(await lister.submit()).toMatchObject({ state: "completed", stale: true });
});

test("a strict task is refused for a finding that went stale and was then rejected", async () => {
  const { admin, ann, bob, start } = await team();
  const ground = await say(bob, "Ground.");
  const built = await say(bob, "Built.", { restsOn: ground.id });
  const a = await start(ann, { strict: true });
  await a.client.findings.get({ id: built.id });
  await admin.findings.reject({ id: ground.id });
  await admin.findings.reject({ id: built.id });
  expect((await refusal(a.submit())).changed).toMatchObject([{ change: "rejected" }]);
});

test("what an attempt writes rests on what it had read by then", async () => {
  const { admin, ann, change, start, isStale } = await team();
  await change();
  const { client } = await start(ann);
  const before = await say(client, "Before.");
  await client.state.get({ key });
  const after = await say(client, "After.");
  await client.state.set({ key: "derived", value: 1 });
  await change();

  expect([await isStale(before), await isStale(after)]).toEqual([false, true]);
  expect((await admin.state.get({ key: "derived" })).stale).toBe(true);
  expect((await say(client, "Unaware.")).stale).toBe(true);
  expect((await client.state.set({ key: "unaware", value: 1 })).stale).toBe(true);
  await client.state.get({ key });
  expect((await say(client, "Aware.")).stale).toBe(false);
});

test("entries that are rewritten together are not stale for each other", async () => {
  const { ann, change, start } = await team();
  await change();
  const a = await start(ann);
  await a.client.state.get({ key });
  await change();
  const entries = [
    { key: "other", value: 1 },
    { key, value: 1, expectedVersion: 2 },
  ];
  expect((await a.client.state.commit({ entries })).entries).toMatchObject([
    { stale: false },
    { stale: false },
  ]);
  expect((await a.submit()).stale).toBe(false);
});

test("reading a finding again after it was verified does not free what was built on it before", async () => {
  const { world, admin, ann, bob, start, isStale } = await team();
  const vic = await world.agent("vic", "verifier");
  const { id } = await say(bob, "Ground.");
  const { client } = await start(ann);
  await client.findings.get({ id });
  const built = await say(client, "Built.");
  await vic.findings.verify({ id, evidence });
  await client.findings.get({ id });
  await admin.findings.reject({ id });
  expect(await isStale(built)).toBe(true);
});

test("an outdated version or a withdrawn finding is fair evidence, and a stale ground", async () => {
  const { admin, ann, change } = await team();
  await change();
  await change();
  for (const body of ["one", "two"]) await admin.artifacts.put({ path, body });
  const guess = await say(ann, "A guess.");
  await ann.findings.reject({ id: guess.id });
  for (const ref of ["state://api@1", `artifact://${path}@1`, guess.ref]) {
    expect((await say(ann, "It was so.", { evidence: [ref] })).stale).toBe(false);
    expect((await say(ann, "It is so.", { restsOn: ref })).staleBecause).toMatchObject([{ ref }]);
  }
});

test("a later step that rewrites what an earlier one read does not make it stale", async () => {
  const { admin, ann, change } = await team();
  await change();
  const { id } = await admin.runs.create(planOf({ a: [], b: ["a"], c: ["b"] }));
  const a = await claim(ann);
  await a.client.state.get({ key });
  await a.submit();
  await finish(ann);
  const c = await claim(ann);
  await c.client.state.set({ key, value: "revised", expectedVersion: 1 });
  await c.submit();
  expect(await admin.runs.get({ id })).toMatchObject({ state: "completed", stale: false });
});

/** A plan whose task `a` has read the entry, written the artifact and completed. */
async function planned(tasks) {
  const all = await team();
  await all.change();
  const run = await all.admin.runs.create(planOf(tasks));
  const a = await claim(all.ann, { task: run.tasks.a });
  await a.client.state.get({ key });
  await a.put(path, "one");
  await a.submit();
  return { ...all, ...run, runNow: () => all.admin.runs.get({ id: run.id }) };
}

test("a run with a stale required result ends partial, and its retry redoes only what is stale (G8)", async () => {
  const { world, admin, ann, change, id, tasks, runNow } = await planned({
    a: [],
    b: ["a"],
    c: [],
  });
  await change();
  expect((await finish(ann, { task: tasks.b })).staleBecause).toMatchObject([
    { ref: `task://${tasks.a}` },
  ]);
  await finish(ann);
  expect(await runNow()).toMatchObject({ state: "partial", stopReason: "stale", stale: true });

  const again = await admin.tasks.retry({ id });
  expect([(await finish(ann)).key, (await finish(ann)).key]).toEqual(["a", "b"]);
  expect(await world.task(again.id)).toMatchObject({ state: "completed", stale: false });
});

test("a stale optional result does not keep a run from completing", async () => {
  const { ann, change, runNow } = await planned({ a: { optional: true }, b: [] });
  await change();
  await finish(ann);
  expect(await runNow()).toMatchObject({ state: "completed", stale: false });
});

test("a run that has completed is marked when its result goes stale, and cleared when that is reaffirmed", async () => {
  const { world, admin, ann, bob, change, tasks, runNow } = await planned({ a: [], b: ["a"] });
  const boss = await world.agent("boss", "coordinator");
  await finish(bob);
  expect(await codeOf(boss.tasks.reaffirm({ id: tasks.a }))).toBe("wrong_state");
  await change();
  expect(await runNow()).toMatchObject({ state: "completed", stale: true });
  expect(await mailOf(bob)).toEqual([[`task://${tasks.b}`]]);
  expect(await codeOf(ann.tasks.reaffirm({ id: tasks.a }))).toBe("not_permitted");

  await admin.tasks.reaffirm({ id: tasks.a });
  expect([(await world.task(tasks.b)).stale, (await runNow()).stale]).toEqual([false, false]);
  await change();
  expect((await world.task(tasks.a)).staleBecause).toMatchObject([{ currentVersion: 3 }]);
  expect((await runNow()).stale).toBe(true);
});

test("nobody reaffirms their own result", async () => {
  const { world, change, start } = await team();
  const boss = await world.agent("boss", "coordinator");
  await change();
  const { client, submit, task } = await start(boss);
  await client.state.get({ key });
  await submit();
  await change();
  expect(await codeOf(boss.tasks.reaffirm({ id: task.id }))).toBe("not_independent");
});

test("reaffirming a result does not clear a reader of its artifact, once that has a newer version", async () => {
  const { world, admin, bob, change, start, tasks } = await planned({ a: [] });
  const reader = await start(bob);
  await reader.client.artifacts.text(path);
  await reader.submit();
  await change();
  await admin.artifacts.put({ path, body: "two" });
  await admin.tasks.reaffirm({ id: tasks.a });
  expect((await world.task(reader.task.id)).staleBecause).toMatchObject([{ change: "changed" }]);
});

test("a retry of a stale task redoes its stale dependants, and may start from what it wrote", async () => {
  const { admin, ann, change, tasks, runNow } = await planned({ a: [], b: ["a"], c: [] });
  await finish(ann, { task: tasks.b });
  await change();
  const clone = await admin.tasks.retry({ id: tasks.a });
  const a = await claim(ann, { task: clone.id });
  await a.put(path, `${await a.client.artifacts.text(path)}, revised`);
  expect((await a.submit()).stale).toBe(false);
  expect([(await finish(ann)).key, (await finish(ann)).key].sort()).toEqual(["b", "c"]);
  expect(await runNow()).toMatchObject({ state: "completed", stale: false });
});

test("a result that goes stale under review stays so, and one that is sent back starts afresh", async () => {
  const { world, ann, change, start } = await team();
  const vic = await world.agent("vic", "verifier");
  const review = (verdict) => finish(vic, { kinds: ["review"] }, { verdict });
  await change();
  const first = await start(ann, { contract: { review: true } });
  const work = async (attempt) => {
    await attempt.client.state.get({ key });
    await attempt.submit();
    await change();
  };
  await work(first);
  await review("reject");
  expect((await world.task(first.task.id)).stale).toBe(false);
  await work(await claim(ann));
  await review("approve");
  expect(await world.task(first.task.id)).toMatchObject({ state: "completed", stale: true });
});

test("a verification clears a finding and what is built on it, until the next change", async () => {
  const { world, ann, change, start, isStale } = await team();
  const vic = await world.agent("vic", "verifier");
  await change();
  const { client } = await start(ann);
  const cited = await say(client, "Cited.", { restsOn: "state://api" });
  await client.state.get({ key });
  const read = await say(client, "Read.");
  const built = await say(vic, "Built.", { restsOn: read.id });
  const all = () => Promise.all([cited, read, built].map(isStale));
  await change();
  for (const { id } of [cited, read]) {
    await vic.findings.verify({ id, evidence });
    await ann.findings.cite({ id, evidence });
  }
  expect(await all()).toEqual([false, false, false]);
  await change();
  expect(await all()).toEqual([true, true, true]);
});

test("a finding shows no more reasons than the limit, and is stale until the last is gone", async () => {
  const { admin, ann } = await team();
  const grounds = [];
  for (const index of range(limits.problemItems + 1))
    grounds.push((await say(ann, `G${index}`)).id);
  const { id } = await say(ann, "Built.", { restsOn: grounds });
  for (const ground of grounds) await ann.findings.reject({ id: ground });
  expect((await ann.findings.get({ id })).staleBecause).toHaveLength(limits.problemItems);
  for (const ground of grounds.slice(0, -1)) await admin.findings.accept({ id: ground });
  expect((await ann.findings.get({ id })).staleBecause).toHaveLength(1);
});

test("a change that reaches more than one batch is complete before the next call", async () => {
  const { admin, ann, change, start } = await team();
  await change();
  const { client } = await start(ann);
  for (const batch of range(limits.cascadeBatch / limits.listItems + 1)) {
    const entries = range(limits.listItems).map((value) => ({ key: `${batch}/${value}`, value }));
    await client.state.get({ key });
    await client.state.commit({ entries });
  }
  const built = await say(admin, "Built.", { restsOn: "state://5/99" });
  await change();
  expect((await admin.findings.get({ id: built.id })).stale).toBe(true);
  expect((await ann.messages.inbox()).items[0].content).toContain("and 580 more");
});

test("in any graph of findings, the stale are those that reach a rejected one", async () => {
  const { world, admin, ann } = await team();
  const pick = fc.nat(99);
  const step = fc.oneof(
    { weight: 3, arbitrary: fc.tuple(fc.constant("build"), fc.array(pick, { maxLength: 2 })) },
    fc.tuple(fc.constantFrom("cite", "reject", "reject", "accept"), fc.tuple(pick, pick)),
  );
  let indirect = 0;

  const holds = async (steps) => {
    const { id: run } = await admin.tasks.create({ title: "x" });
    const nodes = [];
    const at = (index) => nodes[index % nodes.length];
    for (const [verb, picks] of [["build", []], ...steps]) {
      const [one, other] = picks.map(at);
      if (verb === "build") {
        const grounds = picks.map(at);
        const restsOn = grounds.map(({ id }) => id);
        nodes.push({ ...(await say(ann, `F${nodes.length}`, { restsOn, run })), grounds });
      } else if (verb === "cite") {
        if (one.isRejected || other.isRejected || nodes.indexOf(one) <= nodes.indexOf(other))
          continue;
        await ann.findings.cite({ id: one.id, evidence: [other.ref] });
        one.grounds.push(other);
      } else {
        await admin.findings[verb]({ id: one.id });
        one.isRejected = verb === "reject";
      }
    }
    const isSpoilt = (node) => node.grounds.some((one) => one.isRejected || isSpoilt(one));
    const expected = nodes.filter((node) => !node.isRejected && isSpoilt(node));
    indirect += expected.filter((node) => !node.grounds.some((one) => one.isRejected)).length;
    const { items } = await admin.findings.list({ run, stale: true });
    const stale = items.filter(({ status }) => status !== "rejected");
    expect(stale.map((one) => one.statement)).toEqual(expected.map((one) => one.statement));
  };
  const steps = fc.array(step, { minLength: 15, maxLength: 25 });
  await fc.assert(fc.asyncProperty(steps, holds), {
    seed: 20261226,
    numRuns: 8,
    endOnFailure: true,
  });
  expect(indirect).toBeGreaterThan(0);
  expect(await world.query("SELECT 1 FROM uses WHERE pending")).toEqual([]);
});

test("findings that cite each other go stale together, and a verification of one clears both", async () => {
  const { world, admin, ann, isStale } = await team();
  const vic = await world.agent("vic", "verifier");
  const ground = await say(ann, "Ground.");
  const one = await say(ann, "One.", { restsOn: ground.id });
  const other = await say(ann, "Other.", { restsOn: one.id });
  await ann.findings.cite({ id: one.id, evidence: [other.ref] });
  await admin.findings.reject({ id: ground.id });
  expect([await isStale(one), await isStale(other)]).toEqual([true, true]);
  await vic.findings.verify({ id: one.id, evidence });
  expect([await isStale(one), await isStale(other)]).toEqual([false, false]);
});

test("a stale task's idle dependants wait for its retry, and finish fresh (G4)", async () => {
  const { world, admin, ann, bob, change } = await team();
  await change();
  const { id, tasks } = await admin.runs.create(
    planOf({ a: [], b: ["a"], ready: ["a"], waiting: ["b", "ready"], running: ["a"] }),
  );
  const first = await claim(ann);
  await first.client.state.get({ key });
  await first.submit();
  await finish(ann, { task: tasks.b });
  const running = await claim(bob, { task: tasks.running });
  await change();
  expect((await admin.tasks.why({ id: tasks.a })).summary).toMatch(/stale.*state:\/\/api@1/);

  const clone = await admin.tasks.retry({ id: tasks.a });
  expect((await admin.tasks.why({ id: tasks.a })).summary).toContain(clone.id);
  expect(await world.task(tasks.ready)).toMatchObject({ state: "waiting", dependsOn: [clone.id] });
  expect((await running.submit()).stale).toBe(true);
  await admin.tasks.retry({ id: tasks.running });
  for (const _ of range(5)) expect((await finish(ann)).stale).toBe(false);
  expect(await admin.runs.get({ id })).toMatchObject({ state: "completed", stale: false });
});
