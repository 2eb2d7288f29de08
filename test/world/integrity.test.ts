import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { claim, codeOf, finish, newWorld, planOf, range, refusal } from "../harness.ts";
import { verifyAll } from "../integrity.ts";
import { age, crew, finishedRun, objectsOf, prefixOf } from "./keeping/history.ts";

/** A world with one of most things, some of them unfinished. */
async function busyWorld() {
  const world = await newWorld();
  const { admin } = world;
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob", "verifier")];
  const tasks = {
    done: { budget: { tokens: 100 }, contract: { review: {} } },
    held: { budget: { tokens: 200 } },
    judged: { contract: { review: {} } },
    ready: ["done"],
    last: ["held"],
  };
  const run = await admin.runs.create(planOf(tasks, { budget: { tokens: 1000 } }));
  await finish(ann, { task: run.tasks.done }, { usage: { tokens: 40 } });
  await finish(bob, { kinds: ["review"] }, { verdict: "approve" });
  await finish(ann, { task: run.tasks.judged });
  const held = await claim(ann, { task: run.tasks.held });
  await held.heartbeat({ usage: { tokens: 50 } });
  await ann.artifacts.put({ path: "shared/a.md", body: "One." });
  await ann.state.set({ key: "colour", value: "teal", expectedVersion: 0 });
  const finding = await ann.findings.create({ statement: "It is teal. ".repeat(1000) });
  await ann.messages.send({ to: "bob", type: "progress", content: "Look." });
  const room = await admin.rooms.create({ purpose: "Agree", members: ["ann", "bob"] });
  const schedule = await admin.schedules.create({
    name: "s",
    every: "1h",
    plan: planOf({ a: {} }),
  });
  await world.settle();
  const names = { ...run.tasks, run: run.id, ann: ann.id, bob: bob.id, world: world.id };
  return { world, ids: { ...names, finding: finding.id, room: room.id, schedule: schedule.id } };
}

const change = (set, key) => `UPDATE tasks SET ${set} WHERE key = '${key}'`;
const of = (key) => `(SELECT id FROM tasks WHERE key = '${key}')`;
const [ENTRY, FILE] = ["state://colour", "artifact://shared/a.md"];

