import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import {
  alarmOf,
  claim,
  codeOf,
  finish,
  newWorld,
  planOf,
  range,
  refusal,
  skip,
} from "../harness.ts";

const plan = planOf({ sweep: [] });
const DAY = 86_400_000;

/** A world with one schedule, which is for the agent `a` unless it has a plan. */
async function scheduled(terms, charter = {}) {
  const world = await newWorld(charter);
  const agent = await world.agent("a");
  const target = terms.plan ? {} : { agent: "a" };
  const schedule = await world.admin.schedules.create({ name: "job", ...target, ...terms });
  return { world, agent, schedule, now: () => world.admin.schedules.get({ name: "job" }) };
}

const dataOf = async (world, type) =>
  (await world.events({ types: [type] })).map((event) => event.data);
const alertsOf = async (world) => (await dataOf(world, "alert.raised")).map(({ reason }) => reason);

async function runsOf(world) {
  const events = await world.events({ types: ["schedule.fired"] });
  return Promise.all(events.map(({ run }) => world.admin.runs.get({ id: run })));
}

test("an agent's schedule rings on its own alarm, and wakes it with a task", async () => {
  const { world, agent, schedule } = await scheduled({
    every: "1d",
    task: { title: "Read the news", input: { topic: "rust" } },
    budget: { tokens: 500 },
  });
  await agent.me.sleep({ tasks: false });
  await world.settle();
  expect(await alarmOf(world.agentStub(agent.id))).toBe(Date.parse(schedule.upcoming[0]));
  expect(await alarmOf(world.stub)).toBeNull();

  await world.passAll("1d");
  const { wake } = await agent.me.wake({});
  expect((await (await world.agent("b")).claims.create({})).attempt).toBeNull();
  const first = await claim(agent);
  expect(wake.reasons).toMatchObject([{ type: "schedule", ref: `task://${first.task.id}` }]);
  expect(first.task).toMatchObject({
    title: "Read the news",
    input: { topic: "rust" },
    budget: { tokens: { total: 500 } },
    firing: { schedule: "job", scheduledAt: schedule.upcoming[0], missed: 0, previous: null },
  });
  await first.submit({ summary: "Nothing new." });

  await world.passAll("1d");
  expect((await claim(agent)).task.firing).toMatchObject({
    scheduledAt: schedule.upcoming[1],
    previous: { run: first.task.id, state: "completed", result: { summary: "Nothing new." } },
  });
});

test("a single firing is made once, however late, and leaves no alarm (G13)", async () => {
  const { world, agent, now } = await scheduled({ at: "1h" });
  await world.passAll("5d");
  await finish(agent);
  await world.admin.schedules.create({ name: "job", agent: "a", at: "1h" });
  await world.passAll("5d");
  expect(await now()).toMatchObject({ state: "finished", firings: 1, upcoming: [] });
  expect([await alarmOf(world.stub), await alarmOf(world.agentStub(agent.id))]).toEqual([
    null,
    null,
  ]);
});

test("a cron schedule shows its next five firings in its zone, and starts its plan on the world's alarm", async () => {
  const { world, schedule } = await scheduled({
    cron: "0 9 * * *",
    timeZone: "Asia/Kolkata",
    plan,
  });
  const times = schedule.upcoming.map(Date.parse);
  expect(schedule.upcoming[0]).toContain("T03:30:00");
  expect(times).toEqual(range(5).map((days) => times[0] + days * DAY));
  // The alarm that stood by for the first word to the tenant is left to ring.
  await world.settle();
  await world.pass("30s");
  expect(await alarmOf(world.stub)).toBe(times[0]);
  await world.pass(`${times[0] - Date.now()}ms`);
  expect(await runsOf(world)).toMatchObject([
    { title: "job", firing: { scheduledAt: schedule.upcoming[0] } },
  ]);
});

