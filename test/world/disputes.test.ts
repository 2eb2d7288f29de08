import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";

const OUTSIDE = ["https://example.com/log"];
const LOG = ["artifact://shared/log"];

const say = (agent, answer, more) =>
  agent.findings.create({ statement: `It is the ${answer}.`, subject: "cause", answer, ...more });

async function team(disputes) {
  const world = await newWorld({ disputes });
  const { admin } = world;
  await admin.artifacts.put({ path: "shared/log", body: "log" });
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  const latest = async () => (await admin.disputes.list()).items.at(-1);
  return {
    ...{ world, admin, ann, bob, latest },
    vic: await world.agent("vic", "verifier"),
    ci: await world.agent("ci", "verifier", { kind: "checker" }),
    pat: await world.agent("pat", "coordinator", { kind: "person" }),
    disagree: async (first, second) => [
      await say(ann, "cache", first),
      await say(bob, "disk", second),
    ],
    answer: async (member, result, index = 0) =>
      member.tasks.answer({ id: (await latest()).tasks[index], summary: "So.", ...result }),
    statuses: (...findings) =>
      Promise.all(findings.map(async ({ id }) => (await admin.findings.get({ id })).status)),
  };
}

test("two answers to one subject open a dispute, and both authors hear of it and of its end", async () => {
  const { admin, ann, bob, latest, statuses } = await team();
  const cache = await say(ann, "cache");
  const same = await say(ann, " Cache", { subject: "CAUSE" });
  await say(bob, "disk", { subject: "another" });
  expect(await latest()).toBeUndefined();

  const disk = await say(bob, "disk");
  expect(await latest()).toMatchObject({
    id: disk.dispute,
    state: "open",
    step: "person",
    openedBy: { name: "world" },
    sides: [{ findings: [{ id: cache.id }, { id: same.id }] }, { answer: "disk" }],
  });
  expect(await codeOf(admin.findings.accept({ id: disk.id }))).toBe("wrong_state");
  await admin.disputes.settle({ id: disk.dispute, upholds: cache.id });
  expect(await statuses(cache, same, disk)).toEqual(["accepted", "proposed", "rejected"]);
  expect((await bob.messages.inbox()).items.map((one) => one.content)).toEqual([
    expect.stringContaining("is disputed"),
    expect.stringContaining(`in favour of ${cache.id}`),
  ]);
});

test("a task's rival guesses are no dispute until they are published", async () => {
  const { admin, ann, latest } = await team();
  await admin.tasks.create({ title: "x" });
  const { client } = await claim(ann);
  const guess = { kind: "hypothesis" };
  const guesses = [await say(client, "cache", guess), await say(client, "disk", guess)];
  expect(await latest()).toBeUndefined();
  for (const { id } of guesses) await client.findings.publish({ id });
  expect((await latest()).state).toBe("open");
});

test("a check outranks a verification, which outranks what resolves, which outranks what is unchecked", async () => {
  const { ann, bob, vic, ci, latest, disagree, statuses } = await team();
  const [unchecked, resolvable] = await disagree({ evidence: OUTSIDE }, { evidence: LOG });
  expect(await latest()).toMatchObject({ settledBy: "evidence", upheld: resolvable.id, rounds: 0 });
  expect(await statuses(unchecked, resolvable)).toEqual(["rejected", "proposed"]);

  const verified = await say(ann, "network", { evidence: LOG });
  await vic.findings.verify({ id: verified.id, evidence: LOG });
  expect(await statuses(resolvable, verified)).toEqual(["rejected", "verified"]);
  expect((await say(bob, "clock", { evidence: LOG })).status).toBe("rejected");
  const checked = await say(ci, "memory", { evidence: LOG });
  expect(await statuses(verified, checked)).toEqual(["rejected", "proposed"]);
});

test.each([
  ["confidence", { confidence: 1, evidence: LOG }, { confidence: 0.01, evidence: LOG }],
  ["unchecked evidence", { evidence: OUTSIDE }, {}],
  ["more of the same evidence", { evidence: [...LOG, "event://1"] }, { evidence: LOG }],
])("%s never wins, and the tie escalates", async (_, first, second) => {
  const { latest, disagree } = await team();
  await disagree(first, second);
  expect(await latest()).toMatchObject({ state: "open", step: "person", rounds: 1 });
});

