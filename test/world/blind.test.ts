import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, clientFor, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";

const REVIEW = { kinds: ["review"] };
const SECRET = "SECRET";
const blind = { blind: true, backoff: "0s" };
const child = (key, more) => ({ key, title: key, ...more });

/** Unless told otherwise, the seats `a` and `b` and a task that merges them. */
async function panel(changes = {}) {
  const world = await newWorld();
  const [ann, bob, cat] = await Promise.all(["ann", "bob", "cat"].map((name) => world.agent(name)));
  const run = await world.admin.runs.create(
    planOf({ a: blind, b: blind, merge: ["a", "b"], ...changes }),
  );
  const { tasks } = run;
  const on = (key) => ({ task: tasks[key] ?? key, kinds: ["work", "review"] });
  return {
    ...{ world, ann, bob, cat, run, tasks, on },
    states: (...keys) => Promise.all(keys.map((key) => world.stateOf(tasks[key] ?? key))),
    expectBarred: async (agent, key) =>
      expect(await codeOf(agent.claims.create(on(key)))).toBe("not_eligible"),
  };
}

async function spawn(attempt, key = "sub") {
  const { agent, task } = await attempt.client.attempts.spawn({ id: attempt.id, task: child(key) });
  return Object.assign(clientFor(agent.token), { id: agent.id, task: task.id });
}

const delegate = async (attempt, ...tasks) =>
  (await attempt.client.attempts.delegate({ id: attempt.id, tasks })).tasks;

const textOf = async (...calls) => JSON.stringify(await Promise.all(calls));
const statements = async (reader) => (await reader.findings.list()).items.map((f) => f.statement);
const mailOf = async (reader) => (await reader.messages.inbox()).items.map((one) => one.content);

