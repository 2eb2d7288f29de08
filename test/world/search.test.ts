import { expect, test } from "vitest";
import { everyItem } from "../../src/client/index.ts";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, newWorld, planOf, range } from "../harness.ts";

const found = async (client, query, more) =>
  (await client.records.search({ query, ...more })).items;
const refsFor = async (...asked) => (await found(...asked)).map((hit) => hit.ref);

test("a search finds tasks, results, findings, state, mail and the lines of text artifacts", async () => {
  const world = await newWorld();
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  const asked = await world.admin.tasks.create({ title: "Tune the walrus cache" });
  const done = await world.admin.tasks.create({ title: "Other" });
  await (await claim(ann, { task: done.id })).submit({ output: { note: "the walrus is tuned" } });
  const finding = await ann.findings.create({ statement: "Walruses evict too early." });
  const entry = await ann.state.set({ key: "cache", value: { name: "walrus" } });
  const mail = await ann.messages.send({
    to: "bob",
    type: "progress",
    content: "About the walrus",
  });
  const lines = range(400).map((n) =>
    n === 300 ? "const walrusLimit = 3;" : `filler line number ${n}`,
  );
  await ann.artifacts.put({ path: "shared/a.ts", body: lines.join("\n") });

  const hits = await found(bob, "walrus");
  const passage = hits.find((hit) => hit.type === "artifact");
  expect(hits.map((hit) => hit.ref).sort()).toEqual(
    [
      `task://${asked.id}`,
      `task://${done.id}`,
      finding.ref,
      entry.ref,
      mail.ref,
      passage.ref,
    ].sort(),
  );
  const [, first, last] = /^artifact:\/\/shared\/a\.ts@1#L(\d+)-L(\d+)$/.exec(passage.ref);
  expect(lines.slice(first - 1, Number(last))).toContain("const walrusLimit = 3;");
  expect(passage.snippet).toContain("walrusLimit");
  await bob.findings.create({ statement: "A hit can be cited.", evidence: [passage.ref] });
  expect(hits.find((hit) => hit.ref === finding.ref)).toMatchObject({
    status: "proposed",
    by: { name: "ann" },
  });
  expect(await refsFor(bob, "walrus", { types: ["state"] })).toEqual([entry.ref]);
});

test("Chinese words are found, two-character ones too", async () => {
  const { admin } = await newWorld();
  const cache = await admin.findings.create({ statement: "订单服务的缓存在发布之后没有失效。" });
  const lock = await admin.findings.create({ statement: "数据库连接池在高峰期耗尽。" });
  expect(await refsFor(admin, "缓存")).toEqual([cache.ref]);
  expect(await refsFor(admin, "连接池")).toEqual([lock.ref]);
  expect(await refsFor(admin, "存在发")).toEqual([cache.ref]);
});

test.each([
  '"',
  "a AND",
  "NEAR(a b)",
  "terms:x",
  "x*",
  "-x",
  "(",
  "^x",
  "'; DROP TABLE documents; --",
  "#trusted",
  "\u0000",
])("the query %j is words, and not syntax", async (query) => {
  const { admin } = await newWorld();
  await admin.state.set({ key: "xylophone", value: "unrelated" });
  const { ref } = await admin.findings.create({ statement: `quokka ${query}` });
  expect(await refsFor(admin, `quokka ${query}`)).toEqual([ref]);
  expect(await refsFor(admin, query, { types: ["state"] })).toEqual([]);
});

test("records with some of the words are given, and marked, only if none has them all", async () => {
  const { admin } = await newWorld();
  const both = await admin.findings.create({ statement: "The heron eats carp." });
  await admin.findings.create({ statement: "The heron sleeps." });
  expect(await found(admin, "heron carp")).toMatchObject([{ ref: both.ref, partial: false }]);
  expect(await found(admin, "heron zebra")).toMatchObject([{ partial: true }, { partial: true }]);
});

