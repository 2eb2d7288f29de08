import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, finish, newWorld, planOf, range, refusal, ringDue } from "../harness.ts";

const chainOf = (length) =>
  planOf(Object.fromEntries(range(length).map((n) => [`t${n}`, n === 0 ? [] : [`t${n - 1}`]])));

test("a run gives the result of its last task to a caller that waits (G4)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const run = await world.admin.runs.create(
    planOf({ last: ["first"], first: [] }, { metadata: { n: 1 } }),
  );
  const ended = world.admin.runs.get({ id: run.id, wait: "50s" });
  await world.waiting(1);

  const first = await claim(agent);
  expect(first.task.key).toBe("first");
  expect(await agent.claims.create()).toEqual({ attempt: null });
  await first.submit({ output: 1, usage: { tokens: 5 } });
  const { items } = await agent.tasks.dependencies({ id: run.tasks.last });
  expect(items).toMatchObject([{ key: "first", result: { output: 1 } }]);
  await finish(agent, {}, { summary: "The answer.", usage: { tokens: 7 } });

  expect(await ended).toMatchObject({
    state: "completed",
    stopReason: "children_completed",
    result: { summary: "The answer." },
    counts: { total: 2, completed: 2 },
    usage: { tokens: 12 },
    metadata: { n: 1 },
  });
});

test.each([
  [{ a: ["b"], b: ["c"], c: ["a"], d: [] }, ["a", "b", "c", "a"]],
  [{ a: [], b: ["a", "b"] }, ["b", "b"]],
])("a cycle is refused and shown", async (tasks, cycle) => {
  const world = await newWorld();
  const problem = await refusal(world.admin.runs.create(planOf(tasks)));
  expect(problem).toMatchObject({ code: "dependency_cycle", cycle });
  expect(problem.detail).toContain(cycle.join(" → "));
});

test.each([
  ["tasks[1].dependsOn", { build: [], b: ["biuld"] }, 'did you mean "build"'],
  ["tasks[1].key", { a: [], A: [] }, "same key"],
  ["tasks[1].assignee", { a: [], b: { assignee: "alcie" } }, 'did you mean "alice"'],
  ["tasks[1].deadline", { a: [], b: { deadline: "2001-01-01T00:00:00Z" } }, "future"],
  [
    "tasks[1].contract.artifacts[0]",
    { a: [], b: { contract: { artifacts: ["system/x"] } } },
    "may not write",
  ],
  [
    "tasks[1].contract.output.requird",
    { a: [], b: { contract: { output: { requird: [] } } } },
    '"required"',
  ],
])("a fault at %s stores none of the plan (G1)", async (field, tasks, fix) => {
  const world = await newWorld();
  await world.agent("alice");
  const before = await world.dump();
  const problem = await refusal(world.admin.runs.create(planOf(tasks)));
  expect(problem).toMatchObject({
    status: 422,
    errors: [{ field, message: expect.stringContaining(fix) }],
  });
  expect(await world.dump()).toEqual(before);
});

test("numeric keys, an empty dependsOn and one without brackets read as clean ones do", async () => {
  const world = await newWorld();
  const clean = await world.admin.runs.create(planOf({ 1: [], 2: ["1"] }, { key: "7" }));
  const tasks = [
    { key: 1, title: "1", dependsOn: null },
    { key: 2, title: "2", dependsOn: 1 },
  ];
  expect(await world.admin.runs.create({ key: 7, tasks })).toEqual(clean);
});

test("a run's key gives the same run for the same plan, and 409 for another", async () => {
  const world = await newWorld();
  const run = await world.admin.runs.create(planOf({ a: [] }, { key: "Nightly" }));
  await world.admin.tasks.create({ title: "Added", parent: run.id });
  const again = await world.admin.runs.create(planOf({ a: [] }, { key: "nightly" }));
  expect([again.id, again.tasks]).toEqual([run.id, run.tasks]);
  const problem = await refusal(world.admin.runs.create(planOf({ b: [] }, { key: "nightly" })));
  expect(problem).toMatchObject({ status: 409, run: run.id });
});

test("a failed dependency skips what needs it, with the reason, and fails the run (G6)", async () => {
  const world = await newWorld();
  const { id, tasks } = await world.admin.runs.create(planOf({ a: [], b: ["a"], c: ["b"] }));
  await (await claim(await world.agent("a"))).fail({ retry: false });
  expect(await world.task(tasks.b)).toMatchObject({
    state: "skipped",
    stopReason: "dependency_unmet",
    stopDetail: 'It needs "a", which ended as failed.',
  });
  expect(await world.stateOf(tasks.c)).toBe("skipped");
  expect(await world.admin.runs.get({ id })).toMatchObject({
    state: "failed",
    stopDetail: "Not completed: a (failed), b (skipped), c (skipped).",
  });
});