describe("what a sibling sees", () => {
  test("a result, finding, artifact and mail reach none of a rival's tokens until all are in (G10)", async () => {
    const { world, ann, bob, tasks, on } = await panel();
    const [a, b] = [await claim(ann, on("a")), await claim(bob, on("b"))];
    const sub = await spawn(b);
    const subAttempt = await claim(sub);
    await a.put("shared/a.md", SECRET);
    await a.client.findings.create({ statement: SECRET });
    await a.client.messages.send({ to: "role:worker", type: "finding", content: SECRET });
    expect(await a.submit({ summary: SECRET })).toMatchObject({ state: "completed" });

    for (const rival of [bob, b.client, sub, subAttempt.client]) {
      const seen = await rival.tasks.get({ id: tasks.a });
      expect(seen).toMatchObject({ title: "a", state: "completed", sealed: true, result: null });
      expect([await statements(rival), await mailOf(rival)]).toEqual([[], []]);
      expect(await codeOf(rival.artifacts.get("shared/a.md@1"))).toBe("not_found");
    }
    for (const own of [ann, world.admin]) expect(await statements(own)).toEqual([SECRET]);

    const { cursor } = await bob.events.list({ cursor: "now" });
    const awaited = bob.messages.inbox({ wait: "20s" });
    await world.waiting(1);
    await subAttempt.submit();
    await b.submit();
    expect((await awaited).items).toMatchObject([{ content: SECRET, sealed: false }]);
    expect((await bob.tasks.get({ id: tasks.a })).result.summary).toBe(SECRET);
    expect(await statements(bob)).toEqual([SECRET]);
    expect(await bob.artifacts.text("shared/a.md")).toBe(SECRET);
    expect((await world.events({ cursor }, bob)).map((event) => event.type)).toEqual(
      expect.arrayContaining([
        "task.unsealed",
        "finding.published",
        "message.sent",
        "artifact.published",
      ]),
    );
  });

  test("progress, failures and children show their state and place, and none of their words (G10)", async () => {
    const { ann, bob, run, tasks, on } = await panel();
    const first = await claim(ann, on("a"));
    await first.heartbeat({ progress: SECRET });
    await first.fail({ reason: SECRET });
    const made = await delegate(await claim(ann, on("a")), child(SECRET, { input: SECRET }));

    const id = tasks.a;
    const seenBy = (reader) =>
      textOf(
        reader.tasks.list({ run: run.id }),
        reader.tasks.attempts({ id }),
        reader.tasks.why({ id }),
        reader.events.list(),
      );
    expect(await seenBy(bob)).not.toContain(SECRET);
    expect(await seenBy(ann)).toContain(SECRET);
    expect((await bob.tasks.children({ id })).items).toMatchObject([
      { id: made[SECRET], title: "Sealed", state: "ready", sealed: true },
    ]);
  });

  test("what a holder or its sub-agent says with its own token is sealed too, even before a claim", async () => {
    const { ann, bob, on } = await panel();
    const sub = await spawn(await claim(ann, on("a")));
    for (const writer of [ann, sub]) {
      expect(await writer.findings.create({ statement: SECRET })).toMatchObject({ sealed: true });
      await writer.messages.send({ to: "bob", type: "progress", content: SECRET });
    }
    expect([await statements(bob), await mailOf(bob)]).toEqual([[], []]);
    expect(await sub.tasks.get({ id: sub.task })).toMatchObject({ title: "sub", sealed: false });
  });

  test("a rival reads the version from before, and cannot write over a sealed one", async () => {
    const { world, ann, bob, on } = await panel();
    const path = "shared/notes.md";
    await world.admin.artifacts.put({ path, body: "before" });
    const [a, b] = [await claim(ann, on("a")), await claim(bob, on("b"))];
    await a.put(path, SECRET);
    await a.submit();
    expect(await b.client.artifacts.text(path)).toBe("before");
    expect(await codeOf(b.put(path, "mine"))).toBe("path_reserved");
    await b.submit();
    expect(await bob.artifacts.text(path)).toBe(SECRET);
  });

  test("a seat cannot take the path that a rival is to write (G6)", async () => {
    const path = "shared/b.md";
    const { ann, bob, on } = await panel({ b: { ...blind, contract: { artifacts: [path] } } });
    expect(await codeOf((await claim(ann, on("a"))).put(path, "x"))).toBe("path_reserved");
    await (await claim(bob, on("b"))).put(path, "x");
  });

  test("a seat's failure reaches no replanner, and no gap of a dependant", async () => {
    const { world, ann, bob, cat, run, tasks, on } = await panel({
      a: { ...blind, onFailure: "replan" },
      other: {},
    });
    await (await claim(cat, on("other"))).release();
    await world.admin.tasks.link({ id: tasks.other, dependsOn: [{ task: "a", optional: true }] });
    await (await claim(ann, on("a"))).fail({ reason: SECRET, retry: false });
    await world.admin.tasks.cancel({ id: tasks.other });
    const seen = await textOf(bob.tasks.list({ run: run.id }));
    expect(seen).toContain("Replan after");
    expect(seen).not.toContain(SECRET);
  });

  test("nothing outside a seat may depend on what lies within it", async () => {
    const { world, ann, bob, tasks, on } = await panel();
    const { part } = await delegate(await claim(ann, on("a")), child("part"));
    const b = await claim(bob, on("b"));
    expect(await codeOf(delegate(b, child("spy", { dependsOn: part })))).toBe("sealed");
    expect(await codeOf(world.admin.tasks.link({ id: tasks.merge, dependsOn: part }))).toBe(
      "sealed",
    );
    await world.admin.tasks.create({ title: "x", parent: tasks.a, dependsOn: part });
  });

  test("only a tenant key decides a sealed effect, and no refusal names it", async () => {
    const { world, ann, tasks, on } = await panel();
    const lead = await world.agent("lead", "coordinator");
    const a = await claim(ann, on("a"));
    await a.client.effects.begin({ id: a.id, key: SECRET });
    await a.release();
    const problem = await refusal(lead.tasks.unblock({ id: tasks.a }));
    expect(problem.code).toBe("sealed");
    expect(await textOf(problem, lead.tasks.why({ id: tasks.a }))).not.toContain(SECRET);
    expect((await lead.tasks.get({ id: tasks.a })).blocked.who).toMatch(/^a tenant key/);
    await world.admin.tasks.unblock({ id: tasks.a, happened: true });
  });
});

