import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, finish, newWorld, planOf, range } from "../harness.ts";

test("a cancelled attempt is told to stop, and its task ends when it lets go", async () => {
  const world = await newWorld();
  const run = await world.admin.runs.create(planOf({ busy: [], idle: [], after: ["busy"] }));
  const attempt = await claim(await world.agent("a"));

  expect(await world.admin.tasks.cancel({ id: run.id, reason: "Not needed." })).toMatchObject({
    stopping: true,
  });
  expect(await world.stateOf(run.tasks.idle)).toBe("cancelled");
  expect((await attempt.heartbeat()).stop).toEqual({
    reason: "Its run stopped: Not needed.",
    by: "k_1",
  });
  expect(await codeOf(attempt.submit())).toBe("wrong_state");

  await attempt.fail();
  expect(await world.admin.runs.get({ id: run.id })).toMatchObject({
    state: "cancelled",
    stopReason: "cancelled",
    stopDetail: "Not needed.",
    counts: { cancelled: 3 },
  });
  expect(await alarmOf(world.stub)).toBeNull();
});

test("an attempt that ignores a cancel is ended when the grace runs out (G6)", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Deaf", lease: "1h" });
  const attempt = await claim(await world.agent("a"));
  await world.admin.tasks.cancel({ id, grace: "1m" });
  await world.pass("50s");
  await attempt.heartbeat();
  await world.pass("11s");
  expect(await world.task(id)).toMatchObject({
    state: "cancelled",
    lastAttempt: { outcome: "stopped" },
  });
});

test("a second cancel can hurry the first, and cannot change its reason", async () => {
  const world = await newWorld();
  const { id } = await world.admin.runs.create(planOf({ busy: [] }));
  await claim(await world.agent("a"));
  await world.admin.tasks.cancel({ id, reason: "First." });
  const task = await world.admin.tasks.cancel({ id, reason: "Second.", grace: "0s" });
  expect(task).toMatchObject({ state: "cancelled", stopDetail: "First." });
  expect(await world.admin.tasks.cancel({ id })).toEqual(task);
});

test("a completed task cannot be cancelled", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Quick" });
  await finish(await world.agent("a"));
  expect(await codeOf(world.admin.tasks.cancel({ id }))).toBe("wrong_state");
});

test("no task of a cancelled run starts while the cancel drains", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const count = limits.cascadeBatch * 8;
  const run = await world.admin.runs.create(
    planOf(Object.fromEntries(range(count).map((n) => [`t${n}`, []]))),
  );
  const other = await world.admin.tasks.create({ title: "Behind them all" });

  expect((await world.admin.tasks.cancel({ id: run.id })).stopping).toBe(true);
  expect((await claim(agent)).task.id).toBe(other.id);
  const queued = "SELECT id FROM tasks WHERE state = 'ready' AND held IS NULL";
  expect(await world.query(queued)).toEqual([]);
  expect((await world.admin.runs.get({ id: run.id, wait: "50s" })).counts.cancelled).toBe(count);
});

test("a run that nobody works on ends at its deadline, seven days unless set (G6)", async () => {
  const world = await newWorld();
  const { id, tasks } = await world.admin.runs.create(planOf({ a: [], b: ["a"] }));
  await world.pass("167h");
  expect(await world.stateOf(tasks.a)).toBe("blocked");
  await world.pass("1h");
  expect(await world.query("SELECT state, stop_reason FROM tasks ORDER BY seq")).toEqual([
    { state: "failed", stop_reason: "deadline" },
    { state: "cancelled", stop_reason: "parent_stopped" },
    { state: "cancelled", stop_reason: "parent_stopped" },
  ]);
  expect((await world.events({ run: id })).at(-1).type).toBe("run.ended");
});

test("a task that fails takes its children with it", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Parent" });
  const attempt = await claim(await world.agent("a"));
  const child = await world.admin.tasks.create({ title: "Child", parent: id });
  expect(await codeOf(attempt.submit())).toBe("contract_unmet");
  expect((await attempt.fail({ retry: false })).state).toBe("failed");
  expect(await world.stateOf(child.id)).toBe("cancelled");
});

test("a task that a cascade has yet to reach says that the world will move it (G6)", async () => {
  const world = await newWorld();
  const { tasks } = await world.admin.runs.create(planOf({ a: {}, b: ["a"] }));
  await world.query(
    "UPDATE tasks SET state = 'failed', stop_reason = 'failed', ended_at = 1 WHERE key = 'a'",
  );
  expect((await world.admin.tasks.why({ id: tasks.b })).causes).toMatchObject([
    { task: { key: "b" }, reason: "time", who: "the world" },
  ]);
});