/** The damage, and the check, subject and words of a fault that must be reported. */
// biome-ignore format: a table
const DAMAGE = [
  ["DELETE FROM events WHERE seq = 2", "log", "event:2", "skips to 3"],
  ["UPDATE events SET cause = '' WHERE seq = 1", "log", "world", "lacks its actor"],
  [change("stop_reason = 'deadline'", "done"), "log", "done", "task.completed"],
  [change("state = 'blocked'", "ready"), "log", "ready", "blocked tasks, the tables have 1 more"],
  [`UPDATE events SET type = 'task.sent' WHERE type = 'task.claimed' AND subject = ${of("held")}`, "log", "held", "Of attempts"],
  ["UPDATE events SET data = '{x' WHERE type = 'task.claimed'", "log", undefined, "Its data is damaged"],
  ["UPDATE attempts SET usage = '{x'", "records", "run", "It is damaged"],
  [change("policy = '{x'", "last"), "records", "last", "It is damaged"],
  ["DELETE FROM entries", "records", `${ENTRY}@1`, "of no entry"],
  ["DELETE FROM budgets", "budgets", "held", "no account"],
  ["DELETE FROM timers WHERE kind = 'schedule'", "hanging", "schedule", "no timer will make it"],
  ["DELETE FROM messages", "log", undefined, "message.sent"],
  ["UPDATE entry_versions SET seq = 1", "log", `${ENTRY}@1`, "No event wrote it"],
  ["UPDATE findings SET seq = 1", "log", "finding", "No event proposed it"],
  ["UPDATE artifact_versions SET published = 0", "log", "shared/a.md", "artifact.published"],
  [change("parent = 't_gone'", "last"), "records", "last", "parent is missing"],
  [change("open_dependencies = 2", "last"), "records", "last", "open dependencies"],
  ["UPDATE edges SET open = 0", "records", "last", "for ended"],
  [`UPDATE edges SET dependency = ${of("held")}`, "records", "ready", "G4"],
  [change("children = 1", "ready"), "records", "ready", "counts of children"],
  [change("attempts = 3", "held"), "records", "held", "count of attempts"],
  [`UPDATE attempts SET ended_at = NULL, outcome = NULL WHERE task = ${of("done")}`, "records", "done", "live attempts"],
  [`UPDATE attempts SET task = ${of("done")}, number = 2 WHERE task = ${of("judged")}`, "records", "done", "More than one"],
  [change("result = NULL", "done"), "records", "done", "no result"],
  [`UPDATE attempts SET member = (SELECT id FROM members WHERE name = 'bob'), started_at = 0 WHERE task = ${of("done")}`, "records", undefined, "judged by a member"],
  [`INSERT INTO reservations VALUES ('', '/src/', ${of("done")})`, "records", "done", "holds paths"],
  [`UPDATE attempts SET task = 't_gone', id = 'a_gone' WHERE task = ${of("held")}`, "records", "held", "It is damaged"],
  [`UPDATE runs SET counts = json_set(counts, '$.failed', 1)`, "records", "run", "counts by state"],
  ["UPDATE runs SET task_count = 9", "records", "run", "count of tasks"],
  ["UPDATE world SET member_count = 9", "records", "world", "count of members"],
  ["DELETE FROM inboxes", "records", "bob", "unread mail"],
  ["UPDATE members SET state = 'revoked'", "records", "ann", "still holds an attempt"],
  ["UPDATE entries SET current = 2", "records", ENTRY, "not its latest"],
  ["UPDATE artifacts SET latest = 2", "records", FILE, "not all there"],
  ["UPDATE artifacts SET current = 2", "records", FILE, "current version is missing"],
  ["DELETE FROM artifacts", "records", `${FILE}@1`, "of no artifact"],
  [`UPDATE runs SET usage = '{"tokens": 91}'`, "budgets", "run", "not the sum"],
  ["UPDATE budgets SET spent = 0 WHERE total = 1000", "budgets", "run", "attempts used 90"],
  ["UPDATE budgets SET carved = 0", "budgets", "run", "the tasks below hold 150"],
  ["UPDATE budgets SET total = 2000 WHERE total = 100", "budgets", "done", "G9"],
  ["UPDATE artifact_versions SET upload = 'u_gone' WHERE upload NOT NULL", "bytes", `${FILE}@1`, "R2 has nothing"],
  ["UPDATE artifact_versions SET size = 5", "bytes", `${FILE}@1`, "has 4 bytes"],
  ["DELETE FROM passages WHERE number = 2", "bytes", undefined, "Its text"],
  ["UPDATE tasks SET deadline = NULL", "hanging", "run", "no deadline"],
  [change("due_at = NULL", "held"), "hanging", "held", "its lease"],
  [change("due_at = due_at + 1", "ready"), "hanging", "ready", "its unclaimed"],
  [change("state = 'waiting'", "ready"), "hanging", "ready", "will move it on"],
  [change("open_children = 0", "judged"), "hanging", "judged", "no gate is open"],
  ["UPDATE edges SET open = 1", "hanging", "ready", "A dependency has ended"],
  [change("stop_state = 'failed'", "last"), "hanging", "last", "nothing in flight"],
  [change("stop_state = 'failed'", "judged"), "hanging", "judged", "on to its children"],
  [change("held = 'pause:' || id", "ready"), "hanging", "ready", "held back"],
  [change("held = 'series:' || run", "ready"), "hanging", "ready", "held back"],
  ["UPDATE members SET alarm_at = 1", "hanging", "ann", "Its alarm"],
  ["DELETE FROM timers WHERE kind = 'room'", "hanging", "room", "no timer will close it"],
  ["UPDATE timers SET failures = 3", "hanging", undefined, "keeps failing"],
  [`INSERT INTO outbox (destination, cause, message) VALUES ('there', '', '{"type": "erase"}')`, "hanging", "there", "given up on"],
];

test("a sound world has no fault, and is not changed by the check", async () => {
  const { world } = await busyWorld();
  const before = await world.dump();
  expect(await verifyAll(world.admin, { checksums: true })).toMatchObject({
    faults: [],
    events: before.events.length,
    files: 1,
    pages: 1,
  });
  expect(await world.dump()).toEqual(before);
});

describe("damage is found and named", () => {
  test.for(DAMAGE)("%s", async ([damage, check, subject, words]) => {
    const { world, ids } = await busyWorld();
    await world.query(damage);
    expect((await verifyAll(world.admin)).faults).toContainEqual({
      check,
      subject: ids[subject] ?? subject ?? expect.any(String),
      detail: expect.stringContaining(words),
    });
  });
});

test("bytes that have changed and kept their size are found by their checksum", async () => {
  const { world } = await busyWorld();
  const [name] = Object.keys(await objectsOf(world));
  await env.ARTIFACTS.put(prefixOf(world) + name, "Two.");
  expect((await verifyAll(world.admin)).faults).toEqual([]);
  expect((await verifyAll(world.admin, { checksums: true })).faults).toMatchObject([
    { check: "bytes", subject: `${FILE}@1` },
  ]);
});

