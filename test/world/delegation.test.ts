import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, clientFor, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";

const childrenOf = (tasks) => planOf(tasks).tasks;
const delegate = ({ client, id }, tasks) =>
  client.attempts.delegate({ id, tasks: childrenOf(tasks) });
const spawn = ({ client, id }, more) =>
  client.attempts.spawn({ id, task: { key: "part", title: "Part" }, ...more });
const handOff = ({ client, id }, to) =>
  client.attempts.handoff({ id, remaining: "The rest.", ...to });

async function parentAttempt(fields, charter) {
  const world = await newWorld(charter);
  const agent = await world.agent("a");
  const { id } = await world.admin.tasks.create({ title: "Parent", ...fields });
  return { world, agent, id, attempt: await claim(agent) };
}

test("a task adds children, gives up its slot, and comes back to merge their results", async () => {
  const { agent, id, attempt, world } = await parentAttempt({ maxAttempts: 1 });
  const children = { x: [], y: ["x"] };
  const first = await delegate(attempt, children);
  expect(await world.task(id)).toMatchObject({
    state: "waiting",
    lastAttempt: { outcome: "parked" },
  });
  for (const output of [1, 2]) await finish(agent, {}, { output });

  const merge = await claim(agent);
  expect(await delegate(merge, children)).toEqual({ parked: false, tasks: first.tasks });
  expect((await agent.tasks.children({ id })).items.map((child) => child.result.output)).toEqual([
    1, 2,
  ]);
  expect((await merge.submit()).state).toBe("completed");
});

test("two tasks of a run may give their children the same keys", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.runs.create(planOf({ p: [], q: [] }));
  for (const attempt of [await claim(agent), await claim(agent)])
    await delegate(attempt, { x: [] });
  expect((await agent.tasks.list({ state: "ready" })).items.map((task) => task.key)).toEqual([
    "p/x",
    "q/x",
  ]);
});

test("a worker delegates only to its own role, and a child cannot write its parent's deliverable (G9)", async () => {
  const { agent, attempt } = await parentAttempt({
    contract: { artifacts: ["shared/a.md"], review: true },
  });
  expect(await codeOf(delegate(attempt, { x: { role: "coordinator" } }))).toBe("not_permitted");
  await delegate(attempt, { x: [] });
  const child = await claim(agent);
  expect(child.task.role).toBe("worker");
  expect(await codeOf(child.put("shared/a.md", "Unreviewed."))).toBe("path_reserved");
});

test("depth, fan-out and the size of a run are limited", async () => {
  const { agent, attempt } = await parentAttempt({}, { limits: { depth: 2, fanOut: 2, tasks: 4 } });
  const limitOf = async (call) => (await refusal(call)).limit;
  expect(await limitOf(delegate(attempt, { x: [], y: [], z: [] }))).toBe("childrenPerTask");
  await delegate(attempt, { x: [], y: [] });
  const x = await claim(agent);
  expect(await limitOf(delegate(x, { p: [], q: [] }))).toBe("tasksPerRun");
  await delegate(x, { p: { priority: 1 } });
  expect((await refusal(delegate(await claim(agent), { r: [] }))).code).toBe("limit_reached");
});

test("a failed required child keeps its parent from completing until it is retried (G5)", async () => {
  const { agent, attempt } = await parentAttempt();
  const { tasks } = await delegate(attempt, { x: [] });
  await (await claim(agent)).fail({ retry: false });
  const merge = await claim(agent);
  expect((await refusal(merge.submit())).errors[0].field).toBe("children");

  await merge.client.tasks.retry({ id: tasks.x });
  await merge.release();
  await finish(agent);
  expect(await finish(agent)).toMatchObject({ state: "completed", gaps: [] });
});

