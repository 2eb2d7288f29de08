import { expect, test } from "vitest";
import { claim, codeOf, newWorld, planOf, refusal } from "../harness.ts";

const request = ({ client, id }, more) =>
  client.attempts.request({ id, action: "deploy", ...more });
const begin = ({ client, id }, more) => client.effects.begin({ id, key: "deploy", ...more });
const confirm = ({ client, id }, more) => client.effects.confirm({ id, key: "deploy", ...more });

async function askers(keys, policy = {}, maker) {
  const world = await newWorld({ actions: { deploy: policy } });
  const agent = await world.agent("a");
  const person = await world.agent("pat", "worker", { kind: "person" });
  const lead = await world.agent("lead", "coordinator");
  const plan = planOf(Object.fromEntries(keys.map((key) => [key, { maxAttempts: 1 }])));
  const { tasks } = await (maker === "lead" ? lead : world.admin).runs.create(plan);
  const attempts = [];
  for (const _ of keys) attempts.push(await claim(agent));
  return { world, agent, person, lead, tasks, attempts };
}

test("three approvals answered in reverse order, one with no, each reach their own asker", async () => {
  const { agent, person, attempts } = await askers(["x", "y", "z"]);
  const asked = [];
  for (const attempt of attempts)
    asked.push((await request(attempt, { details: attempt.task.key })).request);
  for (const { task, details } of asked.toReversed()) {
    await person.tasks.answer({
      id: task,
      verdict: details === "y" ? "reject" : "approve",
      summary: `About ${details}.`,
    });
  }
  for (const [key, outcome] of [
    ["x", "approved"],
    ["y", "refused"],
    ["z", "approved"],
  ]) {
    const next = await claim(agent);
    expect(next.task).toMatchObject({
      key,
      requests: [{ outcome, answer: `About ${key}.`, by: "pat" }],
    });
    expect(await request(next, { details: key })).toMatchObject({
      parked: false,
      request: { outcome },
    });
  }
});

test("yes, no and expiry each wake their asker once, with the reason (G6)", async () => {
  const { world, person, tasks, attempts } = await askers(["yes", "no", "late"]);
  const asked = [];
  for (const attempt of attempts) asked.push((await request(attempt, { expires: "1h" })).request);
  const { cursor } = await world.admin.events.list({ cursor: "now" });
  await person.tasks.answer({ id: asked[0].task, verdict: "approve" });
  await person.tasks.answer({ id: asked[1].task, verdict: "reject", summary: "Friday." });
  const answered = await Promise.all([tasks.yes, tasks.no].map(world.task));
  await world.pass("2h");

  const woken = await world.events({ cursor, types: ["task.ready"] });
  expect(woken.map((event) => event.data.key)).toEqual(["yes", "no", "late"]);
  expect(
    [...answered, await world.task(tasks.late)].map(({ requests: [one] }) => [
      one.outcome,
      one.answer,
    ]),
  ).toEqual([
    ["approved", "Approved."],
    ["refused", "Friday."],
    ["expired", "Nobody answered in time."],
  ]);
  expect(await codeOf(person.tasks.answer({ id: asked[2].task, verdict: "approve" }))).toBe(
    "wrong_state",
  );
});

test("a grant covers that exact action, once", async () => {
  const { attempts } = await askers(["x", "other"], { allow: ["worker"] });
  const [attempt, other] = attempts;
  const details = { to: "staging", build: 7 };
  expect(await codeOf(begin(attempt, { details }))).toBe("approval_required");
  expect((await request(attempt, { details })).request).toMatchObject({
    outcome: "approved",
    by: "charter",
  });

  expect(await codeOf(begin(attempt, { details: { ...details, to: "production" } }))).toBe(
    "approval_required",
  );
  expect(await codeOf(begin(other, { details }))).toBe("approval_required");
  expect((await begin(attempt, { details: { build: 7, to: "staging" } })).state).toBe("begun");
  expect(await codeOf(begin(attempt, { key: "again", action: "Deploy", details }))).toBe(
    "approval_required",
  );
});

test("changing an approved action voids the approval, and a grant expires", async () => {
  const {
    world,
    attempts: [attempt],
  } = await askers(["x"], { allow: ["worker"], expires: "10s" });
  await request(attempt, { details: 1 });
  await request(attempt, { details: 2 });
  expect(await codeOf(begin(attempt, { details: 1 }))).toBe("approval_required");
  await world.pass("11s");
  expect(await codeOf(begin(attempt, { details: 2 }))).toBe("approval_required");
  expect((await world.task(attempt.task.id)).requests.map((one) => one.outcome)).toEqual([
    "void",
    "expired",
  ]);
});

test("the charter can refuse at once, and the attempt goes on", async () => {
  const {
    attempts: [attempt],
  } = await askers(["x"], { deny: ["worker"] });
  expect(await request(attempt)).toMatchObject({
    parked: false,
    request: { outcome: "refused", by: "charter" },
  });
  expect((await attempt.submit()).state).toBe("completed");
});