describe("who may hold a seat", () => {
  test("nobody holds two seats, or works below two, even once it has let go", async () => {
    const { ann, bob, cat, on, expectBarred } = await panel();
    await (await claim(ann, on("a"))).release();
    await expectBarred(ann, "b");
    const { part } = await delegate(await claim(bob, on("b")), child("part"));
    await expectBarred(ann, part);
    await finish(cat, on(part));
    await expectBarred(cat, "a");
    expect((await claim(ann)).task.key).toBe("a");
  });

  test("an agent and those it spawned count as one, and so does whoever runs them", async () => {
    const { world, ann, cat, on, expectBarred } = await panel();
    const sub = await spawn(await claim(ann, on("a")));
    await claim(cat, on(sub.task));
    await expectBarred(sub, "b");
    await expectBarred(cat, "b");

    const { id } = await world.admin.tasks.create({ title: "Parent" });
    const parent = await claim(ann, on(id));
    const seat = (key) => parent.client.attempts.spawn({ id: parent.id, task: child(key, blind) });
    await seat("one");
    expect(await codeOf(seat("two"))).toBe("unacceptable");
    const { three } = await delegate(parent, child("three", blind));
    await expectBarred(ann, three);
  });

  test("a member with a seat assigned to it takes no other, and is given no other", async () => {
    const { world, ann, bob, run, tasks, expectBarred } = await panel({
      b: { ...blind, assignee: "bob" },
    });
    await expectBarred(bob, "a");
    expect((await claim(bob)).task.key).toBe("b");
    const a = await claim(ann);
    const { admin } = world;
    for (const give of [
      () => admin.tasks.reassign({ id: tasks.a, assignee: "bob" }),
      () => a.client.attempts.handoff({ id: a.id, assignee: "bob", remaining: "All." }),
      () => admin.tasks.create({ title: "c", blind: true, parent: run.id, assignee: "ann" }),
      () => {
        const seat = { ...blind, assignee: "cat" };
        return admin.runs.create(planOf({ a: seat, b: seat }));
      },
    ])
      expect(await codeOf(give())).toBe("unacceptable");
  });

  test("whoever is shown a seat's question takes no rival seat, and a rival is not shown it", async () => {
    const { world, ann, bob, cat, on, expectBarred } = await panel({ c: blind });
    const ask = async (assignee) => {
      const { id, client } = await claim(ann, on("a"));
      const question = `${SECRET}, ${assignee}?`;
      return (await client.attempts.ask({ id, question, assignee })).request.task;
    };
    const id = await ask("cat");
    expect((await cat.tasks.get({ id })).title).toContain(SECRET);
    await expectBarred(cat, "b");
    await cat.tasks.answer({ id, summary: "Yes." });

    await claim(bob, on("b"));
    const second = await ask("bob");
    expect((await bob.tasks.get({ id: second })).title).toBe("Sealed");
    expect(await codeOf(bob.tasks.answer({ id: second, summary: "Yes." }))).toBe("not_eligible");
    expect((await world.admin.tasks.why({ id: second })).causes[0].reason).toBe(
      "no_eligible_member",
    );
  });

  test("a person who finds a seat's question by searching takes no rival seat", async () => {
    const { world, ann, cat, on, expectBarred } = await panel({ c: blind });
    const pat = await world.agent("pat", "worker", { kind: "person" });
    const { id, client } = await claim(ann, on("a"));
    const { request } = await client.attempts.ask({ id, question: "Is the walrus in scope?" });
    const foundBy = async (one) => (await one.records.search({ query: "walrus" })).items;
    expect(await foundBy(cat)).toEqual([]);
    expect(await foundBy(pat)).toMatchObject([{ ref: `task://${request.task}` }]);
    await expectBarred(pat, "b");
  });

  test("a seat that becomes ready goes to a waiting member who may take it (G6)", async () => {
    const { world, ann, bob, cat, on } = await panel();
    await claim(ann, on("a"));
    const b = await claim(bob, on("b"));
    const barred = ann.claims.create({ wait: "20s" });
    await world.waiting(1);
    const free = cat.claims.create({ wait: "20s" });
    await world.waiting(2);
    await b.release();
    expect((await free).task.key).toBe("b");
    await world.admin.tasks.create({ title: "Other" });
    expect((await barred).task.title).toBe("Other");
  });
});