test("a stored plan is started at its latest version, with its inputs and the scheduled time", async () => {
  const world = await newWorld();
  const { plans, schedules } = world.admin;
  const store = (verb) =>
    plans.put({
      name: "audit",
      inputs: { repo: "string", scheduledAt: "string" },
      ...planOf({ audit: { title: `${verb} \${inputs.repo} at \${inputs.scheduledAt}` } }),
    });
  await store("Skim");
  const terms = { name: "job", every: "1d", plan: "audit", inputs: { repo: "web" } };
  const { upcoming } = await schedules.create(terms);
  await store("Audit");
  await world.pass("1d");
  expect((await claim(await world.agent("a"))).task.title).toBe(`Audit web at ${upcoming[0]}`);
  expect(await codeOf(plans.delete({ name: "audit" }))).toBe("wrong_state");
});

test("a schedule that is declared 200 times is one schedule, and fires once", async () => {
  const { world, schedule } = await scheduled({ every: "1d" });
  await world.passAll("12h");
  const declare = () => world.admin.schedules.create({ name: "job", agent: "a", every: "1d" });
  await Promise.all(range(200).map(declare));
  expect((await world.admin.schedules.list({})).items).toEqual([schedule]);
  await world.passAll("13h");
  expect(await runsOf(world)).toHaveLength(1);
  expect(await dataOf(world, "schedule.declared")).toHaveLength(1);
});

test("a changed schedule keeps its times unless they changed, and leaves its old alarm", async () => {
  const { world, agent, schedule } = await scheduled({ every: "1d" });
  await world.passAll("1h");
  const change = (terms) => world.admin.schedules.create({ name: "job", plan, ...terms });
  expect(await change({ every: "1d" })).toMatchObject({
    id: schedule.id,
    upcoming: schedule.upcoming,
  });
  await world.settle();
  expect(await alarmOf(world.agentStub(agent.id))).toBeNull();
  const { upcoming } = await change({ every: "2d" });
  await world.pass("2d");
  expect(await runsOf(world)).toMatchObject([{ firing: { scheduledAt: upcoming[0] } }]);
});

test.each([
  ["a plan", { plan: planOf({ sweep: { lease: "1h" } }) }],
  ["an agent", { task: { lease: "1h" } }],
])(
  "when Monday's run for %s hangs, it times out and alerts, and Tuesday's runs",
  async (_, target) => {
    const { world, agent } = await scheduled(
      { every: "1d", ...target },
      { guards: { stalledFor: "7d" } },
    );
    const person = await world.agent("pat", "worker", { kind: "person" });
    await world.passAll("1d");
    const monday = await claim(agent);
    for (const _ of range(28)) {
      skip("50m");
      await monday.heartbeat();
    }
    await world.passAll("40m");
    const [first, second] = await runsOf(world);
    expect(first).toMatchObject({ state: "failed", stopReason: "deadline" });
    expect(await alertsOf(world)).toEqual(["firing_failed"]);
    expect(await (await world.http("GET", "/inbox", { token: person.token })).text()).toContain(
      "has failed",
    );
    await finish(agent);
    expect(await world.stateOf(second.id)).toBe("completed");
  },
);

test("a firing fails at its own timeout", async () => {
  const { world } = await scheduled({ every: "1d", timeout: "10m", plan });
  await world.pass("1d");
  await world.pass("10m");
  expect(await runsOf(world)).toMatchObject([{ state: "failed", stopReason: "deadline" }]);
});

test.each([
  ["latest", [2], 2],
  ["all", [0, 1, 2], 0],
  ["skip", [], undefined],
])("after three days down, the catch-up rule %s holds", async (catchUp, made, missed) => {
  const { world, agent, schedule, now } = await scheduled({ every: "1d", catchUp });
  await world.passAll("73h");
  const firings = (await runsOf(world)).map((run) => run.firing);
  expect(firings.map((one) => one.scheduledAt)).toEqual(made.map((day) => schedule.upcoming[day]));
  expect(firings[0]?.missed).toBe(missed);
  for (const { scheduledAt } of firings) {
    const attempt = await claim(agent);
    expect(attempt.task.firing.scheduledAt).toBe(scheduledAt);
    expect((await agent.claims.create({})).attempt).toBeNull();
    await attempt.submit();
  }
  await world.passAll("23h");
  expect((await now()).firings).toBe(made.length + 1);
});