test.each([
  [{}, "failed", "skipped", "completed"],
  [{ optional: true }, "completed", "completed", "completed"],
  [{ onFailure: "skip" }, "completed", "completed", "completed"],
  [{ onFailure: "continue" }, "partial", "completed", "completed"],
  [{ onFailure: "failParent" }, "failed", "skipped", "cancelled"],
])("a child that fails under %j leaves the run %s (G6)", async (policy, run, dependant, other) => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { id, tasks } = await world.admin.runs.create(
    planOf({ bad: policy, dependant: ["bad"], other: [] }),
  );
  await (await claim(agent)).fail({ retry: false });
  while ((await agent.tasks.list({ state: "ready" })).items.length > 0) await finish(agent);

  const ended = await agent.runs.get({ id });
  expect([
    ended.state,
    await world.stateOf(tasks.dependant),
    await world.stateOf(tasks.other),
  ]).toEqual([run, dependant, other]);
  expect(ended.gaps[0]).toMatchObject({ key: "bad", detail: "It broke." });
});

test("the policy replace gives another role one go", async () => {
  const world = await newWorld();
  const [junior, senior] = [await world.agent("j", "junior"), await world.agent("s", "senior")];
  await world.admin.tasks.create({
    title: "x",
    role: "junior",
    maxAttempts: 1,
    onFailure: { replace: { role: "senior" } },
  });
  expect(await (await claim(junior)).fail()).toMatchObject({ state: "ready", role: "senior" });
  expect((await (await claim(senior)).fail()).state).toBe("failed");
});

test.each([
  ["retries", (lead, failed) => lead.tasks.retry({ id: failed }), "completed"],
  [
    "replaces",
    (lead, replaces, parent) => lead.tasks.create({ title: "Instead", parent, replaces }),
    "completed",
  ],
  ["accepts", () => {}, "failed"],
])(
  "under the policy replan, a coordinator that %s the failure decides the run",
  async (_, act, state) => {
    const world = await newWorld();
    const [worker, lead] = [await world.agent("w"), await world.agent("lead", "coordinator")];
    const { id } = await world.admin.runs.create(
      planOf({ bad: { role: "worker", onFailure: "replan" } }),
    );
    await (await claim(worker)).fail({ retry: false });
    const replan = await claim(lead);
    await act(replan.client, replan.task.input.failed, id);
    await replan.submit();
    if (state === "completed") await finish(worker, {}, { summary: "Second try." });
    expect(await worker.runs.get({ id })).toMatchObject({
      state,
      result: state === "completed" ? { summary: "Second try." } : null,
    });
  },
);

test("edges can be added to a live run, but not in a circle (G4)", async () => {
  const { admin } = await newWorld();
  const { tasks } = await admin.runs.create(planOf({ a: [], b: [], c: ["b"] }));
  expect(await admin.tasks.link({ id: tasks.b, dependsOn: "a" })).toMatchObject({
    state: "waiting",
    dependsOn: [tasks.a],
  });
  expect((await refusal(admin.tasks.link({ id: tasks.a, dependsOn: "c" }))).cycle).toEqual([
    "a",
    "c",
    "b",
    "a",
  ]);
});

test("any worker of its role runs a sub-agent's task, with only the sub-agent's permissions (G9)", async () => {
  const { world, attempt } = await parentAttempt();
  const other = await world.agent("other");
  const { agent: sub, task } = await spawn(attempt, {
    name: "scout",
    write: ["shared/notes/"],
    operations: ["artifacts.*"],
  });
  expect((await spawn(attempt)).agent.id).toBe(sub.id);
  expect((await other.agents.list({ parent: "a" })).items).toMatchObject([
    { name: "scout", task: task.id },
  ]);

  const run = await claim(other);
  expect((await run.client.me.get()).name).toBe("scout");
  for (const client of [run.client, other.with({ attempt: run.id })]) {
    expect(await codeOf(client.artifacts.put({ path: "shared/a.md", body: "x" }))).toBe(
      "not_permitted",
    );
    expect(await codeOf(client.tasks.list())).toBe("not_permitted");
  }
  await run.put("shared/notes/a.md", "x");
  await other.attempts.submit({ id: run.id, summary: "Scouted." });
  expect((await other.agents.get({ agent: sub.id })).state).toBe("retired");
});

