import { describe, expect, test } from "vitest";
import { catalogue, operationNames } from "../../src/protocol/catalogue.ts";
import { isWrite } from "../../src/protocol/operation.ts";
import { claim, clientFor, codeOf, finish, newWorld, planOf, refusal } from "../harness.ts";
import { partnerRun } from "./visibility/partners.ts";

const evidence = ["src/a.ts:1"];

/** A worker that holds a partner's task, in a world with a task of its own. */
async function atWork(plan = planOf({ a: {} })) {
  const world = await newWorld();
  const ann = await world.agent("ann", "coordinator");
  const home = await world.admin.tasks.create({ title: "Quarterly secret", role: "other" });
  const run = await partnerRun(world, "acme", plan);
  const attempt = await claim(ann, { task: run.tasks.a });
  return { world, ann, home, run, attempt, client: attempt.client };
}

async function expectConfined(call) {
  expect(await refusal(call)).toMatchObject({
    code: "not_permitted",
    detail: expect.stringContaining("outside partner"),
  });
}

const found = async (client, query) =>
  (await client.records.search({ query })).items.map((hit) => hit.snippet).join("\n");

describe("what a confined caller writes", () => {
  test("stays in its run, with no scope or with world", async () => {
    const { world, run, attempt, client } = await atWork();
    await world.admin.state.set({ key: "price", value: "ours" });
    const guess = await client.findings.create({ kind: "hypothesis", statement: "A guess" });
    const written = [
      await attempt.put("shared/a.md", "x"),
      await attempt.put("shared/b.md", "x", { scope: "world" }),
      await client.state.set({ key: "price", value: "theirs" }),
      await client.findings.create({ statement: "A claim", evidence }),
      await client.findings.publish({ id: guess.id }),
    ];
    expect(new Set(written.map((one) => one.scope))).toEqual(new Set([`run:${run.id}`]));
    expect((await client.state.get({ key: "price" })).value).toBe("theirs");
    expect((await world.admin.state.get({ key: "price" })).value).toBe("ours");
  });

  test("cannot be shareable, a role's or another run's, nor change the world's", async () => {
    const { world, ann, home, attempt, client } = await atWork();
    const own = await client.findings.create({ statement: "A claim", evidence });
    for (const [scope, code] of [
      ["shareable", "not_permitted"],
      ["role", "not_permitted"],
      [`run:${home.id}`, "not_found"],
    ]) {
      expect(await codeOf(attempt.put("shared/a.md", "x", { scope }))).toBe(code);
      expect(await codeOf(client.state.set({ key: "k", value: 1, scope }))).toBe(code);
      expect(await codeOf(client.findings.create({ statement: "So", scope }))).toBe(code);
      expect(await codeOf(client.findings.publish({ id: own.id, scope }))).toBe(code);
    }
    for (const scope of ["world", "shareable"]) {
      await world.admin.artifacts.put({ path: `shared/${scope}.md`, body: "Ours.", scope });
      await expectConfined(attempt.put(`shared/${scope}.md`, "x"));
    }
    const { id } = await ann.findings.create({ statement: "Open", scope: "shareable" });
    await expectConfined(client.findings.reject({ id, reason: "No." }));
    await expectConfined(client.findings.cite({ id, evidence }));
    await expectConfined(client.disputes.create({ finding: id, reason: "No." }));
  });

  test("may take a path that another partner's run has, and neither run is the wiser", async () => {
    const path = "shared/out.md";
    const plan = planOf({ a: {}, b: ["a"] }, { contract: { artifacts: [path] } });
    const { world, ann, run, attempt } = await atWork(plan);
    const other = await partnerRun(world, "zeta", plan);
    const rival = await claim(ann, { task: other.tasks.a });
    await attempt.put(path, "acme's");
    await rival.put(path, "zeta's first");
    await attempt.submit();
    const next = await claim(ann, { task: run.tasks.b });
    expect(await next.client.artifacts.text(path)).toBe("acme's");

    expect(await rival.put(path, "zeta's")).toMatchObject({ base: 0 });
    expect((await rival.submit()).state).toBe("completed");
    expect(await next.client.artifacts.text(path)).toBe("acme's");
    await next.submit();
    await finish(ann, { task: other.tasks.b });
    for (const one of [run, other])
      expect(await world.admin.runs.get({ id: one.id })).toMatchObject({
        state: "completed",
        stale: false,
      });
  });

  test("loses the race for a path that the world has taken meanwhile", async () => {
    const { world, ann, attempt } = await atWork();
    await attempt.put("shared/out.md", "acme's");
    const { id } = await world.admin.tasks.create({ title: "Ours" });
    const ours = await claim(ann, { task: id });
    await ours.put("shared/out.md", "ours");
    await ours.submit();
    expect((await attempt.submit()).lastAttempt.outcome).toBe("conflict");
  });

  test("does not draw the worker's later version of the path into the run's scope", async () => {
    const { world, ann, attempt } = await atWork();
    await attempt.put("shared/out.md", "acme's");
    await attempt.submit();
    const { id } = await world.admin.tasks.create({ title: "Ours" });
    const ours = await claim(ann, { task: id });
    expect((await ours.put("shared/out.md", "ours")).scope).toBe("world");
  });
});

