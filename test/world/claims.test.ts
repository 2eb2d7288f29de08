import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, finish, newWorld, planOf, range, refusal, skip } from "../harness.ts";

async function keysClaimedBy(agent, request) {
  const { task } = await agent.claims.create(request);
  return task ? [task.key, ...(await keysClaimedBy(agent, request))] : [];
}

test("higher priority goes first across a member's queues, then the older", async () => {
  const world = await newWorld();
  const agent = await world.agent("a", "coder", { skills: ["SQL"] });
  await world.admin.runs.create(
    planOf({
      low: { priority: -1, assignee: "a" },
      older: { role: "Coder" },
      newer: {},
      urgent: { priority: 5, skill: "sql" },
    }),
  );
  expect(await keysClaimedBy(agent)).toEqual(["urgent", "older", "newer", "low"]);
});

test("a member claims only what its role, skills and name allow", async () => {
  const world = await newWorld();
  const agent = await world.agent("a", "coder", { skills: ["sql"] });
  await world.agent("b", "coder");
  const { tasks } = await world.admin.runs.create(
    planOf({
      role: { role: "writer" },
      skill: { skill: "go" },
      both: { role: "writer", skill: "sql" },
      assignee: { assignee: "b" },
      mine: { role: "coder", skill: "sql" },
    }),
  );
  expect(await keysClaimedBy(agent)).toEqual(["mine"]);
  expect((await refusal(agent.claims.create({ task: tasks.skill }))).detail).toContain(
    'skill "go"',
  );
  expect(await codeOf(world.admin.claims.create())).toBe("wrong_caller");
});

test("a review goes only to a claim that asks for one, and needs a verdict", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.tasks.create({ title: "Look", kind: "review" });
  expect(await keysClaimedBy(agent)).toEqual([]);
  const review = await claim(agent, { kinds: ["review"] });
  expect((await refusal(review.submit())).errors[0].field).toBe("verdict");
  expect((await review.submit({ verdict: "reject" })).result.verdict).toBe("reject");
});

test("one ready task wakes the longest-waiting claim that may take it", async () => {
  const world = await newWorld();
  const claims = [];
  for (const [name, role] of [
    ["w", "writer"],
    ["c1", "coder"],
    ["c2", "coder"],
  ]) {
    claims.push((await world.agent(name, role)).claims.create({ wait: "50s" }));
    await world.waiting(claims.length);
  }
  await world.admin.tasks.create({ title: "First", role: "coder" });
  expect((await claims[1]).task.title).toBe("First");
  await world.waiting(2);

  await world.admin.runs.create(planOf({ x: [], y: [] }));
  expect((await Promise.all(claims)).map(({ task }) => task.title)).toEqual(["x", "First", "y"]);
});

test("a waiting claim whose caller has gone is not handed a task", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const gone = new AbortController();
  const waiting = agent.claims.create({ wait: "50s" }, { signal: gone.signal }).catch(() => "gone");
  await world.waiting(1);
  gone.abort();
  expect(await waiting).toBe("gone");
  expect((await world.admin.tasks.create({ title: "Work" })).state).toBe("ready");
  expect(await world.events({ types: ["task.claimed"] })).toEqual([]);
});

test("a wait that runs out answers with no attempt", async () => {
  const agent = await (await newWorld()).agent("a");
  expect(await agent.claims.create({ wait: "20ms" })).toEqual({ attempt: null });
});

test("forty racing claims share ten tasks with none given twice (G3)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.runs.create(planOf(Object.fromEntries(range(10).map((n) => [`t${n}`, []]))));
  const claims = await Promise.all(range(40).map(() => agent.claims.create()));
  const keys = claims.flatMap(({ task }) => task?.key ?? []);
  expect(keys.sort()).toEqual(range(10).map((n) => `t${n}`));
});