test("a seat writes nothing that a rival could read, with any token, until the unsealing", async () => {
  const { world, bob, run, tasks, on } = await panel();
  const lead = await world.agent("lead", "coordinator");
  const { id } = await world.admin.findings.create({ statement: "It is so." });
  const a = await claim(lead, on("a"));
  const sub = await spawn(a);
  for (const writer of [lead, a.client, sub]) {
    for (const write of [
      () => writer.state.set({ key: "k", value: 1 }),
      () => writer.state.set({ key: "k", value: 1, scope: `run:${run.id}` }),
      () => writer.state.commit({ entries: [{ key: "k", value: 1, scope: "role" }] }),
      () => writer.tasks.create({ title: "x" }),
      () => writer.tasks.create({ title: "x", parent: tasks.b }),
      () => writer.runs.create(planOf({ x: [] })),
      () => writer.tasks.cancel({ id: tasks.b, reason: "x" }),
      () => writer.findings.reject({ id, reason: "x" }),
      () => writer.disputes.create({ finding: id, reason: "x" }),
    ])
      expect(await codeOf(write()), String(write)).toBe("sealed");
  }
  expect(await codeOf(lead.artifacts.put({ path: "shared/x", body: "x" }))).toBe("sealed");
  await a.client.state.set({ key: "k", value: 1, scope: "task" });

  await finish(sub);
  await a.submit();
  expect(await codeOf(lead.state.set({ key: "k", value: 1 }))).toBe("sealed");
  await finish(bob, on("b"));
  await lead.state.set({ key: "k", value: 1 });
});

describe("the unsealing", () => {
  test("a dependant of one seat waits for them all, and why says so (G4, G6)", async () => {
    const { world, ann, bob, tasks, on, states } = await panel({ merge: ["a"] });
    await finish(ann, on("a"));
    expect(await states("a", "merge")).toEqual(["completed", "waiting"]);
    const why = await world.admin.tasks.why({ id: tasks.merge });
    expect(why.path.map((step) => step.key)).toEqual(["merge", "a", "b"]);
    expect(why.summary).toMatch(/^"a" is sealed until .* It waits for "b"\./);
    expect(why.causes).toMatchObject([{ reason: "claim", who: expect.stringContaining("seat") }]);
    await finish(bob, on("b"));
    expect(await states("merge")).toEqual(["ready"]);
  });

  test("findings are merged and disputed only once all are in", async () => {
    const { world, ann, bob, run, on } = await panel();
    const [a, b] = [await claim(ann, on("a")), await claim(bob, on("b"))];
    const evidence = ["src/a.ts:1"];
    for (const [{ client }, answer] of [
      [a, true],
      [b, false],
    ]) {
      await client.findings.create({ statement: "The index is missing.", evidence });
      await client.findings.create({ statement: `${answer}`, subject: "Safe?", answer, evidence });
    }
    await a.submit();
    const report = () => world.admin.runs.report({ id: run.id });
    expect(await report()).toMatchObject({ conclusions: [], conflicts: [] });
    expect((await world.admin.disputes.list()).items).toEqual([]);

    await b.submit();
    expect((await world.admin.disputes.list()).items).toHaveLength(1);
    const { conclusions, conflicts } = await report();
    expect([conclusions.map((one) => one.findings.length), conflicts.length]).toEqual([[2], 1]);
  });

  test.for([
    ["fails", ({ b }) => b.fail({ retry: false }), "failed"],
    ["submits in part", ({ b }) => b.submit({ status: "partial" }), "partial"],
    [
      "is cancelled",
      ({ world, b }) => world.admin.tasks.cancel({ id: b.task.id, grace: "0s" }),
      "cancelled",
    ],
    ["runs out of time", ({ world }) => world.pass("2h"), "failed"],
  ])("it comes when the last seat %s (G6)", async ([, end, state]) => {
    const { world, ann, bob, cat, tasks, on, states } = await panel({
      b: { ...blind, deadline: "1h" },
      next: ["a"],
    });
    await finish(ann, on("a"));
    await end({ world, b: await claim(bob, on("b")) });
    expect(await states("b", "next", "merge")).toEqual([state, "ready", "skipped"]);
    expect((await cat.tasks.get({ id: tasks.a })).sealed).toBe(false);
  });

  test("a run whose seat nobody may take still ends, and its seats are unsealed (G6)", async () => {
    const world = await newWorld();
    const ann = await world.agent("ann");
    const run = await world.admin.runs.create(planOf({ a: blind, b: blind, merge: ["a", "b"] }));
    await finish(ann);
    const { causes } = await world.admin.tasks.why({ id: run.id });
    expect(causes).toMatchObject([{ reason: "no_eligible_member", task: { key: "b" } }]);
    await world.pass("8d");
    expect((await world.admin.runs.get({ id: run.id })).stopReason).toBe("deadline");
    await ann.state.set({ key: "k", value: 1 });
  });

  test("a plan that could never be unsealed, or that is no panel, is refused (G6)", async () => {
    const { admin } = await newWorld();
    const writer = { ...blind, contract: { artifacts: ["shared/a.md"] } };
    const seats = (count) => Object.fromEntries(range(count).map((n) => [`t${n}`, blind]));
    const start = (tasks) => admin.runs.create(planOf(tasks));
    const through = { a: blind, between: ["a"], b: { ...blind, dependsOn: "between" } };
    expect((await refusal(start(through))).detail).toContain("unsealing");
    expect(await codeOf(start({ a: writer, b: writer }))).toBe("unacceptable");
    expect(await codeOf(admin.tasks.create({ title: "x", blind: true }))).toBe("unacceptable");
    expect(await codeOf(start(seats(limits.seatsPerPanel + 1)))).toBe("limit_reached");
    await start(seats(limits.seatsPerPanel));
  });
});