test("only the current version of an entry or artifact is found", async () => {
  const { admin } = await newWorld();
  await admin.state.set({ key: "k", value: "badger" });
  await admin.artifacts.put({ path: "shared/a.md", body: "badger" });
  expect(await found(admin, "badger")).toHaveLength(2);
  await admin.state.set({ key: "k", value: "otter", expectedVersion: 1 });
  await admin.artifacts.put({ path: "shared/a.md", body: "otter" });
  expect(await found(admin, "badger")).toEqual([]);
  await admin.state.delete({ key: "k", expectedVersion: 2 });
  expect(await refsFor(admin, "otter")).toEqual(["artifact://shared/a.md@2#L1"]);
});

test("what a reader may not see neither shows nor crowds out what it may (G10)", async () => {
  const world = await newWorld({
    roles: { worker: {}, other: {}, narrow: { operations: ["records.search", "state.get"] } },
  });
  const [ann, bob, narrow] = [
    await world.agent("ann"),
    await world.agent("bob", "other"),
    await world.agent("n", "narrow"),
  ];
  const open = await ann.findings.create({ statement: "An old ibis" });
  const entries = range(limits.searchResults).map((n) => ({
    key: `ibis/${n}`,
    value: "ibis",
    scope: "role",
  }));
  await ann.state.commit({ entries });
  expect(await refsFor(bob, "ibis")).toEqual([open.ref]);
  expect(await found(narrow, "ibis")).toEqual([]);
  const all = await Array.fromAsync(everyItem(ann.records.search, { query: "ibis", limit: 30 }));
  expect(new Set(all.map((hit) => hit.ref)).size).toBe(limits.searchResults);
});

test("a hypothesis with a long text is found whole once it is published", async () => {
  const world = await newWorld();
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  await world.admin.tasks.create({ title: "Guess" });
  const { client } = await claim(ann);
  const guess = await client.findings.create({
    kind: "hypothesis",
    statement: `${"word ".repeat(1000)}narwhal`,
  });
  expect(await found(bob, "narwhal")).toEqual([]);
  await client.findings.publish({ id: guess.id });
  expect(await refsFor(bob, "narwhal")).toEqual([`${guess.fullText}#L1`]);
});

test("the index follows a burst by itself, and leaves no alarm (G12)", async () => {
  const world = await newWorld();
  const run = await world.admin.runs.create(
    planOf(Object.fromEntries(range(600).map((n) => [`t${n}`, []]))),
  );
  await world.admin.tasks.cancel({ id: run.id });
  await world.pass("1s");
  const [{ behind }] = await world.query(
    "SELECT max(seq) - (SELECT indexed FROM world) AS behind FROM events",
  );
  expect(behind).toBeLessThan(1000);
  expect(await alarmOf(world.stub)).toBeNull();
});

test("a query is refused when empty or past its limit", async () => {
  const { admin } = await newWorld();
  expect(await found(admin, "x".repeat(limits.queryChars))).toEqual([]);
  expect(await codeOf(found(admin, "x".repeat(limits.queryChars + 1)))).toBe("too_large");
  expect(await codeOf(found(admin, ""))).toBe("invalid_input");
});

test("a snippet and a label keep a record's fields apart", async () => {
  const { admin } = await newWorld();
  const statement = "The port is 80";
  const finding = await admin.findings.create({ statement, subject: "port", answer: 80 });
  const entry = await admin.state.set({ key: "host", value: "db" });
  const task = await admin.tasks.create({ title: "Feed the yak", description: "Use hay" });
  for (const [ref, query, snippet, label = snippet] of [
    [finding.ref, "port", "The port is 80 · port: 80"],
    [entry.ref, "host", "host: db"],
    [task.id, "yak", "Feed the yak · Use hay", "Feed the yak"],
  ]) {
    expect(await found(admin, query)).toMatchObject([{ snippet }]);
    expect((await admin.records.provenance({ ref })).records).toMatchObject([{ label }]);
  }
});