test("heartbeats keep a task past its lease, and the deadline still bounds it (G6)", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Long", lease: "1m", deadline: "5m" });
  const attempt = await claim(await world.agent("a"));
  for (const _ of range(7)) {
    await world.pass("40s");
    expect((await attempt.heartbeat()).stop).toBeNull();
  }
  await world.pass("30s");
  expect(await world.task(id)).toMatchObject({ state: "failed", stopReason: "deadline" });
  expect(await codeOf(attempt.heartbeat())).toBe("attempt_ended");
});

test("a lease has run out even when its alarm is late", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Work" });
  const attempt = await claim(await world.agent("a"));
  await world.query("UPDATE tasks SET due_at = NULL");
  skip("61s");
  expect(await refusal(attempt.submit())).toMatchObject({ status: 409, outcome: "lease_expired" });
});

test("a failed attempt is retried after a pause that doubles, until none is left", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { id } = await world.admin.tasks.create({ title: "Flaky", backoff: "1m" });
  for (const [early, rest] of [
    ["50s", "11s"],
    ["110s", "11s"],
  ]) {
    await (await claim(agent)).fail();
    await world.pass(early);
    expect(await world.stateOf(id)).toBe("waiting");
    await world.pass(rest);
  }
  const last = await claim(agent);
  expect(last.task.lastAttempt).toMatchObject({
    number: 2,
    outcome: "failed",
    reason: "It broke.",
  });
  expect(await last.fail({ reason: "Again." })).toMatchObject({
    state: "failed",
    stopReason: "attempts_exhausted",
    stopDetail: "Again.",
  });
  expect((await agent.tasks.attempts({ id })).items).toHaveLength(3);
});

test("retryAt takes the place of the back-off", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Later" });
  const retryAt = new Date(Date.now() + 3_600_000).toISOString();
  expect(
    (await (await claim(await world.agent("a"))).fail({ retryAt, holds: "task" })).waitsFor.until,
  ).toBe(retryAt);
  await world.pass("1h");
  expect(await world.stateOf(id)).toBe("ready");
});

test("releases and lost leases use up no attempts, and lost leases have their own cap", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { id } = await world.admin.tasks.create({ title: "Poison", maxAttempts: 1 });
  expect((await (await claim(agent)).release()).state).toBe("ready");
  for (const _ of range(limits.lostLeases)) {
    await claim(agent);
    await world.pass("61s");
  }
  expect(await world.task(id)).toMatchObject({ state: "failed", stopReason: "leases_lost" });
});

test("usage is cumulative for an attempt, so a repeated report counts once", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { id } = await world.admin.tasks.create({ title: "Costly", backoff: "0s" });
  const first = await claim(agent);
  for (const tokens of [10, 30, 30, 20]) await first.heartbeat({ usage: { tokens } });
  await first.fail();
  await finish(agent, {}, { usage: { tokens: 5, constructor: 1 } });
  expect((await agent.runs.get({ id })).usage).toEqual({ tokens: 35, constructor: 1 });
});

test("an attempt's token cannot claim, and dies with its attempt", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Work" });
  const attempt = await claim(await world.agent("a"));
  expect(await codeOf(attempt.client.claims.create())).toBe("wrong_caller");
  const accepted = await attempt.submit({}, { idempotencyKey: "last" });
  expect(await attempt.submit({}, { idempotencyKey: "last" })).toEqual(accepted);
  const calls = [attempt.submit(), attempt.client.me.get(), attempt.put("shared/late.md", "x")];
  expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => "attempt_ended"));
});

test("a unit past the limit is not counted, and costs nobody a result", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Work" });
  const attempt = await claim(await world.agent("a"));
  const usage = Object.fromEntries(range(limits.usageUnits).map((n) => [`u${n}`, 1]));
  await attempt.heartbeat({ usage });
  expect((await attempt.submit({ usage: { more: 1 } })).state).toBe("completed");
  expect((await world.admin.runs.get({ id })).usage).toEqual(usage);
});