test("a request goes to a grantor above the asker, and on to a person if that stays silent", async () => {
  const { world, agent, person, lead, attempts } = await askers(
    ["x", "y"],
    { grantors: ["coordinator"] },
    "lead",
  );
  const approve = (member, { task }) => member.tasks.answer({ id: task, verdict: "approve" });
  const [x, y] = [
    (await request(attempts[0], { expires: "2h" })).request,
    (await request(attempts[1], { expires: "2h" })).request,
  ];
  for (const member of [agent, person])
    expect(await codeOf(approve(member, x))).toBe("not_eligible");
  await approve(lead, x);

  await world.pass("61m");
  expect(await codeOf(approve(lead, y))).toBe("not_eligible");
  expect((await approve(person, y)).state).toBe("completed");
});

test("a question parks its task without holding a worker, and its asker cannot answer it", async () => {
  const {
    world,
    agent,
    lead,
    attempts: [{ client, id, task }],
  } = await askers(["x"]);
  const { request } = await client.attempts.ask({ id, question: "Which region?" });
  expect(await world.task(task.id)).toMatchObject({ state: "waiting", attempt: null });
  expect(await agent.claims.create({ kinds: ["question"] })).toEqual({ attempt: null });
  await lead.tasks.answer({ id: request.task, summary: "Europe.", output: { region: "eu" } });
  expect((await claim(agent)).task.requests).toMatchObject([
    { outcome: "answered", answer: "Europe.", output: { region: "eu" } },
  ]);
});

async function plainAttempt() {
  const world = await newWorld();
  const agent = await world.agent("a");
  const { id } = await world.admin.tasks.create({ title: "x", backoff: "0s" });
  return { world, agent, id, attempt: await claim(agent) };
}

test("a successor, and a clone, get an effect's recorded result instead of doing it again", async () => {
  const { world, agent, id, attempt } = await plainAttempt();
  await begin(attempt);
  await confirm(attempt, { result: { url: "u" } });
  await world.pass("61s");
  const next = await claim(agent);
  expect(await begin(next)).toMatchObject({ state: "done", result: { url: "u" } });
  await next.fail({ retry: false });
  await world.admin.tasks.retry({ id });
  expect(await begin(await claim(agent))).toMatchObject({ state: "done", result: { url: "u" } });
});

test.each([
  [true, { state: "done", result: 42 }],
  [false, { state: "begun" }],
])(
  "an effect that was never confirmed blocks its task until someone says %s",
  async (happened, next) => {
    const { world, agent, id, attempt } = await plainAttempt();
    await begin(attempt);
    expect((await refusal(attempt.submit())).errors[0].field).toBe("effects");
    await world.pass("61s");
    expect(await world.task(id)).toMatchObject({
      state: "blocked",
      blocked: { reason: "effect_unconfirmed" },
    });
    expect((await refusal(world.admin.tasks.unblock({ id }))).errors[0].field).toBe("happened");
    await world.admin.tasks.unblock({ id, happened, result: 42 });
    expect(await begin(await claim(agent))).toMatchObject(next);
  },
);

test("each unconfirmed effect needs its own decision, and a repeatable one none", async () => {
  const { world, id, attempt } = await plainAttempt();
  for (const key of ["a", "b", "c"]) await begin(attempt, { key, repeatable: key === "c" });
  await attempt.fail();
  expect((await world.admin.tasks.unblock({ id, happened: true })).blocked.detail).toContain('"b"');
  expect((await world.admin.tasks.unblock({ id, happened: false })).state).toBe("ready");
  expect((await world.admin.effects.list({ id })).items).toMatchObject([
    { key: "a", state: "done" },
    { key: "c" },
  ]);
});

test("a repeatable effect is repeated only as it was approved", async () => {
  const {
    attempts: [attempt],
  } = await askers(["x"], { allow: ["worker"] });
  await request(attempt, { details: "staging" });
  await begin(attempt, { details: "staging", repeatable: true });
  expect((await begin(attempt, { details: "staging", repeatable: true })).state).toBe("begun");
  expect(await codeOf(begin(attempt, { details: "production" }))).toBe("approval_required");
  await begin(attempt, { key: "harmless", repeatable: true });
  expect(await codeOf(begin(attempt, { key: "harmless", action: "deploy" }))).toBe(
    "approval_required",
  );
});

test("a denied role cannot use a grant that its task was given", async () => {
  const {
    lead,
    attempts: [attempt],
  } = await askers(["x"], { allow: ["worker"], deny: ["coordinator"] });
  await request(attempt);
  await attempt.release();
  expect(await codeOf(begin(await claim(lead)))).toBe("not_permitted");
});

test("grants for two effects of one action stand side by side", async () => {
  const {
    attempts: [attempt],
  } = await askers(["x"], { allow: ["worker"] });
  for (const key of ["eu", "us"]) await request(attempt, { effect: key, details: key });
  for (const key of ["eu", "us"])
    expect((await begin(attempt, { key, action: "deploy", details: key })).state).toBe("begun");
});