test("an optional dependency need only end, and leaves the run partial (G4)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { id, tasks } = await world.admin.runs.create(
    planOf({ a: [], b: [{ task: "a", optional: true }] }),
  );
  expect(await world.stateOf(tasks.b)).toBe("waiting");
  await world.admin.tasks.cancel({ id: tasks.a });
  await finish(agent);
  expect(await world.admin.runs.get({ id })).toMatchObject({
    state: "partial",
    result: { summary: "Done." },
  });
});

test("a chain of 10,000 is stored, and fills its run", async () => {
  const world = await newWorld();
  const { id } = await world.admin.runs.create(chainOf(limits.tasksPerRun));
  expect(await codeOf(world.admin.tasks.create({ title: "More", parent: id }))).toBe(
    "limit_reached",
  );
});

test("a long chain is skipped from its head in batches", async () => {
  const world = await newWorld();
  const skipped = 3 * limits.cascadeBatch + 1;
  const { id, tasks } = await world.admin.runs.create(chainOf(1 + skipped));
  await world.admin.tasks.cancel({ id: tasks.t0 });
  await ringDue(world.stub);
  const run = await world.admin.runs.get({ id, wait: "50s" });
  expect(run).toMatchObject({ state: "cancelled", counts: { cancelled: 1, skipped } });
});

test("a plan past the limit on tasks or on dependencies is refused", async () => {
  const world = await newWorld();
  expect(await codeOf(world.admin.runs.create(chainOf(limits.tasksPerRun + 1)))).toBe("too_large");

  const sources = range(250).map((n) => `s${n}`);
  const dense = Object.fromEntries([
    ...sources.map((key) => [key, []]),
    ...range(200).map((n) => [`j${n}`, sources]),
  ]);
  expect((await world.admin.runs.create(planOf(dense))).counts.waiting).toBe(200);
  const problem = await refusal(world.admin.runs.create(planOf({ ...dense, more: ["s0"] })));
  expect(problem).toMatchObject({ status: 413, limit: "edgesPerRun" });
});

test("a task added to a live run takes its dependencies as they stand", async () => {
  const world = await newWorld();
  const run = await world.admin.runs.create(planOf({ done: [], gone: [], open: [] }));
  await finish(await world.agent("a"));
  await world.admin.tasks.cancel({ id: run.tasks.gone });
  const add = async (dependsOn) =>
    (await world.admin.tasks.create({ title: "x", parent: run.id, dependsOn })).state;

  expect(await add([run.tasks.done])).toBe("ready");
  expect(await add(["done", "open"])).toBe("waiting");
  expect(await add(["open", "gone"])).toBe("skipped");
  expect(await add([{ task: "gone", optional: true }])).toBe("ready");
  const other = await world.admin.tasks.create({ title: "Another run" });
  expect(await codeOf(add([other.id]))).toBe("unacceptable");
});

test("a child that would wait for its own parent is a cycle", async () => {
  const world = await newWorld();
  const { tasks } = await world.admin.runs.create(planOf({ a: [], b: ["a"] }));
  const child = { key: "child", title: "x", parent: tasks.a, dependsOn: [tasks.b] };
  expect((await refusal(world.admin.tasks.create(child))).cycle).toEqual([
    "child",
    "b",
    "a",
    "child",
  ]);
});

test("a task is ready again only once its children have ended", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const parent = await world.admin.tasks.create({ title: "Parent" });
  await world.admin.tasks.create({ key: "child", title: "Child", parent: parent.id });
  expect(await world.task(parent.id)).toMatchObject({
    state: "waiting",
    waitsFor: { children: 1 },
  });
  expect((await finish(agent)).key).toBe("child");
  expect((await finish(agent)).id).toBe(parent.id);
});

test("a run with a failure and no result fails, whatever was cancelled", async () => {
  const world = await newWorld();
  const { id, tasks } = await world.admin.runs.create(planOf({ x: [], y: ["x"] }));
  await world.admin.tasks.cancel({ id: tasks.y });
  await (await claim(await world.agent("a"))).fail({ retry: false });
  expect((await world.admin.runs.get({ id })).state).toBe("failed");
});

test("a lone task that is linked to a child which has ended shows the dependency", async () => {
  const { admin } = await newWorld();
  const root = await admin.tasks.create({ title: "Root" });
  const child = await admin.tasks.create({ title: "Child", parent: root.id, optional: true });
  await admin.tasks.cancel({ id: child.id });
  const linked = await admin.tasks.link({ id: root.id, dependsOn: [child.id] });
  expect(linked.dependsOn).toEqual([child.id]);
});
