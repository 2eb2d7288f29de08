import { evictDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { claim, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";

const path = "shared/report.md";
const REVIEW = { kinds: ["review"] };

async function team(charter) {
  const world = await newWorld(charter);
  const [author, v1, v2] = [
    await world.agent("author"),
    await world.agent("v1", "verifier"),
    await world.agent("v2", "verifier"),
  ];
  const person = await world.agent("pat", "worker", { kind: "person" });
  const open = async (kind) => (await world.admin.tasks.list({ kind, state: "ready" })).items;
  const answer = async (member, kind, verdict, more) =>
    member.tasks.answer({
      id: (await open(kind))[0].id,
      verdict,
      summary: `A ${verdict}.`,
      ...more,
    });
  return { world, author, v1, v2, person, open, answer };
}

async function write(author, text, result) {
  const attempt = await claim(author);
  await attempt.put(path, text);
  return attempt.submit(result);
}

test("a dependant starts only after acceptance, not while submitted, reviewed or rejected (G4, G5)", async () => {
  const { world, author, v1 } = await team();
  const { tasks } = await world.admin.runs.create(
    planOf({ a: { contract: { review: { role: "verifier" } } }, b: ["a"] }),
  );
  const states = async () => [await world.stateOf(tasks.a), await world.stateOf(tasks.b)];

  expect(await write(author, "one")).toMatchObject({ state: "verifying", result: null });
  const review = await claim(v1, REVIEW);
  expect(await states()).toEqual(["verifying", "waiting"]);
  await review.submit({ verdict: "reject", summary: "Too short." });
  expect(await states()).toEqual(["ready", "waiting"]);
  expect(await codeOf(author.artifacts.get(path))).toBe("not_found");

  const rework = await claim(author);
  expect(rework.task.lastAttempt).toMatchObject({
    outcome: "rejected",
    reason: expect.stringContaining("Too short."),
  });
  await rework.put(path, "two");
  await rework.submit();
  await finish(v1, REVIEW, { verdict: "approve" });
  expect(await states()).toEqual(["completed", "ready"]);
  expect(await author.artifacts.text(path)).toBe("two");
});

test("a pass of version 1 does not count for version 2 (G5)", async () => {
  const { world, author, v1, v2, answer } = await team();
  const { id } = await world.admin.tasks.create({ title: "x", contract: { review: { count: 2 } } });
  await write(author, "one");
  await answer(v1, "review", "approve");
  await answer(v2, "review", "reject");
  await write(author, "two");
  await answer(v2, "review", "approve");
  expect(await world.stateOf(id)).toBe("verifying");
  await answer(v1, "review", "approve");
  expect((await world.task(id)).result.artifacts).toEqual([`artifact://${path}@2`]);
});

test("a reviewer gets the contract, the versions and the evidence, and nothing that the author said", async () => {
  const { world, author, v1 } = await team();
  await world.admin.artifacts.put({ path, body: "old" });
  const contract = { criteria: ["It is true"], review: true };
  await world.admin.tasks.create({ title: "Report", contract });
  const attempt = await claim(author);
  await attempt.put(path, "new");
  await attempt.heartbeat({ progress: "OPINION" });
  await attempt.submit({
    summary: "OPINION",
    risks: ["OPINION"],
    output: 7,
    evidence: [{ ref: "a.ts:1", note: "OPINION" }],
  });

  const { task, client, put } = await claim(v1, REVIEW);
  expect(task.subject).toMatchObject({
    title: "Report",
    contract: { criteria: contract.criteria },
    artifacts: [`artifact://${path}@2`],
    evidence: [{ ref: "a.ts:1", checked: false }],
    output: 7,
  });
  expect(await client.artifacts.text(path)).toBe("new");
  const seen = [
    await client.tasks.list(),
    await client.runs.list(),
    await client.tasks.attempts({ id: task.parent }),
  ];
  expect(JSON.stringify(seen)).not.toContain("OPINION");
  expect(await codeOf(put(path, "fixed"))).toBe("not_permitted");
  expect(await codeOf(v1.artifacts.put({ path, body: "fixed" }))).toBe("path_reserved");
});

test("no author, sub-agent or holder of another seat reviews, and no reviewer writes the rework (G5)", async () => {
  const { world, v1, v2, open } = await team();
  const [v3, v4] = [await world.agent("v3", "verifier"), await world.agent("v4", "verifier")];
  const { id } = await world.admin.tasks.create({ title: "x", contract: { review: { count: 2 } } });
  const first = await claim(v1);
  const { agent } = await first.client.attempts.spawn({
    id: first.id,
    task: { key: "part", title: "Part" },
  });
  await first.release();
  await finish(v2);
  await finish(v1);

  const [seat] = await open("review");
  for (const author of [v1, v2]) {
    expect(await author.claims.create(REVIEW)).toEqual({ attempt: null });
    expect(await codeOf(author.tasks.answer({ id: seat.id, verdict: "approve" }))).toBe(
      "not_eligible",
    );
  }
  expect(await codeOf(v1.with({ token: agent.token }).claims.create(REVIEW))).toBe("token_revoked");
  expect(await codeOf(v1.tasks.cancel({ id: seat.id }))).toBe("not_permitted");

  await finish(v3, REVIEW, { verdict: "approve" });
  expect(await v3.claims.create(REVIEW)).toEqual({ attempt: null });
  await finish(v4, REVIEW, { verdict: "reject" });
  expect(await codeOf(v4.claims.create({ task: id }))).toBe("not_eligible");
});

test("a verdict answers each criterion, and can be made to cite evidence of its own", async () => {
  const { world, author, v1 } = await team();
  const contract = { criteria: ["Fast", "Safe"], review: { evidence: true, eachCriterion: true } };
  const { id } = await world.admin.tasks.create({ title: "x", contract });
  await write(author, "one\ntwo", { evidence: ["ci://1"] });
  const review = await claim(v1, REVIEW);
  const fieldsOf = async (result) =>
    (await refusal(review.submit(result))).errors.map((one) => one.field);

  expect(await fieldsOf({ verdict: "approve", evidence: ["ci://1"] })).toEqual([
    "evidence",
    "criteria",
    "criteria",
  ]);
  const evidence = [`artifact://${path}#L2`];
  const criteria = [
    { criterion: 0, met: true },
    { criterion: "Safe", met: false, note: "Line 2." },
  ];
  expect(await fieldsOf({ verdict: "approve", evidence, criteria })).toEqual(["criteria[1].met"]);
  await review.submit({ verdict: "reject", evidence, criteria });
  expect((await world.task(id)).lastAttempt.reason).toContain("Not met: Safe (Line 2.)");
});

test("a check, a review and an approval come in turn, each from its own kind of member (G5)", async () => {
  const { world, author, v1, person, open, answer } = await team();
  const ci = await world.agent("ci", "worker", { kind: "checker" });
  const { id } = await world.admin.tasks.create({
    title: "x",
    contract: { approval: true, review: true, check: { name: "tests" } },
  });
  await finish(author);

  for (const [kind, member] of [
    ["check", ci],
    ["review", v1],
    ["approval", person],
  ]) {
    expect((await world.admin.tasks.list({ state: "ready" })).items).toMatchObject([
      { kind, subject: { summary: "Done." } },
    ]);
    if (kind !== "review") expect(await codeOf(answer(v1, kind, "approve"))).toBe("not_eligible");
    await answer(member, kind, "approve");
  }
  expect([await world.stateOf(id), await open()]).toEqual(["completed", []]);
});

test.each([
  ["approve", { state: "completed" }],
  ["reject", { state: "failed", stopReason: "rejected" }],
])(
  "after its rounds a task goes to a person, whose %s settles it (G6)",
  async (verdict, ending) => {
    const { world, author, v1, v2, person, answer } = await team();
    const { id } = await world.admin.tasks.create({
      title: "x",
      contract: { review: true, rounds: 2 },
    });
    for (const _ of range(2)) {
      await finish(author);
      await answer(v1, "review", "reject");
    }
    expect(await codeOf(answer(v2, "arbitration", "approve"))).toBe("not_eligible");
    await answer(person, "arbitration", verdict);
    expect(await world.task(id)).toMatchObject(ending);
  },
);

test("an arbiter cannot overrule a failed check, only give another round (G5)", async () => {
  const { world, author, v1, answer } = await team();
  const ci = await world.agent("ci", "worker", { kind: "checker" });
  const { id } = await world.admin.tasks.create({
    title: "x",
    contract: { check: true, rounds: 1, arbiter: { role: "verifier" } },
  });
  await finish(author);
  await answer(ci, "check", "reject");
  await answer(v1, "arbitration", "approve");
  expect(await world.task(id)).toMatchObject({ state: "ready", result: null });
});

test("one rejection withdraws the other seats", async () => {
  const { world, author, v1, v2, answer } = await team();
  await world.admin.tasks.create({ title: "x", contract: { review: { count: 2 } } });
  await finish(author);
  const slow = await claim(v1, REVIEW);
  await answer(v2, "review", "reject");
  expect(await codeOf(slow.submit({ verdict: "approve" }))).toBe("attempt_ended");
  expect((await claim(author)).number).toBe(2);
});

test("a review that gives no verdict blocks its task, and unblocking asks again (G5, G6)", async () => {
  const { world, author, v1, answer } = await team();
  const { id } = await world.admin.tasks.create({ title: "x", contract: { review: true } });
  await finish(author);
  await (await claim(v1, REVIEW)).fail({ retry: false });
  expect((await world.task(id)).blocked.reason).toBe("verification_failed");
  expect((await world.admin.tasks.unblock({ id })).state).toBe("verifying");
  await answer(v1, "review", "approve");
  expect(await world.stateOf(id)).toBe("completed");
});

test("a base that moves during review is rework", async () => {
  const { world, author, v1, answer } = await team();
  const { id } = await world.admin.tasks.create({ title: "Slow", contract: { review: true } });
  await write(author, "slow");
  await world.admin.tasks.create({ title: "Fast" });
  await write(author, "fast");
  await answer(v1, "review", "approve");
  expect(await world.task(id)).toMatchObject({
    state: "ready",
    lastAttempt: { outcome: "conflict" },
  });
  expect(await author.artifacts.text(path)).toBe("fast");
});

test("every task can pass and the run still fail its goal review (G5)", async () => {
  const { world, v1, v2, answer } = await team();
  const { id } = await world.admin.runs.create(
    planOf({ a: [] }, { contract: { artifacts: [path], review: true } }),
  );
  await write(v1, "text");
  expect((await world.admin.runs.get({ id })).state).toBe("verifying");
  expect(await codeOf(answer(v1, "review", "approve"))).toBe("not_eligible");
  await answer(v2, "review", "reject");
  expect(await world.admin.runs.get({ id })).toMatchObject({
    state: "failed",
    stopReason: "rejected",
  });
});

test("a run fails if none of its tasks wrote what its contract names (G5)", async () => {
  const { world, author } = await team();
  await world.admin.artifacts.put({ path, body: "From before." });
  const { id } = await world.admin.runs.create(
    planOf({ a: [] }, { contract: { artifacts: [path] } }),
  );
  await finish(author);
  expect(await world.admin.runs.get({ id })).toMatchObject({
    state: "failed",
    stopReason: "contract_unmet",
  });
});

test("with an optional reviewer skipped and a restart between the others, the merge runs once and names the gap", async () => {
  const { world, author } = await team();
  const plan = planOf({
    a: [],
    b: [],
    c: { onFailure: "skip", maxAttempts: 1 },
    merge: ["a", "b", "c"],
  });
  const { id, tasks } = await world.admin.runs.create(plan);
  await (await claim(author, { task: tasks.c })).fail();
  await finish(author);
  await evictDurableObject(world.stub);
  await finish(author);

  const merged = await finish(author);
  expect(merged).toMatchObject({
    key: "merge",
    attempts: 1,
    gaps: [{ key: "c", state: "skipped", detail: "It broke." }],
  });
  expect(await world.admin.runs.get({ id })).toMatchObject({
    state: "completed",
    gaps: [{ key: "c" }],
  });
});

test("a plan's tasks share one bound on the work of checking their schemas", async () => {
  const { admin } = await newWorld();
  const costly = (n) => ({
    contract: {
      output: { anyOf: range(20).map((m) => ({ pattern: `a{999}b{${500 + n}}c{${m + 1}}` })) },
    },
  });
  const planWith = (schemaOf) =>
    planOf(Object.fromEntries(range(100).map((n) => [`t${n}`, costly(schemaOf(n))])));
  expect((await admin.runs.create(planWith(() => 0))).counts.total).toBe(100);
  expect((await refusal(admin.runs.create(planWith((n) => n)))).errors[0].field).toMatch(
    /contract\.output/,
  );
});

test("an author cannot steer its own review, whatever its role or kind (G5)", async () => {
  const { world, person, open } = await team();
  for (const author of [await world.agent("lead", "coordinator"), person]) {
    await world.admin.tasks.create({ title: "x", contract: { review: true } });
    await finish(author);
    const { id } = (await open("review")).at(-1);
    expect(await codeOf(author.tasks.cancel({ id }))).toBe("not_permitted");
    expect(await codeOf(author.tasks.reassign({ id, role: "worker" }))).toBe("not_permitted");
  }
});

test("a planned review that rejects fails, and what depends on it does not start", async () => {
  const { world, author, v1, answer } = await team();
  const { tasks } = await world.admin.runs.create(
    planOf({ a: [], look: { kind: "review", dependsOn: "a" }, ship: ["look"] }),
  );
  await finish(author);
  expect(await answer(v1, "review", "reject")).toMatchObject({
    state: "failed",
    result: { verdict: "reject" },
  });
  expect(await world.stateOf(tasks.ship)).toBe("skipped");
});

test("a submission that an arbiter passed and an approver refused is arbitrated again (G6)", async () => {
  const { world, author, v1, person, answer } = await team();
  const { id } = await world.admin.tasks.create({
    title: "x",
    contract: { review: true, approval: true, rounds: 1 },
  });
  await finish(author);
  await answer(v1, "review", "reject");
  await answer(person, "arbitration", "approve");
  await answer(person, "approval", "reject");
  await answer(person, "arbitration", "reject");
  expect(await world.stateOf(id)).toBe("failed");
});