test("several tasks that differ from the log are not taken for a sound one between them", async () => {
  const world = await newWorld();
  const plan = planOf({ a: {}, b: ["a"], c: {}, d: {}, e: {} });
  await world.admin.runs.create(plan);
  // The seqs of a and e, less that of b, add up to that of d.
  await world.query(`UPDATE events SET data = json_set(data, '$.state',
    iif(data ->> 'key' = 'b', 'ready', 'waiting')) WHERE data ->> 'key' IN ('a', 'b', 'e')`);
  expect((await verifyAll(world.admin)).faults).toMatchObject([
    { check: "log", subject: world.id },
    { check: "log", subject: world.id },
  ]);
});

test("work that goes on between the pages is no fault, and does not hide one", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  const count = limits.verifiedRows * 6;
  const plan = planOf(Object.fromEntries(range(count).map((at) => [`t${at}`, {}])));
  const { tasks } = await world.admin.runs.create(plan);
  let [first, last] = [0, count - 1];
  const work = async () => {
    await finish(ann, { task: tasks[`t${first++}`] });
    await claim(ann, { task: tasks[`t${last--}`], lease: "1h" });
    await world.admin.tasks.create({ title: "One more" });
  };
  const { faults, pages } = await verifyAll(world.admin, {}, work);
  expect(faults).toEqual([]);
  expect(pages).toBeGreaterThan(30);

  const query = "UPDATE events SET data = json_set(data, '$.state', 'waiting') WHERE subject = ?";
  await world.query(query, tasks.t500);
  expect((await verifyAll(world.admin, {}, work)).faults).toMatchObject([
    { check: "log", subject: tasks.t500 },
    { check: "log", subject: tasks.t500 },
  ]);
}, 240_000);

test("history that has moved to R2 is checked there, and each lost bundle is named", async () => {
  const world = await newWorld({ retention: { after: "1d" } });
  const agents = { ann: await world.agent("ann"), bob: await world.agent("bob", "verifier") };
  await agents.ann.state.set({ key: "depth", value: 3, expectedVersion: 0 });
  await finishedRun(world, agents, "truffles");
  const { length } = await world.events();
  await age(world, "3d");
  const names = Object.keys(await objectsOf(world));
  expect(await verifyAll(world.admin)).toMatchObject({
    faults: [],
    events: length,
    files: names.length,
  });

  await env.ARTIFACTS.delete(names.map((name) => prefixOf(world) + name));
  const { faults } = await verifyAll(world.admin);
  expect(faults).toHaveLength(names.length);
  expect(faults.at(-1).detail).toContain("The log cannot be checked");
});

test("a bundle that is there but cut short is named", async () => {
  const world = await newWorld({ retention: { after: "1d" } });
  await finishedRun(world, await crew(world), "truffles");
  await age(world, "3d");
  const bundles = Object.entries(await objectsOf(world)).filter(([name]) => name.startsWith("b"));
  for (const [name, json] of bundles)
    await env.ARTIFACTS.put(prefixOf(world) + name, json.slice(0, -1));

  const detail = expect.stringContaining("The log cannot be checked");
  expect((await verifyAll(world.admin)).faults).toMatchObject([{ check: "bytes", detail }]);
  expect(bundles.length).toBeGreaterThan(1);
  expect((await verifyAll(world.admin, { checksums: true })).faults).toHaveLength(bundles.length);
});

test("a cursor that is not this check's, in this world, is refused", async () => {
  const [{ admin }, other] = [await newWorld(), await newWorld()];
  const { cursor: own } = await admin.worlds.verify();
  const forged = btoa(atob(own).replace('"table":null,"after":null', '"table":"tasks","after":[]'));
  const cursors = [(await other.admin.worlds.verify()).cursor, (await admin.tasks.list()).cursor];
  for (const cursor of [...cursors, forged, "x"])
    expect(await codeOf(admin.worlds.verify({ cursor }))).toBe("invalid_cursor");
});

test("it waits for an erasure, whose half-done work would look like damage", async () => {
  const world = await newWorld();
  await world.query("INSERT INTO erasures VALUES (1, 'er_1', '', 0, NULL, NULL, '{}')");
  await world.query("INSERT INTO erasure_jobs (erasure, secret) VALUES (1, '')");
  expect((await refusal(world.admin.worlds.verify())).detail).toContain("er_1 is rewriting");
});