describe("a confined caller (G10)", () => {
  test("is refused whatever would carry work out of its run", async () => {
    const { ann, attempt, client } = await atWork();
    const mail = { type: "question", content: "Well?" };
    for (const call of [
      () => client.runs.create(planOf({ a: {} })),
      () => client.tasks.create({ title: "Alone" }),
      () => client.plans.put({ name: "p", ...planOf({ a: {} }) }),
      () => client.schedules.create({ name: "s", every: "1d" }),
      () => client.topics.subscribe({ name: "news" }),
      () => client.messages.send({ ...mail, to: "*" }),
      () => client.messages.send({ ...mail, to: "topic:news" }),
      () => client.messages.send({ ...mail, to: "role:coordinator", replyWithin: "1h" }),
      () => client.memory.set({ key: "k", value: 1 }),
      () => attempt.put("scratch/a.md", "x"),
      () => client.worlds.stop({ reason: "Because." }),
      () => ann.with({ attempt: attempt.id }).claims.create({}),
    ])
      await expectConfined(call());
    const { tools } = await client.tools.list();
    expect(tools.map((tool) => tool.name)).not.toContain("start_run");
  });

  test("cannot steer or cite another run's records, or learn that they exist", async () => {
    const { world, ann, home, attempt, client } = await atWork();
    const { id } = home;
    const byHeader = ann.with({ attempt: attempt.id });
    const fields = { id, dependsOn: ["a"], role: "worker" };
    const steering = operationNames.filter(
      (name) => name.startsWith("tasks.") && isWrite(catalogue[name]) && name !== "tasks.create",
    );
    for (const name of steering) {
      const input = Object.entries(fields).filter(
        ([field]) => field in catalogue[name].input.shape,
      );
      expect(await codeOf(byHeader.call(name, Object.fromEntries(input))), name).toBe("not_found");
    }
    expect(await codeOf(client.tasks.create({ title: "Below", parent: id }))).toBe("not_found");
    expect(await codeOf(client.rooms.create({ purpose: "Talk", members: ["ann"], task: id }))).toBe(
      "not_found",
    );
    const mail = { to: "ann", type: "progress", content: "Look.", task: id };
    expect(await codeOf(client.messages.send(mail))).toBe("not_found");

    const hidden = [
      `task://${id}`,
      "event://1",
      (await world.admin.artifacts.put({ path: "shared/a.md", body: "x" })).ref,
      (await world.admin.state.set({ key: "k", value: 1 })).ref,
      (await world.admin.findings.create({ statement: "Ours" })).ref,
    ];
    for (const ref of hidden)
      expect(await codeOf(client.findings.create({ statement: "So", evidence: [ref] })), ref).toBe(
        "unacceptable",
      );
  });

  test("is not told which task holds the paths that its own waits for", async () => {
    const { world, ann, run, client } = await atWork(planOf({ a: {}, b: { paths: ["src/"] } }));
    const ours = await world.admin.runs.create(planOf({ takeover: { paths: ["src/"] } }));
    await claim(ann, { task: ours.tasks.takeover });
    const { summary } = await client.tasks.why({ id: run.tasks.b });
    expect(summary).toContain("overlaps what another task has reserved");
  });
});

