import { expect, test } from "vitest";
import { claim, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";

const many = (count, fields) => Object.fromEntries(range(count).map((n) => [`t${n}`, fields]));
const tokens = (amount) => ({ tokens: amount });

async function claimAll(agent) {
  const { attempt, task } = await agent.claims.create();
  return attempt ? [{ ...attempt, task }, ...(await claimAll(agent))] : [];
}

async function runOf(plan, charter) {
  const world = await newWorld(charter);
  const agent = await world.agent("a");
  const { id, tasks } = await world.admin.runs.create(plan);
  const submit = ({ id }, usage) => agent.attempts.submit({ id, summary: "Done.", usage });
  return { world, agent, id, tasks, submit, run: () => agent.runs.get({ id }) };
}

test("twenty tasks each ask for 30 of 100: three are funded, and the rest fail saying so (G9)", async () => {
  const { world, agent, tasks, submit, run } = await runOf(
    planOf(many(20, { budget: tokens(30) }), { budget: tokens(100) }),
  );
  const funded = await claimAll(agent);
  expect(funded).toHaveLength(3);
  expect((await run()).budget.tokens).toMatchObject({ spent: 0, carved: 90 });
  for (const attempt of funded) await submit(attempt, tokens(30));

  expect(await run()).toMatchObject({
    state: "failed",
    counts: { completed: 3, failed: 17 },
    budget: { tokens: { spent: 90, carved: 0 } },
  });
  expect(await world.task(tasks.t19)).toMatchObject({
    stopReason: "unfundable",
    stopDetail: expect.stringContaining("never get its 30 tokens"),
  });
});

test("what is unused returns, and funds a task that was waiting for it", async () => {
  const { world, agent, submit } = await runOf(
    planOf(many(2, { budget: tokens(60) }), { budget: tokens(100) }),
  );
  const [first] = await claimAll(agent);
  const waiting = claim(agent, { wait: "50s" });
  await world.waiting(1);
  await submit(first, tokens(40));
  expect((await waiting).task.budget.tokens).toMatchObject({ total: 60, funded: true });
});

test("a child cannot ask for more than its parent has (G9)", async () => {
  const problem = await refusal(
    runOf(planOf({ a: { budget: tokens(101) } }, { budget: tokens(100) })),
  );
  expect(problem.errors[0].field).toBe("tasks[0].budget.tokens");
});

test("a report over the limit answers stop, though the price is zero, and no new work starts (G9)", async () => {
  const { agent, run } = await runOf(
    planOf({ a: [], b: [] }, { budget: { tokens: 100, cents: 50 } }),
  );
  const attempt = await claim(agent);
  expect((await attempt.heartbeat({ usage: { tokens: 100, cents: 0 } })).stop).toBeNull();
  expect((await attempt.heartbeat({ usage: { tokens: 101, cents: 0 } })).stop.reason).toContain(
    "101 of 100 tokens",
  );
  expect(await attempt.release()).toMatchObject({
    state: "failed",
    stopReason: "budget_spent",
    lastAttempt: { outcome: "over_budget" },
  });
  expect(await agent.claims.create()).toEqual({ attempt: null });
  expect((await run()).state).toBe("failed");
});

test("a result that broke its budget is kept, and is not completed", async () => {
  const { agent, run } = await runOf(planOf({ a: { budget: tokens(10) } }));
  const task = await finish(agent, {}, { usage: tokens(11) });
  expect(task).toMatchObject({
    state: "partial",
    stopReason: "budget_exceeded",
    result: { summary: "Done." },
  });
  expect((await run()).state).toBe("partial");
});

test("only merging and recovery can use the reserve", async () => {
  const plan = planOf(
    { a: [], b: { optional: true }, merge: ["a", "b"] },
    { budget: tokens(100), reserve: tokens(20) },
  );
  const { world, agent, tasks, run } = await runOf(plan);
  await finish(agent, {}, { usage: tokens(80) });
  expect((await finish(agent, {}, { usage: tokens(20) })).key).toBe("merge");
  expect((await world.task(tasks.b)).stopReason).toBe("budget_spent");
  expect((await run()).state).toBe("completed");
});

test("reviews and retries are charged to the run, and a review does not wait for its subject's money", async () => {
  const { world, agent, run } = await runOf(
    planOf(
      { a: { budget: tokens(100), backoff: "0s", contract: { review: true } } },
      { budget: tokens(100) },
    ),
  );
  await (await claim(agent)).fail({ usage: tokens(10) });
  await finish(agent, {}, { usage: tokens(20) });
  await finish(
    await world.agent("v", "verifier"),
    { kinds: ["review"] },
    { verdict: "approve", usage: tokens(5) },
  );
  expect(await run()).toMatchObject({
    state: "completed",
    usage: tokens(35),
    budget: { tokens: { spent: 35, carved: 0 } },
  });
});

test("the world counts seconds by itself, and ends an attempt that ignores its stop", async () => {
  const { world, agent, tasks } = await runOf(
    planOf({ a: { budget: { seconds: 100 }, lease: "1h" } }),
  );
  const attempt = await claim(agent);
  await world.pass("90s");
  expect((await attempt.heartbeat({ usage: { seconds: 9999 } })).stop).toBeNull();
  await world.pass("20s");
  expect((await attempt.heartbeat()).stop.reason).toContain("seconds");
  await world.pass("31s");
  expect((await world.task(tasks.a)).stopReason).toBe("budget_spent");
});

test.each([
  ["world", { concurrency: { world: 2 } }, {}, [2, 0]],
  ["role", { roles: { worker: { concurrency: 2 }, other: {} } }, {}, [2, 3]],
  ["agent", { concurrency: { agent: 2 } }, {}, [2, 2]],
  ["key", {}, { concurrencyKey: "db" }, [1, 0]],
  ["named key", { concurrency: { keys: { DB: 3 } } }, { concurrencyKey: "db" }, [3, 0]],
])("a cap on the %s holds claims back until a slot is free", async (_, charter, fields, counts) => {
  const { world, agent, submit } = await runOf(planOf(many(5, fields)), charter);
  const mine = await claimAll(agent);
  const theirs = await claimAll(await world.agent("b", "other"));
  expect([mine.length, theirs.length]).toEqual(counts);
  await world.admin.tasks.create({ title: "One more", ...fields });

  const waiting = claim(agent, { wait: "50s" });
  await world.waiting(1);
  await submit(mine[0]);
  expect((await waiting).number).toBe(1);
});

test("tasks that a key holds back do not hold up others, nor get lost when their turn is cancelled", async () => {
  const { world, agent, tasks, submit } = await runOf(
    planOf({ ...many(3, { concurrencyKey: "db" }), free: [] }),
  );
  const [first, free] = await claimAll(agent);
  expect(free.task.key).toBe("free");
  await submit(first);
  await world.admin.tasks.cancel({ id: tasks.t1 });
  expect((await claim(agent)).task.key).toBe("t2");
});

test("an urgent task pre-empts the least important attempt, which loses nothing", async () => {
  const { world, agent } = await runOf(planOf({ high: { priority: 2 }, low: { maxAttempts: 1 } }), {
    concurrency: { world: 2 },
  });
  const [high, low] = [await claim(agent), await claim(agent)];
  const urgent = await world.admin.tasks.create({ title: "Urgent", priority: 5, preempt: true });
  await world.pass("2s");
  expect([(await high.heartbeat()).stop, (await low.heartbeat()).stop?.by]).toEqual([
    null,
    "world",
  ]);
  expect(await low.fail()).toMatchObject({ state: "ready", lastAttempt: { outcome: "preempted" } });
  expect((await claim(agent)).task.id).toBe(urgent.id);
});

test("a hard task goes to a stronger role", async () => {
  const stronger = (role, fromDifficulty) => ({ stronger: { role, fromDifficulty } });
  const { admin } = await newWorld({
    roles: { small: stronger("large", 4), large: stronger("best", 8), best: {} },
  });
  const roleFor = async (difficulty) =>
    (await admin.tasks.create({ title: "x", role: "small", difficulty })).role;
  expect(await Promise.all([3, 4, 9].map(roleFor))).toEqual(["small", "large", "best"]);
});

test("a provider's retry time holds its role back until then, and no task loses an attempt", async () => {
  const { world, agent, tasks } = await runOf(planOf(many(3, { maxAttempts: 1 })));
  const [peer, other] = [await world.agent("peer"), await world.agent("other", "writer")];
  const task = await (await claim(agent)).fail({ reason: "Quota.", retryAt: "6h" });
  expect(task).toMatchObject({ state: "waiting", lastAttempt: { outcome: "provider_paused" } });
  expect(await peer.claims.create()).toEqual({ attempt: null });
  await finish(other);

  await world.pass("359m");
  const waiting = claim(peer, { wait: "50s" });
  await world.waiting(1);
  await world.pass("1m");
  expect((await waiting).task.id).toBe(tasks.t0);
  expect(await codeOf((await waiting).fail({ retryAt: "8d" }))).toBe("unacceptable");
});

test("a spent budget fails thousands of tasks in batches, and the run ends", async () => {
  const { world, agent, id } = await runOf(planOf(many(2000, []), { budget: tokens(10) }));
  await finish(agent, {}, { usage: tokens(10) });
  expect(await agent.claims.create()).toEqual({ attempt: null });
  expect((await world.admin.runs.wait({ id })).counts).toMatchObject({
    completed: 1,
    failed: 1999,
  });
});

test("money that comes back funds a small task behind a large one", async () => {
  const asks = { a: 60, b: 40, large: 70, small: 10 };
  const tasks = Object.fromEntries(
    Object.entries(asks).map(([key, amount]) => [key, { budget: tokens(amount) }]),
  );
  const { agent, submit } = await runOf(planOf(tasks, { budget: tokens(100) }));
  await submit((await claimAll(agent))[1]);
  expect((await claim(agent)).task.key).toBe("small");
});

test("tasks that wait for each other's money are blocked, and do not just hang (G6)", async () => {
  const { world, agent, tasks } = await runOf(
    planOf(many(2, { budget: tokens(60) }), { budget: tokens(100) }),
  );
  const [{ id }] = await claimAll(agent);
  await agent.attempts.delegate({ id, tasks: [{ key: "c", title: "c", dependsOn: "t1" }] });
  await world.pass("25h");
  expect((await world.task(tasks.t1)).blocked.detail).toContain("set aside");
});

test("an urgent task that nobody can take pre-empts only once", async () => {
  const { world, agent } = await runOf(planOf({ a: { lease: "1h" } }), {
    concurrency: { world: 1 },
  });
  const first = await claim(agent);
  await world.admin.tasks.create({ title: "Urgent", role: "nobody", priority: 5, preempt: true });
  await world.pass("2s");
  await first.release();
  const second = await claim(agent);
  await world.pass("5m");
  expect((await second.heartbeat()).stop).toBeNull();
});

test("a task fails at once if its run has nothing left for its review (G6)", async () => {
  const { agent, run } = await runOf(
    planOf({ a: { contract: { review: true } } }, { budget: tokens(10) }),
  );
  await finish(agent, {}, { usage: tokens(10) });
  expect(await run()).toMatchObject({
    state: "failed",
    gaps: [{ detail: expect.stringContaining("budget is used up") }],
  });
});