describe("reviews", () => {
  const reviewed = { ...blind, contract: { review: { role: "verifier" } } };

  test("a seat is reviewed under its seal, and a rejected one has yet to submit", async () => {
    const { world, ann, bob, tasks, on, states } = await panel({ a: reviewed, b: reviewed });
    const judge = await world.agent("judge", "verifier");
    await finish(ann, on("a"), { summary: SECRET });
    const review = await claim(judge, REVIEW);
    expect(review.task.subject.summary).toBe(SECRET);
    await review.submit({ verdict: "reject", summary: SECRET });
    await finish(bob, on("b"));
    await finish(judge, REVIEW, { verdict: "approve" });
    expect(await textOf(bob.tasks.list(), bob.events.list())).not.toMatch(/SECRET|"reject"/);

    const rework = await claim(ann, on("a"));
    expect(rework.task.lastAttempt.reason).toContain(SECRET);
    await rework.submit();
    expect((await ann.tasks.get({ id: tasks.b })).sealed).toBe(false);
    expect(await states("a", "merge")).toEqual(["verifying", "waiting"]);
    await finish(judge, REVIEW, { verdict: "approve" });
    expect(await states("merge")).toEqual(["ready"]);
  });

  test("rivals may review each other once unsealed, and still rework their own (G6)", async () => {
    const byPeer = { ...blind, contract: { review: { role: "worker" } } };
    const { world, ann, bob, on, states } = await panel({ a: byPeer, b: byPeer });
    const b = await claim(bob, on("b"));
    await finish(ann, on("a"));
    const awaited = bob.claims.create({ ...REVIEW, wait: "20s" });
    await world.waiting(1);
    await b.submit();
    await bob.attempts.submit({ id: (await awaited).attempt.id, summary: "x", verdict: "approve" });
    await finish(ann, REVIEW, { verdict: "reject" });
    await finish(bob, on("b"));
    await finish(ann, REVIEW, { verdict: "approve" });
    expect(await states("merge")).toEqual(["ready"]);
  });

  const verdictOn = { ...blind, kind: "review", dependsOn: "work" };

  test("a blind planned review ends only at the unsealing, so its state shows no verdict", async () => {
    const { world, ann, bob, cat, tasks, on, states } = await panel({
      work: {},
      a: verdictOn,
      b: verdictOn,
    });
    await finish(cat, on("work"));
    await finish(ann, on("a"), { verdict: "reject", summary: SECRET });
    expect(await states("a", "merge")).toEqual(["verifying", "waiting"]);
    expect(await textOf(bob.tasks.list(), bob.events.list())).not.toMatch(/SECRET|reject/);
    expect((await world.admin.tasks.why({ id: tasks.a })).causes[0].task.key).toBe("b");
    expect((await finish(bob, on("b"), { verdict: "approve" })).state).toBe("completed");
    expect(await states("a", "merge")).toEqual(["failed", "skipped"]);
  });

  test("nor does the log show the verdict of a partial one", async () => {
    const { ann, bob, cat, on } = await panel({ work: {}, a: verdictOn, b: verdictOn });
    await finish(cat, on("work"));
    await finish(ann, on("a"), { status: "partial", verdict: "reject" });
    expect(await textOf(bob.events.list())).not.toContain("reject");
  });
});

