import { expect, test } from "vitest";
import { alarmOf, claim, codeOf, finish, newWorld, planOf, range } from "../harness.ts";

async function runOf(tasks, more, charter) {
  const world = await newWorld(charter);
  const agent = await world.agent("a");
  const person = await world.agent("pat", "lead", { kind: "person" });
  return { world, agent, person, ...(await world.admin.runs.create(planOf(tasks, more))) };
}

const NOTHING = { attempt: null };

test("the same error over and over blocks a task, with its drafts and advice for the next attempt (G6)", async () => {
  const { agent, person, tasks } = await runOf({ a: { maxAttempts: 10, backoff: "0s" } });
  for (const n of range(3)) {
    const attempt = await claim(agent);
    await attempt.put("shared/a.md", `Try ${n}`);
    const task = await attempt.fail({ reason: `Timed out after ${n}00 ms.` });
    expect(task.blocked?.reason).toBe(n === 2 ? "same_error" : undefined);
  }
  expect(await codeOf(agent.tasks.unblock({ id: tasks.a }))).toBe("not_permitted");
  await person.tasks.unblock({ id: tasks.a, advice: "The database is back." });
  const next = await claim(agent);
  expect([next.task.advice, await next.client.artifacts.text("shared/a.md")]).toEqual([
    "The database is back.",
    "Try 2",
  ]);
});

test("heartbeats with no progress block a task, and keep its last note (G6)", async () => {
  const { world, agent, tasks } = await runOf({
    a: { lease: "1h", guards: { stalledFor: "10m" } },
  });
  const attempt = await claim(agent);
  const beat = async (report) => {
    await world.pass("6m");
    return (await attempt.heartbeat(report)).stop;
  };
  for (const report of [
    { progress: "Step 1" },
    { progress: "Step 1" },
    { usage: { tokens: 1 } },
    {},
  ])
    expect(await beat(report)).toBeNull();
  expect(await beat({ progress: "Step 1" })).not.toBeNull();
  await world.pass("31s");
  expect(await world.task(tasks.a)).toMatchObject({
    blocked: { reason: "stalled" },
    lastAttempt: { progress: "Step 1" },
  });
});

test("too many steps, over all its attempts, block a task (G6)", async () => {
  const { agent } = await runOf({ a: { backoff: "0s" } }, {}, { guards: { maxSteps: 10 } });
  await (await claim(agent)).fail({ usage: { steps: 6 } });
  const second = await claim(agent);
  expect((await second.heartbeat({ usage: { steps: 5 } })).stop.reason).toContain("11 steps");
  expect((await second.release()).blocked.reason).toBe("too_many_steps");
});

test("work that nobody takes is blocked, and a backlog or a paused task is not (G6)", async () => {
  const long = { role: "worker", lease: "1d" };
  const tasks = {
    busy: long,
    backlog: long,
    orphan: { role: "nobody" },
    paused: { role: "later" },
  };
  const {
    world,
    agent,
    person,
    tasks: ids,
  } = await runOf(tasks, {}, { guards: { unclaimedFor: "1h" } });
  await claim(agent);
  await person.tasks.pause({ id: ids.paused });
  await world.pass("61m");
  expect(await Promise.all([ids.backlog, ids.paused, ids.orphan].map(world.stateOf))).toEqual([
    "ready",
    "ready",
    "blocked",
  ]);
  expect((await person.tasks.reassign({ id: ids.orphan, assignee: "a" })).state).toBe("ready");
});

test("a newer run of a series cancels the older, whose late result is refused", async () => {
  const { world, agent, id } = await runOf({ a: [] }, { series: "PR 1" });
  const late = await claim(agent);
  const newer = await world.admin.runs.create(planOf({ a: [] }, { series: "pr 1" }));
  expect(await codeOf(late.submit())).toBe("wrong_state");
  await late.release();
  expect(await agent.runs.get({ id })).toMatchObject({
    state: "cancelled",
    stopReason: "superseded",
  });
  expect((await finish(agent)).run).toBe(newer.id);
});

test("queued runs of a series go one at a time and in order, and a skipped one never starts", async () => {
  const { world, agent, id } = await runOf({ a: [] }, { series: "s" });
  const start = (overlap) =>
    world.admin.runs.create(planOf({ a: { priority: 5 } }, { series: "s", overlap }));
  const [second, third, fourth] = [
    await start("queue"),
    await start("queue"),
    await start("queue"),
  ];
  expect(await start("skip")).toMatchObject({ state: "skipped", stopReason: "overlap" });
  await world.admin.tasks.cancel({ id: third.id });
  for (const run of [id, second.id, fourth.id]) {
    const attempt = await claim(agent);
    expect([attempt.task.run, await agent.claims.create()]).toEqual([run, NOTHING]);
    await attempt.submit();
  }
  expect(await alarmOf(world.stub)).toBeNull();
});

test("a paused run starts nothing until it is resumed, and each act is logged with who did it", async () => {
  const { world, agent, person, id } = await runOf({ a: [], b: [] });
  const running = await claim(agent);
  await person.tasks.pause({ id });
  expect((await running.submit()).state).toBe("completed");
  const waiting = claim(agent, { wait: "50s" });
  await world.waiting(1);
  await person.tasks.resume({ id });
  expect((await waiting).task.key).toBe("b");
  expect(await world.events({ types: ["run.paused", "run.resumed"] })).toMatchObject(
    range(2).map(() => ({ actorName: "pat" })),
  );
});