describe("briefs and searches", () => {
  async function withKnowledge() {
    const set = await atWork(planOf({ a: { title: "Quote the tariff" } }));
    const { admin } = set.world;
    await admin.state.set({ key: "margin", value: "The tariff hides a margin" });
    await admin.state.set({ key: "list", value: "The tariff is public", scope: "shareable" });
    await set.client.state.set({ key: "ask", value: "The tariff was asked for" });
    await admin.messages.send({
      to: "ann",
      type: "progress",
      content: "Mind the margin",
      urgent: true,
    });
    return set;
  }
  const expectConfinedText = (text) => {
    expect(text).toContain("is public");
    expect(text).toContain("was asked for");
    expect(text).not.toContain("margin");
  };

  test("give the run's own and the shareable, by any token, tool or asker", async () => {
    const { world, ann, run, client } = await withKnowledge();
    for (const reader of [client, ann]) {
      expectConfinedText((await reader.brief.get()).text);
      expectConfinedText(await found(reader, "tariff"));
      expectConfinedText((await reader.tools.call({ name: "get_brief" })).text);
      const search = { name: "search", arguments: { query: "tariff" } };
      expectConfinedText((await reader.tools.call(search)).text);
    }
    expectConfinedText((await world.admin.brief.get({ task: run.tasks.a })).text);
    const bob = await world.agent("bob");
    const { text } = await bob.brief.get({ task: run.tasks.a });
    expect(text).toContain("is public");
    expect(text).not.toContain("margin");
  });

  test("are the member's again once its attempt has ended", async () => {
    const { ann, attempt } = await withKnowledge();
    await attempt.submit();
    expect(await found(ann, "tariff")).toContain("margin");
    expect((await ann.brief.get({ query: "tariff" })).text).toContain("is public");
  });

  test("give only the shareable to a member that holds two partners' tasks", async () => {
    const { world, ann } = await withKnowledge();
    const other = await partnerRun(world, "zeta", planOf({ a: {} }));
    await claim(ann, { task: other.tasks.a });
    expect(await found(ann, "tariff")).toBe("list: The tariff is public");
    expect((await ann.tools.call({ name: "claim_task" })).text).not.toContain("margin");
  });
});