test("stale evidence does not win", async () => {
  const { admin, ann, bob } = await team();
  await say(ann, "cache", { evidence: LOG });
  await admin.artifacts.put({ path: "shared/log", body: "newer" });
  expect((await say(bob, "disk")).status).toBe("disputed");
});

test("an agent disputes a finding with a reason, or with another finding", async () => {
  const { ann, bob } = await team();
  const state = (agent, statement) => agent.findings.create({ statement });
  const [a, b, c] = [await state(ann, "A."), await state(ann, "B."), await state(bob, "C.")];
  expect(await codeOf(bob.disputes.create({ finding: a.id }))).toBe("invalid_input");
  expect(await codeOf(bob.disputes.create({ finding: a.id, against: a.id }))).toBe("unacceptable");
  const dispute = await bob.disputes.create({
    finding: a.id,
    reason: "Not A.",
    evidence: [a.ref, ...LOG],
  });
  expect(dispute).toMatchObject({ state: "settled", openedBy: { name: "bob" } });
  expect(await bob.findings.get({ id: dispute.upheld })).toMatchObject({
    statement: "Not A.",
    stale: false,
  });
  expect(await codeOf(bob.disputes.create({ finding: a.id, reason: "No." }))).toBe("wrong_state");
  expect((await bob.disputes.create({ finding: b.id, against: c.id })).state).toBe("open");
});

test("a checker's check settles it, and is the winner's evidence", async () => {
  const { vic, ci, latest, disagree, answer, statuses } = await team({ steps: ["check"] });
  const [cache, disk] = await disagree();
  expect(await codeOf(answer(vic, { upholds: disk.id }))).toBe("not_eligible");
  expect((await refusal(answer(ci, { upholds: "f_other" }))).detail).toContain(cache.id);
  await answer(ci, { upholds: disk.id });
  expect(await latest()).toMatchObject({
    settledBy: "check",
    sides: [{ rank: "none" }, { rank: "check" }],
  });
  expect(await statuses(cache, disk)).toEqual(["rejected", "verified"]);
});

test("both sides are asked for more, and both are heard before it is weighed", async () => {
  const { admin, ann, bob, latest, disagree, answer } = await team({ steps: ["more"] });
  const [cache] = await disagree();
  await answer(ann, { evidence: LOG });
  expect((await latest()).state).toBe("open");
  await answer(bob, { evidence: OUTSIDE }, 1);
  expect(await latest()).toMatchObject({ settledBy: "more", upheld: cache.id });

  await admin.artifacts.put({ path: "shared/log", body: "newer" });
  expect((await ann.findings.get({ id: cache.id })).stale).toBe(true);
});

test("a judge is no party, and reads the findings whatever their scope", async () => {
  const { world, ann, vic, latest, statuses } = await team({ steps: ["judge"] });
  const judge = await world.agent("judge", "verifier");
  const scope = "role:worker";
  const [cache, disk] = [await say(ann, "cache", { scope }), await say(vic, "disk", { scope })];
  const [task] = (await latest()).tasks;
  expect(await codeOf(vic.claims.create({ task, kinds: ["arbitration"] }))).toBe("not_eligible");

  expect(await codeOf(judge.findings.get({ id: cache.id }))).toBe("not_found");
  const hearing = await claim(judge, { kinds: ["arbitration"] });
  expect((await hearing.client.disputes.get({ id: disk.dispute })).sides).toHaveLength(2);
  await hearing.client.findings.get({ id: disk.id });
  await hearing.submit({ upholds: cache.id, evidence: LOG });
  expect((await latest()).settledBy).toBe("judge");
  expect(await statuses(cache, disk)).toEqual(["verified", "rejected"]);
});