test("a paused run still ends at its deadline (G6)", async () => {
  const { world, person, id } = await runOf({ a: [] }, { deadline: "1h" });
  await person.tasks.pause({ id });
  await world.pass("1h");
  expect((await person.runs.get({ id })).stopReason).toBe("deadline");
});

test("reassigning a running task stops its attempt, and costs it none", async () => {
  const { world, agent, person, tasks } = await runOf({ a: { maxAttempts: 1 } });
  const other = await world.agent("b");
  const attempt = await claim(agent);
  await person.tasks.reassign({ id: tasks.a, assignee: "b" });
  expect((await attempt.heartbeat()).stop.by).toBe(person.id);
  await attempt.fail();
  expect(await agent.claims.create()).toEqual(NOTHING);
  expect((await finish(other)).state).toBe("completed");
});

test("a stopped world takes its tasks back and gives none out until it is resumed", async () => {
  const { world, agent, person, tasks } = await runOf({ a: { lease: "1h" }, b: [] });
  const attempt = await claim(agent);
  expect(await codeOf(agent.worlds.stop())).toBe("not_permitted");
  await person.worlds.stop({ reason: "Incident." });
  expect((await attempt.heartbeat()).stop.reason).toContain("Incident.");
  await world.pass("31s");
  expect(await world.stateOf(tasks.a)).toBe("ready");

  const waiting = claim(agent, { wait: "50s" });
  await world.waiting(1);
  expect((await person.worlds.resume()).stopped).toBeNull();
  expect((await waiting).task.key).toBe("a");
});

test("retrying in a live run clones the task with the dependants that it skipped", async () => {
  const { world, agent, person, id, tasks } = await runOf(
    { a: [], b: ["a"], c: ["b"], other: { priority: -1 } },
    { resultFrom: "c" },
  );
  await (await claim(agent)).fail({ retry: false });
  const clone = await person.tasks.retry({ id: tasks.a, advice: "Fixed." });
  expect(clone).toMatchObject({
    key: "a",
    run: id,
    retryOf: tasks.a,
    state: "ready",
    advice: "Fixed.",
  });
  expect(await codeOf(person.tasks.retry({ id: tasks.a }))).toBe("wrong_state");
  for (const key of ["a", "b", "c", "other"])
    expect((await finish(agent, {}, { summary: key })).key).toBe(key);
  expect(await agent.runs.get({ id })).toMatchObject({
    state: "completed",
    result: { summary: "c" },
  });
  expect(await world.stateOf(tasks.a)).toBe("failed");
});

test("retrying an ended run starts a new one that keeps what was completed", async () => {
  const { agent, person, id, tasks } = await runOf(
    { done: [], bad: ["done"], last: ["bad", "done"] },
    { metadata: { n: 1 } },
  );
  await finish(agent, {}, { output: 1 });
  await (await claim(agent)).fail({ retry: false });
  const { run } = await person.tasks.retry({ id: tasks.bad });
  expect((await agent.tasks.dependencies({ id: (await finish(agent)).id })).items).toMatchObject([
    { result: { output: 1 } },
  ]);
  await finish(agent, {}, { summary: "At last." });
  expect(await agent.runs.get({ id: run })).toMatchObject({
    state: "completed",
    retryOf: id,
    metadata: { n: 1 },
    counts: { total: 2 },
    result: { summary: "At last." },
  });
  expect((await agent.runs.get({ id })).state).toBe("failed");
});

test("why traces a wait to its root cause, with who can act and until when (G6)", async () => {
  const { agent, id, tasks } = await runOf(
    { a: { contract: { approval: true } }, b: ["a"], c: ["b"] },
    { deadline: "1h" },
  );
  await finish(agent);
  const why = await agent.tasks.why({ id: tasks.c });
  expect(why.path.map((task) => task.key)).toEqual(["c", "b", "a", "a/approval-1.1"]);
  const { deadline } = await agent.runs.get({ id });
  expect(why.causes).toMatchObject([
    { reason: "claim", who: expect.stringContaining("a person"), until: deadline },
  ]);
});

test.each([
  ["no_eligible_member", { role: "nobody" }, () => {}],
  ["attempt", {}, ({ agent }) => claim(agent)],
  ["time", { backoff: "1m" }, async ({ agent }) => (await claim(agent)).fail()],
  ["paused", {}, ({ person, id }) => person.tasks.pause({ id })],
  ["world_stopped", {}, ({ person }) => person.worlds.stop()],
  ["blocked", {}, ({ world }) => world.pass("25h")],
  [
    "stopping",
    {},
    async ({ agent, person, id }) => [await claim(agent), await person.tasks.cancel({ id })],
  ],
  ["ended", {}, ({ person, id }) => person.tasks.cancel({ id })],
])("why can answer %s (G6)", async (reason, fields, arrange) => {
  const run = await runOf({ a: fields, b: ["a"] });
  await arrange(run);
  expect((await run.agent.tasks.why({ id: run.id })).causes[0].reason).toBe(reason);
});

test("retrying a task does not let a member restart a run that it may not steer (G9)", async () => {
  const roles = { worker: {}, lead: { extends: "coordinator", assigns: ["worker"] } };
  const { world, id, tasks } = await runOf({ a: { role: "worker" } }, {}, { roles });
  await world.admin.tasks.cancel({ id });
  expect(await codeOf((await world.agent("lee", "lead")).tasks.retry({ id: tasks.a }))).toBe(
    "not_permitted",
  );
});