describe("a partner's run", () => {
  test("finishes with dependants, a review and a retry, which is confined as it was", async () => {
    const plan = planOf({ a: { contract: { review: true } }, b: ["a"] });
    const { world, ann, home, run, attempt, client } = await atWork(plan);
    await attempt.put("shared/a.md", "First part.");
    await client.state.set({ key: "k", value: "kept" });
    await attempt.submit();

    const review = await claim(await world.agent("vera", "verifier"), { kinds: ["review"] });
    expect(await review.client.artifacts.text("shared/a.md")).toBe("First part.");
    expect(await codeOf(review.client.tasks.get({ id: home.id }))).toBe("not_found");
    await review.submit({ verdict: "approve" });
    await (await claim(ann, { task: run.tasks.b })).fail({ retry: false });

    const retry = await world.admin.tasks.retry({ id: run.id });
    const stored = await world.query("SELECT partner, hops FROM runs WHERE id = ?", retry.id);
    expect(stored).toEqual([{ partner: world.partners.acme.id, hops: 2 }]);
    const again = await claim(ann);
    expect(await codeOf(again.client.tasks.get({ id: home.id }))).toBe("not_found");
    expect((await again.client.state.get({ key: "k" })).value).toBe("kept");
    expect((await again.client.brief.get()).text).toContain("artifact://shared/a.md@1");
    expect(await found(again.client, "first part")).toContain("First part.");
    await again.put("shared/a.md", "Both parts.");
    await again.submit();
    expect((await world.admin.runs.get({ id: retry.id })).state).toBe("completed");
  });

  test("keeps a dispute's task confined, though that is a run of its own", async () => {
    const world = await newWorld({ disputes: { steps: ["person"] } });
    const [ann, pat] = [
      await world.agent("ann"),
      await world.agent("pat", "worker", { kind: "person" }),
    ];
    const secret = await world.admin.findings.create({ statement: "Ours" });
    await partnerRun(world, "acme", planOf({ a: {} }));
    const { client } = await claim(ann);
    for (const answer of ["yes", "no"])
      await client.findings.create({ statement: `Paid: ${answer}`, subject: "Paid?", answer });
    const judge = await claim(pat, { kinds: ["arbitration"] });
    expect((await judge.client.brief.get()).text).toContain("Paid: no");
    expect(await codeOf(judge.client.findings.get({ id: secret.id }))).toBe("not_found");
  });

  test("keeps what its room decides, whoever speaks", async () => {
    const { ann, run, client } = await atWork();
    const { id } = await client.rooms.create({ purpose: "Decide", members: ["ann"] });
    const propose = { decision: "Go.", findings: [{ statement: "It is safe" }] };
    await ann.rooms.say({ id, content: "So.", propose });
    expect((await client.findings.list()).items).toMatchObject([{ scope: `run:${run.id}` }]);
  });

  test("has a sub-agent that is confined by its own token and in its attempt", async () => {
    const { home, attempt, client } = await atWork();
    const { agent } = await client.attempts.spawn({
      id: attempt.id,
      task: { key: "s", title: "Help" },
    });
    const helper = clientFor(agent.token);
    await expectConfined(helper.artifacts.put({ path: "shared/a.md", body: "x" }));
    const helping = await claim(helper);
    for (const one of [helper, helping.client])
      expect(await codeOf(one.tasks.get({ id: home.id }))).toBe("not_found");
    expect((await helping.submit()).state).toBe("completed");
  });
});

describe("the scope shareable", () => {
  test("is one step wider than world, and is not for mail", async () => {
    const { world, client } = await atWork();
    const bob = await world.agent("bob");
    const { id } = await bob.findings.create({ statement: "We ship on Mondays" });
    expect(await codeOf(client.findings.get({ id }))).toBe("not_found");
    await bob.findings.publish({ id, scope: "shareable" });
    expect(await found(client, "Mondays")).toContain("We ship");
    expect(await codeOf(bob.findings.publish({ id, scope: "world" }))).toBe("unacceptable");
    const mail = { to: "ann", type: "progress", content: "Hello.", scope: "shareable" };
    expect(await codeOf(bob.messages.send(mail))).toBe("unacceptable");
  });

  test("is disputed as world is, and the objection is not shareable", async () => {
    const { world, client } = await atWork();
    const bob = await world.agent("bob");
    const paid = { statement: "Paid", subject: "Paid?", answer: true, scope: "shareable" };
    await bob.findings.create(paid);
    const denial = await bob.findings.create({
      ...paid,
      statement: "Owed",
      answer: false,
      scope: "world",
    });
    expect(denial.status).toBe("disputed");
    const { id } = await bob.findings.create({ statement: "Cheap", scope: "shareable" });
    await bob.disputes.create({ finding: id, reason: "Only for our friends" });
    const { items } = await client.findings.list();
    expect(items.map((one) => one.statement)).toEqual(["Paid", "Cheap"]);
    expect((await client.disputes.list()).items).toEqual([]);
  });
});