test("every step is tried in order, and a person has the last word", async () => {
  const steps = ["evidence", "check", "more", "judge", "person"];
  const { world, ann, vic, ci, pat, latest, disagree, answer } = await team({
    steps,
    rounds: 4,
    expires: "1h",
  });
  const [cache] = await disagree();
  await answer(ci, { verdict: "reject" });
  await answer(ann, { evidence: OUTSIDE });
  await world.pass("61m");
  await answer(vic, { verdict: "reject" });
  expect(await codeOf(answer(vic, { upholds: cache.id }))).toBe("not_eligible");
  await answer(pat, { upholds: cache.id });

  const escalations = await world.events({ types: ["dispute.escalated"] });
  expect(escalations.map(({ data }) => data.step)).toEqual(steps.slice(1));
  expect(await latest()).toMatchObject({ settledBy: "person", rounds: 4 });
  expect(await ann.findings.get({ id: cache.id })).toMatchObject({
    status: "accepted",
    confirmedByPerson: true,
  });
});

test("past its rounds a dispute is unresolved, and a person can still settle it", async () => {
  const { vic, pat, latest, disagree, answer, statuses } = await team({
    steps: ["judge", "judge", "judge"],
    rounds: 2,
  });
  const [cache, disk] = await disagree();
  for (const _ of range(2)) await answer(vic, { verdict: "reject" });
  expect(await latest()).toMatchObject({ state: "unresolved", step: null, rounds: 2 });
  expect(await statuses(cache, disk)).toEqual(["disputed", "disputed"]);

  const settle = (upholds) => pat.disputes.settle({ id: disk.dispute, upholds });
  expect(await codeOf(settle("f_other"))).toBe("unacceptable");
  expect(await settle(disk.id)).toMatchObject({ state: "settled", settledBy: "person" });
  expect(await codeOf(settle(cache.id))).toBe("wrong_state");
});

test("a step that nobody could take is passed over, and uses no round", async () => {
  const { latest, disagree } = await team({
    steps: ["judge", "person"],
    judge: { assignee: "ann" },
  });
  await disagree();
  expect(await latest()).toMatchObject({ step: "person", rounds: 1 });
});

test("a withdrawal settles it once one side is left, and cancels what was asked", async () => {
  const { world, bob, vic, latest, disagree, statuses } = await team();
  const [cache, disk] = await disagree();
  const third = await say(vic, "network");
  expect(third.dispute).toBe(disk.dispute);
  await bob.findings.reject({ id: disk.id });
  expect((await latest()).state).toBe("open");
  await vic.findings.reject({ id: third.id });

  const dispute = await latest();
  expect(dispute).toMatchObject({ settledBy: "withdrawal", upheld: cache.id });
  expect(await statuses(cache)).toEqual(["proposed"]);
  expect(await world.stateOf(dispute.tasks[0])).toBe("cancelled");
});

test("a party does not settle its own dispute, by any route", async () => {
  const { world, pat, latest, disagree } = await team();
  const boss = await world.agent("boss", "coordinator");
  const [cache, disk] = await disagree();
  const settle = (party) => party.disputes.settle({ id: disk.dispute, upholds: cache.id });
  for (const party of [boss, pat]) {
    await say(party, "cache");
    expect(await codeOf(party.findings.reject({ id: disk.id }))).toBe("not_independent");
    expect(await codeOf(party.findings.verify({ id: cache.id, evidence: LOG }))).toBe(
      "not_independent",
    );
    await party.findings.create({ statement: "Forget the disk.", supersedes: disk.id });
  }
  expect([await codeOf(settle(boss)), await codeOf(settle(pat))]).toEqual([
    "not_permitted",
    "not_independent",
  ]);
  expect((await latest()).state).toBe("open");
});

test("neither evidence nor a judge overrules a person (G8)", async () => {
  const { ann, vic, ci, pat, latest, answer } = await team({
    steps: ["evidence", "judge", "person"],
  });
  await pat.findings.accept({ id: (await say(ann, "cache")).id });
  const disk = await say(ci, "disk", { evidence: LOG });
  await answer(vic, { upholds: disk.id });
  expect(await latest()).toMatchObject({ state: "open", step: "person" });
});

test("a loser that a person brings back is in dispute with the winner again", async () => {
  const { pat, disagree, statuses } = await team();
  const [cache, disk] = await disagree({ evidence: LOG });
  await pat.findings.accept({ id: disk.id });
  expect(await statuses(cache, disk)).toEqual(["disputed", "disputed"]);
});