test("a sub-agent gets no more than its spawner has, then or later, and claims only its own task (G9)", async () => {
  const { world, attempt } = await parentAttempt(
    {},
    { roles: { worker: { write: ["shared/docs/"] } } },
  );
  for (const more of [{ write: ["shared/"] }, { operations: ["runs.create"] }]) {
    expect(await codeOf(spawn(attempt, more))).toBe("not_permitted");
  }
  const { agent, task } = await spawn(attempt);
  const sub = clientFor(agent.token);
  await world.admin.tasks.create({ title: "Not its own", priority: 9 });
  const own = await claim(sub);
  expect(own.task.id).toBe(task.id);

  await world.admin.worlds.update({
    roles: { worker: { write: ["shared/docs/"] }, reader: { write: [] } },
  });
  await world.admin.agents.update({ agent: "a", role: "reader" });
  expect((await sub.me.get()).reach.write).toEqual([]);
});

test("a cancel goes down through tasks and sub-agents: first a signal, then force (G6)", async () => {
  const { world, agent, id, attempt } = await parentAttempt();
  const { agent: sub } = await spawn(attempt);
  const child = await claim(agent);
  const { agent: grandchild } = await spawn(child);
  const deaf = await claim(agent);

  await world.admin.tasks.cancel({ id, grace: "20s" });
  for (const one of [attempt, child, deaf]) expect((await one.heartbeat()).stop).not.toBeNull();
  await attempt.release();
  await child.release();
  expect((await world.task(id)).stopping).toBe(true);
  await world.pass("21s");
  expect(await world.stateOf(id)).toBe("cancelled");
  for (const { id } of [sub, grandchild])
    expect((await agent.agents.get({ agent: id })).state).toBe("retired");
});

test("only its spawner calls a sub-agent off, and that leaves the parent free to complete", async () => {
  const { world, agent, attempt } = await parentAttempt();
  await spawn(attempt, { name: "scout" });
  expect(await codeOf((await world.agent("b")).agents.cancel({ agent: "scout" }))).toBe(
    "not_permitted",
  );
  expect((await agent.agents.cancel({ agent: "scout" })).state).toBe("retired");
  expect(await attempt.submit()).toMatchObject({
    state: "completed",
    gaps: [{ state: "cancelled" }],
  });
});

test("a handoff carries its package and its drafts to a peer", async () => {
  const { world, agent, attempt } = await parentAttempt({ maxAttempts: 1 });
  const writer = await world.agent("w", "writer");
  await attempt.put("shared/a.md", "Begun.");
  expect(
    await codeOf(handOff(attempt, { role: "writer", references: ["artifact://shared/none"] })),
  ).toBe("unacceptable");
  await handOff(attempt, {
    role: "writer",
    facts: ["It is 4."],
    references: ["artifact://shared/a.md"],
  });

  expect(await agent.claims.create()).toEqual({ attempt: null });
  const next = await claim(writer);
  expect(next.task.handoff).toMatchObject({
    from: "a",
    hop: 1,
    remaining: "The rest.",
    facts: ["It is 4."],
  });
  expect(await next.client.artifacts.text(next.task.handoff.references[0].ref)).toBe("Begun.");
});

test("a handoff cannot go in a circle, nor on for ever (G6)", async () => {
  const { world, attempt } = await parentAttempt({ role: "worker" }, { limits: { handoffs: 2 } });
  const [b, c] = [await world.agent("b", "writer"), await world.agent("c", "editor")];
  await handOff(attempt, { role: "writer" });
  const second = await claim(b);
  for (const back of [{ assignee: "a" }, { role: "worker" }, { assignee: "b" }]) {
    expect(await refusal(handOff(second, back))).toMatchObject({
      code: "handoff_cycle",
      trail: ["a", "b"],
    });
  }
  await handOff(second, { assignee: "c" });
  expect(await codeOf(handOff(await claim(c), { role: "printer" }))).toBe("limit_reached");
});

