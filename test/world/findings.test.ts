import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, newWorld, planOf, range, refusal } from "../harness.ts";
import { verifyAll } from "../integrity.ts";

const evidence = ["https://example.com/log"];

async function team(charter) {
  const world = await newWorld(charter);
  return {
    world,
    admin: world.admin,
    ann: await world.agent("ann"),
    bob: await world.agent("bob"),
    vic: await world.agent("vic", "verifier"),
    boss: await world.agent("boss", "coordinator"),
    pat: await world.agent("pat", "coordinator", { kind: "person" }),
    statusOf: async ({ id }) => (await world.admin.findings.get({ id })).status,
  };
}

async function atWork(admin, first, second) {
  const run = await admin.runs.create(planOf({ a: [], b: [] }));
  const a = await claim(first, { task: run.tasks.a });
  return { run, a, b: await claim(second, { task: run.tasks.b }) };
}

const say = (agent, statement, more) => agent.findings.create({ statement, ...more });
const seenBy = async (reader, filter) =>
  (await reader.findings.list(filter)).items.map((one) => one.statement);

test("a finding is only proposed, with its evidence pinned and outside evidence unchecked", async () => {
  const { admin, ann, bob } = await team();
  await admin.artifacts.put({ path: "shared/log", body: "a\nb\n" });
  await admin.state.set({ key: "build", value: 1 });
  const { run, a } = await atWork(admin, ann, bob);
  const cited = ["artifact://shared/log#L2", { ref: "state://build", note: "Why." }, ...evidence];
  expect(await say(a.client, "It leaks.", { evidence: cited, confidence: 1 })).toMatchObject({
    status: "proposed",
    author: { name: "ann", kind: "agent" },
    task: run.tasks.a,
    run: run.id,
    evidence: [
      { ref: "artifact://shared/log@1#L2", checked: true },
      { ref: "state://build@1", note: "Why.", checked: true },
      { ref: evidence[0], checked: false },
    ],
  });
});

test("evidence that does not resolve is refused, every piece of it named", async () => {
  const { admin, ann } = await team();
  await admin.artifacts.put({ path: "shared/log", body: "a\n" });
  await admin.artifacts.put({ path: "shared/hidden", body: "a\n", scope: "role:verifier" });
  const broken = [
    "artifact://shared/log#L2",
    "artifact://shared/hidden",
    "state://x",
    "finding://f_x",
    "task://x",
    "event://999",
  ];
  const problem = await refusal(say(ann, "x", { evidence: broken }));
  expect(problem.errors.map((one) => one.field)).toEqual(range(6).map((at) => `evidence[${at}]`));
  for (const more of [{ restsOn: evidence }, { answer: "yes" }])
    expect(await codeOf(say(ann, "x", more))).toBe("unacceptable");
  expect(await seenBy(admin)).toEqual([]);
});

test("a finding is seen only within its scope", async () => {
  const { world, admin, ann, bob, vic } = await team();
  const { a, b } = await atWork(admin, ann, bob);
  const made = {};
  for (const scope of ["world", "role", "run", "task"])
    made[scope] = await say(a.client, scope, { scope });
  expect(await seenBy(ann)).toEqual(["world", "role", "run", "task"]);
  expect(await seenBy(b.client)).toEqual(["world", "role", "run"]);
  expect(await seenBy(vic)).toEqual(["world"]);
  expect(await world.events({ types: ["finding.proposed"] }, vic)).toHaveLength(1);
  expect(await codeOf(vic.findings.verify({ id: made.run.id, evidence }))).toBe("not_found");
});