describe("retries", () => {
  test("a seat retried while sealed keeps its rivals and its dependants", async () => {
    const { world, ann, bob, cat, tasks, on, states, expectBarred } = await panel();
    const b = await claim(bob, on("b"));
    await (await claim(ann, on("a"))).fail({ retry: false });
    const clone = await world.admin.tasks.retry({ id: tasks.a });
    await expectBarred(bob, clone.id);
    await b.submit();
    expect((await cat.tasks.get({ id: tasks.b })).sealed).toBe(true);
    await finish(ann, on(clone.id));
    expect(await states("merge")).toEqual(["ready"]);
  });

  test("so does a seat that is replaced", async () => {
    const { world, ann, bob, run, tasks, on, states } = await panel();
    await (await claim(ann, on("a"))).fail({ retry: false });
    const { id } = await world.admin.tasks.create({
      title: "Again",
      blind: true,
      parent: run.id,
      replaces: tasks.a,
    });
    await finish(bob, on("b"));
    await finish(await world.agent("dan"), on(id));
    expect(await states("merge")).toEqual(["ready"]);
  });

  test("in a retried run the clones are blind again, and old rivals stay out", async () => {
    const { world, ann, bob, cat, run, tasks, on, expectBarred } = await panel({ c: blind });
    await finish(cat, on("c"));
    await (await claim(ann, on("a"))).fail({ retry: false });
    await (await claim(bob, on("b"))).fail({ retry: false });
    await world.admin.tasks.retry({ id: run.id });
    const { replacedBy } = await world.task(tasks.a);
    await expectBarred(bob, replacedBy);
    await expectBarred(cat, replacedBy);

    const again = await claim(ann, on(replacedBy));
    await again.client.effects.begin({ id: again.id, key: SECRET, repeatable: true });
    await again.submit({ summary: SECRET });
    expect(await textOf(bob.tasks.list(), bob.effects.list({ id: tasks.a }))).not.toContain(SECRET);
  });
});

describe("several panels", () => {
  test("panels with different names are unsealed apart, and a member may sit on each", async () => {
    const other = { blind: "Other" };
    const { ann, bob, cat, tasks, on } = await panel({ x: other, y: { blind: "other" } });
    await finish(ann, on("a"));
    await finish(ann, on("x"));
    await finish(bob, on("b"));
    const isSealed = async (key) => (await cat.tasks.get({ id: tasks[key] })).sealed;
    expect([await isSealed("a"), await isSealed("x")]).toEqual([false, true]);
    await finish(bob, on("y"));
    expect(await isSealed("x")).toBe(false);
  });

  test("a panel within a seat opens to that seat first, and to the rest with it", async () => {
    const { world, ann, bob, cat, on, expectBarred } = await panel();
    const dan = await world.agent("dan");
    const { x, y } = await delegate(
      await claim(ann, on("a")),
      child("x", blind),
      child("y", blind),
    );
    const first = await claim(cat, on(x));
    await first.client.findings.create({ statement: SECRET });
    await first.submit();
    await expectBarred(cat, y);
    await expectBarred(cat, "b");
    const second = await claim(dan, on(y));
    expect([await statements(ann), await statements(dan)]).toEqual([[], []]);

    await second.submit();
    expect([await statements(ann), await statements(bob)]).toEqual([[SECRET], []]);
    await finish(ann, on("a"));
    await finish(bob, on("b"));
    expect(await statements(bob)).toEqual([SECRET]);
    expect(await world.events({ types: ["finding.published"] })).toHaveLength(1);
  });
});