test("only the latest few of many missed firings are made up for", async () => {
  const { world } = await scheduled({ every: "1h", catchUp: "all", plan });
  await world.pass("1d");
  const fired = await dataOf(world, "schedule.fired");
  expect(fired).toHaveLength(limits.catchUpFirings);
  expect(fired[0].missed).toBe(24 - limits.catchUpFirings);
});

test.each(
  [
    { overlap: "skip", ended: [false], claimable: 1 },
    { overlap: "queue", ended: [false, false], claimable: 1 },
    { overlap: "replace", ended: [true, false], claimable: 1 },
    { overlap: "allow", ended: [false, false], claimable: 2 },
  ].flatMap((one) => [
    { ...one, target: {} },
    { ...one, target: { plan } },
  ]),
)("a firing that meets an unfinished one follows $overlap (%#)", async (expected) => {
  const { overlap, target, ended, claimable } = expected;
  const { world, agent } = await scheduled({ every: "5m", overlap, ...target });
  await world.passAll("5m");
  await world.passAll("5m");
  expect((await runsOf(world)).map((run) => run.state === "cancelled")).toEqual(ended);
  const claims = await Promise.all(range(2).map(() => agent.claims.create({})));
  expect(claims.filter(({ attempt }) => attempt)).toHaveLength(claimable);
});

test("a paused schedule holds no alarm, can be run now, and resumes without making up", async () => {
  const { world, agent, schedule, now } = await scheduled({ every: "1d" });
  const { schedules } = world.admin;
  expect(await schedules.pause({ name: "job" })).toMatchObject({ state: "paused", upcoming: [] });
  await world.passAll("50h");
  expect(await alarmOf(world.agentStub(agent.id))).toBeNull();

  const { id } = await schedules.run({ name: "job" });
  expect((await agent.me.wake({})).wake.reasons).toMatchObject([{ type: "schedule" }]);
  expect(await refusal(schedules.run({ name: "job" }))).toMatchObject({
    code: "wrong_state",
    run: id,
  });
  expect((await schedules.resume({ name: "job" })).upcoming[0]).toBe(schedule.upcoming[2]);
  await world.settle();
  expect((await now()).firings).toBe(1);
});

test("firings that are allowed to overlap are bounded as any series is (G12)", async () => {
  const { world } = await scheduled({ every: "1d", overlap: "allow" });
  const run = () => world.admin.schedules.run({ name: "job" });
  await Promise.all(range(limits.liveRunsPerSeries).map(run));
  expect(await refusal(run())).toMatchObject({ limit: "liveRunsPerSeries" });
});

test("a stopped world skips its firings", async () => {
  const { world } = await scheduled({ every: "1d", plan });
  await world.admin.worlds.stop({});
  await world.pass("1d");
  expect(await dataOf(world, "schedule.skipped")).toMatchObject([{ reason: "world_stopped" }]);
});

test("a firing that nobody takes raises an alert, counted from its turn if it was queued", async () => {
  const { world, agent } = await scheduled({ every: "1d", catchUp: "all", task: { lease: "1h" } });
  await world.passAll("2d");
  const first = await claim(agent);
  await world.passAll("20m");
  await first.submit();
  await world.passAll("14m");
  expect(await alertsOf(world)).toEqual([]);
  await world.passAll("1m");
  expect(await alertsOf(world)).toEqual(["firing_unclaimed"]);
});

test("a firing that is refused alerts once, leaves nothing, and does not end the schedule", async () => {
  const world = await newWorld();
  const { plans, schedules, runs } = world.admin;
  await plans.put({ name: "p", ...plan });
  await schedules.create({ name: "job", every: "1d", plan: "p" });
  await plans.put({ name: "p", inputs: { repo: "string" }, ...plan });
  await world.pass("1d");
  await world.pass("1d");
  expect(await alertsOf(world)).toEqual(["firing_refused"]);
  expect((await schedules.get({ name: "job" })).lastError).toContain("inputs.repo");
  expect((await runs.list({})).items).toEqual([]);

  await plans.put({ name: "p", ...plan });
  await world.pass("1d");
  expect(await schedules.get({ name: "job" })).toMatchObject({ firings: 1, lastError: null });
});