test("a hypothesis stays with its task until it is published, and takes the drafts that it cites along", async () => {
  const { admin, ann, bob } = await team();
  const { a, b } = await atWork(admin, ann, bob);
  const { ref } = await a.put("shared/trace", "trace");
  const { id } = await say(a.client, "The cache?", { kind: "hypothesis", evidence: [ref] });
  expect(await codeOf(b.client.findings.get({ id }))).toBe("not_found");
  expect(await codeOf(b.client.artifacts.text(ref))).toBe("not_found");

  await ann.findings.publish({ id, scope: "run" });
  expect(await seenBy(b.client)).toEqual(["The cache?"]);
  expect(await b.client.artifacts.text(ref)).toBe("trace");
  expect(await codeOf(b.client.findings.publish({ id }))).toBe("not_owner");
  expect(await codeOf(ann.findings.publish({ id, scope: "task" }))).toBe("unacceptable");
});

test("a hypothesis that names no attempt stays with the only one held, and is refused if there are several", async () => {
  const { admin, ann } = await team();
  const { a, b } = await atWork(admin, ann, ann);
  const guess = () => say(ann, "The cache?", { kind: "hypothesis" });
  expect(await codeOf(guess())).toBe("unacceptable");
  await b.submit();
  expect((await guess()).scope).toBe(`task:${a.task.id}`);
});

test("a role shares nothing below its least confidence, and may keep it in the task", async () => {
  const roles = { worker: { minConfidence: 0.7 }, verifier: {}, coordinator: {} };
  const { admin, ann, bob } = await team({ roles });
  const { client } = (await atWork(admin, ann, bob)).a;
  await say(client, "Sure.", { confidence: 0.7 });
  for (const more of [{ confidence: 0.69 }, {}, { scope: "run" }])
    expect(await codeOf(say(client, "Unsure.", more))).toBe("not_permitted");
  const { id } = await say(client, "Unsure.", { scope: "task", confidence: 0.1 });
  expect(await codeOf(client.findings.publish({ id }))).toBe("not_permitted");
  expect(await client.findings.publish({ id, confidence: 0.8 })).toMatchObject({
    scope: "world",
    confidence: 0.8,
  });
});

test("it takes an authorised member, with evidence, to verify", async () => {
  const { ann, bob, vic } = await team();
  const { id, ref } = await say(ann, "It leaks.");
  expect(await codeOf(bob.findings.verify({ id, evidence }))).toBe("not_permitted");
  expect(await codeOf(vic.findings.verify({ id, evidence: [] }))).toBe("invalid_input");
  expect(await codeOf(vic.findings.verify({ id, evidence: [ref] }))).toBe("unacceptable");
  expect(await vic.findings.verify({ id, evidence })).toMatchObject({
    status: "verified",
    confirmedByPerson: false,
    judgements: [{ verb: "verify", by: { name: "vic" }, evidence: [{ ref: evidence[0] }] }],
  });
});

test("nobody verifies their own finding, their sub-agent's, or one of a task that they held (G8)", async () => {
  const { admin, ann, vic, boss } = await team();
  const { a, b } = await atWork(admin, vic, boss);
  const own = await say(vic, "Own.");
  await a.release();
  const ofTask = await say((await claim(ann, { task: a.task.id })).client, "Of the task.");
  for (const { id } of [own, ofTask])
    expect(await codeOf(vic.findings.verify({ id, evidence }))).toBe("not_independent");

  const { agent } = await b.client.attempts.spawn({ id: b.id, task: { key: "sub", title: "sub" } });
  const sub = boss.with({ token: agent.token });
  const [ofSub, ofBoss] = [await say(sub, "Of the sub-agent."), await say(boss, "Of the boss.")];
  expect(await codeOf(boss.findings.verify({ id: ofSub.id, evidence }))).toBe("not_independent");
  expect(await codeOf(sub.findings.verify({ id: ofBoss.id, evidence }))).toBe("not_independent");
});