async function disputedRun(policy) {
  const all = await team(policy);
  const { id } = await all.admin.runs.create(planOf({ a: [], b: [] }));
  const [a, b] = [await claim(all.ann), await claim(all.bob)];
  const [cache, disk] = [await say(a.client, "cache"), await say(b.client, "disk")];
  return { ...all, a, b, cache, disk, runNow: () => all.admin.runs.get({ id }) };
}

test("a run completes while people have yet to settle its dispute, and counts it", async () => {
  const { world, a, b, latest, runNow } = await disputedRun();
  await a.submit();
  await b.submit();
  expect(await runNow()).toMatchObject({ state: "completed", openDisputes: 1 });
  await world.pass("25h");
  expect((await latest()).state).toBe("unresolved");
});

test("a run waits for a judge, and completes though none answers", async () => {
  const { world, a, b, runNow } = await disputedRun({ steps: ["judge"], expires: "1h" });
  await a.submit();
  await b.submit();
  expect((await runNow()).state).toBe("running");
  await world.pass("61m");
  expect(await runNow()).toMatchObject({ state: "completed", openDisputes: 1 });
});

test("what was built on the loser is stale, but not the winner that looked at it", async () => {
  const { admin, vic, a, b, cache, disk, runNow } = await disputedRun({ steps: ["judge"] });
  const built = await admin.findings.create({ statement: "Buy a disk.", restsOn: disk.id });
  await a.client.findings.get({ id: disk.id });
  await a.submit();
  await b.submit();
  await finish(vic, { kinds: ["arbitration"] }, { upholds: cache.id });
  expect((await admin.findings.get({ id: built.id })).stale).toBe(true);
  expect(await runNow()).toMatchObject({ state: "completed", openDisputes: 0 });
});

test("a dispute holds as many findings as the limit, and one past it has its turn afterwards", async () => {
  const { admin, ann, bob, latest, statuses } = await team();
  const cache = await say(ann, "cache");
  for (const _ of range(limits.findingsPerDispute - 1)) await say(bob, "disk");
  const { id, sides } = await latest();
  expect(sides.flatMap((side) => side.findings)).toHaveLength(limits.findingsPerDispute);
  expect(await codeOf(bob.disputes.create({ finding: cache.id, reason: "No." }))).toBe(
    "limit_reached",
  );

  const late = await say(bob, "network");
  await admin.disputes.settle({ id, upholds: cache.id });
  expect(await statuses(cache, late)).toEqual(["disputed", "disputed"]);
});

test("it takes a verification, and not a citation, to defeat an accepted finding", async () => {
  const { world, ann, bob, vic, latest, answer, statuses } = await team({
    steps: ["evidence", "more", "person"],
  });
  const boss = await world.agent("boss", "coordinator");
  const cache = await say(ann, "cache");
  await boss.findings.accept({ id: cache.id });
  const disk = await say(bob, "disk", { evidence: LOG });
  expect(await latest()).toMatchObject({ state: "open", step: "more" });
  await answer(ann, {}, 0);
  await answer(bob, { evidence: LOG }, 1);
  expect(await latest()).toMatchObject({ state: "open", step: "person" });
  await vic.findings.verify({ id: disk.id, evidence: LOG });
  expect(await statuses(cache, disk)).toEqual(["rejected", "verified"]);
});

test("a subject's closing punctuation is ignored, and yes is true", async () => {
  const { admin, ann, bob, latest } = await team();
  const yes = await say(ann, "Yes", { subject: "Is the index used?" });
  for (const answer of [true, "是"]) await say(ann, answer, { subject: "Is the index used？" });
  expect(await latest()).toBeUndefined();
  const no = await say(bob, false, { subject: "is the index used" });
  await say(bob, "no.", { subject: "is the index used" });
  expect((await latest()).sides.map(({ findings }) => findings.length)).toEqual([3, 2]);

  await admin.disputes.settle({ id: no.dispute, upholds: yes.ref });
  expect((await bob.messages.inbox()).items.at(-1).content).toContain(`${no.id} is rejected`);
  expect((await ann.messages.inbox()).items.at(-1).content).not.toContain("rejected");
});