test("a worker schedules only itself, and changes only its own schedules", async () => {
  const { world } = await scheduled({ every: "1d" });
  const { schedules } = await world.agent("b");
  const mine = { name: "mine", every: "1d", agent: "b" };
  expect(await refusal(schedules.create({ ...mine, agent: "a" }))).toMatchObject({
    code: "not_permitted",
    errors: [{ field: "agent", message: expect.stringContaining("may schedule only yourself") }],
  });
  expect(await codeOf(schedules.create({ name: "mine", every: "1d", plan }))).toBe("not_permitted");
  expect(await codeOf(schedules.create({ ...mine, name: "JOB" }))).toBe("not_owner");
  for (const verb of ["run", "pause", "resume", "delete"])
    expect(await codeOf(schedules[verb]({ name: "job" }))).toBe("not_owner");

  const names = range(limits.schedulesPerMember).map((index) => `mine${index}`);
  await Promise.all(names.map((name) => schedules.create({ ...mine, name })));
  expect(await codeOf(schedules.create(mine))).toBe("limit_reached");
  await (await world.agent("lead", "coordinator")).schedules.delete({ name: "mine0" });
});

test("a deleted schedule's run goes on, and a worker cannot replace it by taking the name", async () => {
  const { world, agent } = await scheduled({ every: "1d", plan });
  const { id } = await world.admin.schedules.run({ name: "job" });
  await world.admin.schedules.delete({ name: "job" });
  const declare = () =>
    agent.schedules.create({ name: "job", every: "1d", agent: "a", overlap: "replace" });
  expect(await codeOf(declare())).toBe("not_owner");
  await finish(agent);
  expect(await world.stateOf(id)).toBe("completed");
  expect(await declare()).toMatchObject({ firings: 0, lastRun: null });
});

test("a retired agent's schedule ends with its task, and one that it declared lends no authority", async () => {
  const { world, agent } = await scheduled({ every: "1d" });
  const lead = await world.agent("lead", "coordinator");
  await world.passAll("1d");
  await lead.schedules.create({ name: "theirs", every: "1d", plan });
  for (const name of ["a", "lead"]) await world.admin.agents.retire({ agent: name });
  await world.passAll("1d");
  expect(await runsOf(world)).toMatchObject([{ state: "cancelled" }]);
  expect(await alarmOf(world.agentStub(agent.id))).toBeNull();
  expect((await world.admin.schedules.list({})).items).toMatchObject([
    { name: "theirs", firings: 0, lastError: expect.stringContaining("retired") },
  ]);
});

test("a bad schedule is refused as it is declared, and nothing is stored", async () => {
  const { world } = await scheduled({ every: "1d" });
  await world.admin.plans.put({ name: "p", inputs: { repo: "string" }, ...plan });
  await world.settle();
  const before = await world.dump();
  const daily = { every: "1d" };
  for (const [field, terms] of [
    ["cron", { plan }],
    ["cron", { plan, cron: "61 * * * *" }],
    ["cron", { plan, cron: "0 0 30 2 *" }],
    ["timeZone", { plan, cron: "@daily", timeZone: "Mars/Base" }],
    ["every", { plan, cron: "@daily", ...daily }],
    ["every", { plan, every: "1ms" }],
    ["at", { plan, at: "2001-01-01T00:00:00Z" }],
    ["plan", daily],
    ["plan", { ...daily, plan, agent: "a" }],
    ["plan", { ...daily, plan: "absent" }],
    ["agent", { ...daily, agent: "nobody" }],
    ["inputs.repo", { ...daily, plan: "p" }],
    ["tasks[0].dependsOn", { ...daily, plan: planOf({ a: ["absent"] }) }],
  ]) {
    const { errors } = await refusal(world.admin.schedules.create({ name: "job", ...terms }));
    expect(errors[0].field).toBe(field);
  }
  expect(await world.dump()).toEqual(before);
});