test("what a person confirmed is told from what an agent accepted, and no agent overrules it (G8)", async () => {
  const { ann, vic, boss, pat, statusOf } = await team();
  const finding = await say(ann, "Use Postgres.", { kind: "decision" });
  const { id } = finding;
  expect(await codeOf(vic.findings.accept({ id }))).toBe("not_permitted");
  expect(await boss.findings.accept({ id })).toMatchObject({
    status: "accepted",
    confirmedByPerson: false,
  });
  expect((await vic.findings.verify({ id, evidence })).status).toBe("accepted");
  expect((await pat.findings.accept({ id })).confirmedByPerson).toBe(true);

  for (const agent of [ann, vic, boss])
    expect(await codeOf(agent.findings.reject({ id }))).toBe("not_permitted");
  const rival = await say(boss, "Use MySQL.", { supersedes: id });
  await vic.findings.verify({ id: rival.id, evidence });
  expect(await statusOf(finding)).toBe("accepted");
  await pat.findings.accept({ id: rival.id });
  expect(await ann.findings.get({ id })).toMatchObject({
    status: "superseded",
    confirmedByPerson: false,
  });
});

test("a worker withdraws only its own finding, and only a person brings one back", async () => {
  const { ann, bob, vic, boss, pat } = await team();
  const { id } = await say(ann, "It leaks.");
  expect(await codeOf(bob.findings.reject({ id }))).toBe("not_permitted");
  expect(await ann.findings.reject({ id })).toMatchObject({ status: "rejected", dismissed: false });
  expect(await codeOf(vic.findings.verify({ id, evidence }))).toBe("wrong_state");
  expect(await codeOf(boss.findings.accept({ id }))).toBe("wrong_state");
  expect(await codeOf(ann.findings.cite({ id, evidence }))).toBe("wrong_state");
  expect((await pat.findings.accept({ id })).status).toBe("accepted");
});

test("a finding that a person dismissed is dismissed when it is said again, until it is brought back", async () => {
  const { admin, ann, bob, pat } = await team();
  const { a, b } = await atWork(admin, ann, bob);
  const { id } = await say(a.client, "It leaks.");
  expect((await pat.findings.reject({ id })).dismissed).toBe(true);
  expect(await say(b.client, "It leaks.")).toMatchObject({ status: "rejected", dismissed: true });
  await pat.findings.accept({ id });
  expect((await say(b.client, "It leaks.")).status).toBe("proposed");
});

test("superseding a finding makes what rests on it stale, but not its successor", async () => {
  const { admin, ann, bob, vic } = await team();
  const old = await say(ann, "Port 80.");
  const built = await say(bob, "Open it.", { restsOn: old.id });
  const { a } = await atWork(admin, ann, bob);
  await a.client.findings.get({ id: old.id });
  const next = await say(a.client, "Port 443.", { supersedes: old.ref, evidence: [old.ref] });

  expect([next.stale, (await a.submit()).stale]).toEqual([false, false]);
  expect(await bob.findings.get({ id: old.id })).toMatchObject({
    status: "superseded",
    supersededBy: next.id,
  });
  expect((await bob.findings.get({ id: built.id })).staleBecause).toEqual([
    { ref: old.ref, change: "superseded", by: "ann" },
  ]);
  expect((await refusal(vic.findings.verify({ id: old.id, evidence }))).detail).toContain(next.id);
});

test("a finding supersedes another only once it is as well checked, and as widely seen", async () => {
  const { admin, ann, bob, vic, statusOf } = await team();
  const [checked, plain] = [await say(ann, "Checked."), await say(ann, "Plain.")];
  await vic.findings.verify({ id: checked.id, evidence });
  const { client } = (await atWork(admin, ann, bob)).b;
  const { id } = await say(client, "New.", { scope: "task", supersedes: [checked.id, plain.id] });
  const statuses = () => Promise.all([checked, plain].map(statusOf));

  expect(await statuses()).toEqual(["verified", "proposed"]);
  await client.findings.publish({ id });
  expect(await statuses()).toEqual(["verified", "superseded"]);
  await vic.findings.verify({ id, evidence });
  expect(await statuses()).toEqual(["superseded", "superseded"]);
});