test("a task may have 1,000 children, and a cancel reaches them all", async () => {
  const { world, id, attempt } = await parentAttempt();
  await delegate(attempt, Object.fromEntries(range(1000).map((n) => [`c${n}`, []])));
  expect(await codeOf(world.admin.tasks.create({ title: "One more", parent: id }))).toBe(
    "limit_reached",
  );
  await world.admin.tasks.cancel({ id });
  expect((await world.admin.runs.wait({ id })).counts.cancelled).toBe(1001);
});

test("a task's holder can neither cancel nor replace a child that another set (G5)", async () => {
  const { world, id, attempt } = await parentAttempt();
  const audit = await world.admin.tasks.create({ title: "Audit", parent: id, role: "auditor" });
  expect(await codeOf(attempt.client.tasks.cancel({ id: audit.id }))).toBe("not_permitted");
  await world.admin.tasks.cancel({ id: audit.id });
  expect(
    await codeOf(attempt.client.tasks.create({ title: "Nothing", parent: id, replaces: audit.id })),
  ).toBe("not_permitted");
  await attempt.put("shared/a.md", "Unaudited.");
  expect((await attempt.submit()).state).toBe("partial");
  expect((await world.admin.artifacts.list()).items).toEqual([]);
});

test("a retried task delegates again, and its children repeat no effect", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const run = await world.admin.runs.create(planOf({ keep: { role: "other" } }));
  const { id } = await world.admin.tasks.create({ title: "With no key", parent: run.id });
  const states = [];
  for (const round of range(2)) {
    await delegate(await claim(agent), { x: [] });
    const child = await claim(agent);
    states.push((await child.client.effects.begin({ id: child.id, key: "pay" })).state);
    await child.client.effects.confirm({ id: child.id, key: "pay" });
    await child.submit();
    await (await claim(agent)).fail({ retry: false });
    if (round === 0) await world.admin.tasks.retry({ id });
  }
  expect(states).toEqual(["begun", "done"]);
});

test("a child has its parent's guards at the least", async () => {
  const { agent, attempt } = await parentAttempt({}, { guards: { maxSteps: 5 } });
  await delegate(attempt, { x: { guards: { maxSteps: 1000 } } });
  expect((await (await claim(agent)).heartbeat({ usage: { steps: 6 } })).stop.reason).toContain(
    "may take 5",
  );
});

test("a spawner does not review its sub-agent's work (G5)", async () => {
  const { agent, attempt } = await parentAttempt();
  const spawned = await spawn(attempt, {
    task: { key: "part", title: "x", contract: { review: { role: "worker" } } },
  });
  expect((await finish(clientFor(spawned.agent.token))).state).toBe("verifying");
  expect(await agent.claims.create({ kinds: ["review"] })).toEqual({ attempt: null });
});

test("a coordinator that always retries is asked only so often (G6)", async () => {
  const world = await newWorld();
  const [worker, lead] = [await world.agent("w"), await world.agent("lead", "coordinator")];
  const { id } = await world.admin.runs.create(
    planOf({ bad: { role: "worker", onFailure: "replan" } }),
  );
  for (const _ of range(limits.replans)) {
    await (await claim(worker)).fail({ retry: false });
    const replan = await claim(lead);
    await replan.client.tasks.retry({ id: replan.task.input.failed });
    await replan.submit();
  }
  await (await claim(worker)).fail({ retry: false });
  expect((await lead.runs.get({ id })).state).toBe("failed");
});

test("linking an optional dependency again as required makes it so (G4)", async () => {
  const { admin, stateOf } = await newWorld();
  const optional = [{ task: "a", optional: true }];
  const { tasks } = await admin.runs.create(
    planOf({ a: [], before: optional, after: optional, still: optional, strict: ["a"] }),
  );
  await admin.tasks.link({ id: tasks.before, dependsOn: { task: "a", optional: false } });
  await admin.tasks.link({ id: tasks.strict, dependsOn: optional });
  await admin.tasks.cancel({ id: tasks.a });
  await admin.tasks.link({ id: tasks.after, dependsOn: { task: "a", optional: false } });

  const states = ["before", "after", "still", "strict"].map((key) => stateOf(tasks[key]));
  expect(await Promise.all(states)).toEqual(["skipped", "skipped", "ready", "skipped"]);
});