test("a finding whose time has passed gives way to any, and contradicts none", async () => {
  const { world, ann, bob, vic, statusOf } = await team();
  const validUntil = new Date(Date.now() + 3_600_000).toISOString();
  expect(await codeOf(say(ann, "x", { validFrom: validUntil, validUntil }))).toBe("unacceptable");
  const old = await say(ann, "Ann is on call.", { subject: "on call", answer: "ann", validUntil });
  await vic.findings.verify({ id: old.id, evidence });
  const onCall = { subject: "on call", answer: "bob" };
  expect((await say(bob, "Then Bob.", { ...onCall, validFrom: validUntil })).status).toBe(
    "proposed",
  );

  await world.pass("1h");
  expect((await say(bob, "Bob is.", onCall)).status).toBe("proposed");
  await say(bob, "Ann is off.", { supersedes: old.id });
  expect(await statusOf(old)).toBe("superseded");
});

test("findings are listed by run, task, status, kind and subject", async () => {
  const { admin, ann, bob, boss } = await team();
  const { run, a, b } = await atWork(admin, ann, bob);
  await say(a.client, "a", { kind: "observation", subject: "The  Cause" });
  await boss.findings.accept({ id: (await say(b.client, "b")).id });
  await say(boss, "c");
  expect(await seenBy(boss, { run: run.id })).toEqual(["a", "b"]);
  expect(await seenBy(boss, { status: "accepted" })).toEqual(["b"]);
  for (const filter of [{ task: a.task.id }, { kind: "observation" }, { subject: "the cause" }])
    expect(await seenBy(boss, filter)).toEqual(["a"]);
});

test("a finding holds as much evidence as the limit, and no more", async () => {
  const { ann } = await team();
  const urls = range(limits.listItems + 1).map((index) => `https://example.com/${index}`);
  const { id } = await say(ann, "x", { evidence: urls.slice(2) });
  expect((await ann.findings.cite({ id, evidence: urls.slice(1, 3) })).evidence).toHaveLength(
    limits.listItems,
  );
  expect(await codeOf(ann.findings.cite({ id, evidence: [urls[0]] }))).toBe("limit_reached");
});

test("past the limit on judgements, an agent's gives way and a person's stays", async () => {
  const { world, ann, pat } = await team();
  const { id } = await say(ann, "x");
  await pat.findings.accept({ id });
  for (const index of range(limits.judgements))
    await (await world.agent(`v${index}`, "verifier")).findings.verify({ id, evidence });
  const { judgements } = await ann.findings.get({ id });
  expect(judgements).toHaveLength(limits.judgements);
  expect(judgements.slice(0, 2).map(({ by }) => by.name)).toEqual(["pat", "v1"]);
});

test("a finding's validity may be given as a duration", async () => {
  const { findings } = (await newWorld()).admin;
  const create = (more) => findings.create({ statement: "So.", ...more });
  const { createdAt, validUntil } = await create({ validUntil: "1h" });
  expect(Date.parse(validUntil) - Date.parse(createdAt)).toBe(3_600_000);
  expect(await codeOf(create({ validFrom: "2h", validUntil: "1h" }))).toBe("unacceptable");
  expect(await codeOf(create({ validUntil: "999999999999d" }))).toBe("unacceptable");
});

test("the notice of a stale finding says to have it verified", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  const ground = await world.admin.findings.create({ statement: "So." });
  await ann.findings.create({ statement: "Thus.", restsOn: ground.ref });
  await world.admin.findings.reject({ id: ground.ref });
  const [{ content }] = (await ann.messages.inbox()).items;
  expect(content).toMatch(/each\. Supersede a finding, or have another verify it\.$/);
});

test("a superseded finding that is then dismissed is no fault of the world's", async () => {
  const { admin, agent } = await newWorld();
  const ann = await agent("ann");
  const old = await ann.findings.create({ statement: "The ledger is short." });
  await ann.findings.create({ statement: "An invoice came twice.", supersedes: old.ref });
  expect((await admin.findings.reject({ id: old.id })).dismissed).toBe(true);

  expect((await verifyAll(admin)).faults).toEqual([]);
});
