import { evictDurableObject, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { afterEach, expect, test, vi } from "vitest";
import { limits } from "../../../src/protocol/limits.ts";
import {
  alarmOf,
  claim,
  codeOf,
  newWorld,
  queryIn,
  range,
  refusal,
  ringDue,
} from "../../harness.ts";
import { age, crew, finishedRun, objectsOf } from "./history.ts";

const SECRET = "Qz7vK9w2Xj4pLm8R";
const COVER = "erased1-xxxxxxxx";
/** The index keeps a term without the start that it shares with the one before. */
const TRACE = /K9w2Xj/i;

afterEach(() => vi.restoreAllMocks());

/** The tables of an object in which any value of any row has the trace. */
async function tablesWith(stub, trace) {
  const textOf = (value) =>
    value instanceof ArrayBuffer ? new TextDecoder("latin1").decode(value) : value;
  return runInDurableObject(stub, (_, { storage: { sql } }) =>
    sql
      .exec("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'")
      .toArray()
      .map(({ name }) => name)
      .filter((name) =>
        [...sql.exec(`SELECT * FROM ${name}`).raw()]
          .flat()
          .some((value) => trace.test(textOf(value))),
      ),
  );
}

/** Scans every row of every object, and every object in R2. */
async function placesWith(world, trace = TRACE) {
  const idsIn = async (table) => (await world.query(`SELECT id FROM ${table}`)).map(({ id }) => id);
  const stubs = [
    ["world", world.stub],
    ["tenant", world.tenant.stub],
    ...(await idsIn("members")).map((id) => ["agent", world.agentStub(id)]),
    ...(await idsIn("rooms")).map((id) => ["room", env.ROOMS.getByName(`${world.id}/${id}`)]),
  ];
  const places = [];
  for (const [kind, stub] of stubs)
    places.push(...(await tablesWith(stub, trace)).map((table) => `${kind}.${table}`));
  for (const [name, text] of Object.entries(await objectsOf(world)))
    if (trace.test(text)) places.push(name.startsWith("b_") ? "r2.bundle" : "r2.file");
  return [...new Set(places)];
}

async function ended(world, { id }) {
  const now = () => ringDue(world.stub).then(() => world.admin.erasures.get({ id }));
  await expect.poll(async () => (await now()).state, { timeout: 15_000 }).not.toBe("running");
  await runInDurableObject(world.stub, ({ keeper }) => keeper.running);
  return now();
}

const erase = async (world, secret) => ended(world, await world.admin.erasures.create({ secret }));

const bytesOf = async (client, input) =>
  new Uint8Array(await (await client.artifacts.get(input)).arrayBuffer());

async function plantEverywhere() {
  const world = await newWorld({ retention: { after: "30d" } });
  const { admin } = world;
  const agents = await crew(world);
  const { ann, bob } = agents;
  await admin.state.set({ key: `old/${SECRET}`, value: 1 });
  const old = await finishedRun(world, agents, SECRET);
  await age(world, "31d");
  await finishedRun(world, agents, SECRET, { key: `Run-${SECRET}` });

  vi.spyOn(globalThis, "fetch").mockImplementation(async () => new Response(null, { status: 500 }));
  await admin.webhooks.put({
    name: "down",
    url: "https://hooks.example.com/",
    events: ["run.started"],
  });
  await admin.worlds.update({ goal: `Guard ${SECRET}` });
  await admin.plans.put({ name: "p", tasks: [{ key: "a", title: SECRET }] });
  await admin.tasks.create({ title: `Use ${SECRET}`, metadata: { [SECRET]: SECRET } });
  const live = await claim(ann);
  await live.heartbeat({ progress: SECRET });
  await live.client.effects.begin({ id: live.id, key: SECRET });
  // The first is cut within the secret for its excerpt, and the second for its passages.
  const content = `${"a".repeat(988)}${SECRET}${"b".repeat(2990)}${SECRET} end`;
  const message = await ann.messages.send({ to: "bob", type: "progress", content });

  const binary = new Uint8Array(300_000).map((_, at) => at % 251);
  for (const at of [0, 4090, 65_530, 299_984]) binary.set(new TextEncoder().encode(SECRET), at);
  await admin.artifacts.put({ path: "shared/a.bin", body: binary });
  for (const body of [`one\n${SECRET}\n`, `two${SECRET}two`, "clean"])
    await admin.artifacts.put({ path: "shared/a.txt", body });
  await admin.artifacts.put({ path: `shared/${SECRET}.txt`, body: "named" });

  await ann.memory.set({ key: "k", value: { token: SECRET } });
  await ann.trajectory.append({ steps: [{ type: "note", content: SECRET }] });
  await ann.checkpoints.create({ summary: SECRET });
  await ann.artifacts.put({ path: "scratch/env", body: `TOKEN=${SECRET}` });
  const room = await admin.rooms.create({
    purpose: "Talk",
    members: ["ann", "bob"],
    keepTranscript: true,
  });
  await bob.rooms.say({ id: room.id, content: `It is ${SECRET}` });
  await bob.rooms.messages({ id: room.id });
  await admin.records.search({ query: "so that the index is not behind" });
  await world.query(
    "CREATE TABLE added (a INTEGER, b TEXT, c TEXT, PRIMARY KEY (b, a)) STRICT, WITHOUT ROWID",
  );
  await world.query("INSERT INTO added VALUES (1, ?1, ?1)", SECRET);
  await world.settle();
  return { world, ann, bob, old, live, message, room, binary };
}

test("a secret is erased from every row of every object and from all of R2, and the world goes on", async () => {
  const { world, ann, bob, old, live, message, room, binary } = await plantEverywhere();
  const { admin } = world;
  const inWorld = `world events tasks runs attempts idempotency briefs outbox log_lines submissions findings entries
    entry_versions messages passages artifacts documents postings_data plans effects room_lines added`;
  const inAgent = "memory steps checkpoints idempotency";
  expect(await placesWith(world)).toEqual(
    expect.arrayContaining([
      ...inWorld.split(/\s+/).map((table) => `world.${table}`),
      ...inAgent.split(" ").map((table) => `agent.${table}`),
      ...["room.entries", "r2.bundle", "r2.file"],
    ]),
  );
  const oldSum = bytesToHex(sha256(binary));

  const erasure = await erase(world, SECRET);
  expect(erasure).toMatchObject({ state: "done", mark: "erased1", progress: null, problem: null });
  expect(erasure.places).toMatchObject({ files: 6, bundles: 3, rooms: 1 });
  expect(await placesWith(world)).toEqual([]);
  expect(await placesWith(world, new RegExp(oldSum))).toEqual([]);
  expect(await world.query("SELECT * FROM erasure_jobs")).toEqual([]);
  expect((await admin.erasures.list()).items).toEqual([erasure]);
  const [started, done] = await world.events({ types: ["erasure.*"] });
  expect([started.actor, done.data.state]).toEqual([erasure.createdBy, "done"]);

  expect((await admin.records.search({ query: SECRET })).items).toEqual([]);
  expect((await admin.records.search({ query: COVER, types: ["finding"] })).items).toHaveLength(2);
  expect((await world.task(old.dig.task.id)).input).toEqual({ words: COVER });
  expect((await admin.state.get({ key: `old/${COVER}` })).value).toBe(1);
  expect(await admin.artifacts.text(`shared/${COVER}.txt`)).toBe("named");
  expect((await bob.rooms.messages({ id: room.id })).items[0].content).toBe(`It is ${COVER}`);
  expect((await ann.memory.get({ key: "k" })).value).toEqual({ token: COVER });

  const { fullText } = await bob.messages.get({ id: message.id });
  const paths = ["shared/a.bin", "shared/a.txt", fullText.slice("artifact://".length, -2)];
  for (const [client, path] of [...paths.map((one) => [admin, one]), [ann, "scratch/env"]]) {
    for (const { version, size, sha256: sum } of (await client.artifacts.versions({ path }))
      .items) {
      const bytes = await bytesOf(client, { path, version });
      expect([bytes.length, bytesToHex(sha256(bytes))]).toEqual([size, sum]);
      expect(new TextDecoder().decode(bytes)).not.toMatch(TRACE);
    }
  }
  const masked = await bytesOf(admin, { path: "shared/a.bin" });
  expect(masked.filter((byte, at) => byte !== binary[at])).toHaveLength(4 * SECRET.length);
  await live.client.effects.confirm({ id: live.id, key: COVER });
  await live.submit();
  expect(await world.stateOf(live.task.id)).toBe("completed");
});

test("a secret is found as JSON and URLs spell it, and JSON stays JSON", async () => {
  const world = await newWorld({ sharing: { secrets: false } });
  const secret = 'p"7vK9w2\\ü/€\nsecond 7vK9w2 line';
  const nested = JSON.stringify({ inner: JSON.stringify([secret]) });
  const value = {
    secret,
    nested,
    url: `https://a.example/?k=${encodeURIComponent(secret)}`,
    card: 4111111111111111,
  };
  await world.admin.state.set({ key: "k", value });
  await world.admin.artifacts.put({ path: "shared/a.json", body: JSON.stringify(value, null, 2) });
  await Promise.all([secret, "4111111111111111"].map((one) => erase(world, one)));

  expect(await placesWith(world, /7vK9w2|41111111/i)).toEqual([]);
  const kept = (await world.admin.state.get({ key: "k" })).value;
  expect(kept.secret).toMatch(/^erased\d-x+\nerased\d-x+$/);
  expect(JSON.parse(JSON.parse(kept.nested).inner)).toEqual([kept.secret]);
  expect(await alarmOf(world.stub)).toBeNull();
});

test("an erasure works in batches, says how it stands, and goes on after a restart or a failure", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  await ann.memory.set({ key: "k", value: 1 });
  const fill = `CREATE TABLE bulk AS WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4500)
    SELECT iif(i % 100 = 0, '${SECRET}', 'plain') AS text FROM n`;
  for (const stub of [world.stub, world.agentStub(ann.id)]) await queryIn(stub, fill);
  for (const n of range(22)) await world.admin.artifacts.put({ path: `shared/${n}`, body: SECRET });
  vi.spyOn(console, "error").mockImplementation(() => {});
  const put = env.ARTIFACTS.put.bind(env.ARTIFACTS);
  const cutOff = vi.spyOn(env.ARTIFACTS, "put").mockImplementationOnce(async (...args) => {
    await put(...args);
    throw new Error("Cut off.");
  });

  const { id } = await world.admin.erasures.create({ secret: SECRET });
  await runDurableObjectAlarm(world.stub);
  await expect.poll(() => cutOff.mock.calls.length).toBe(1);
  await runInDurableObject(world.stub, ({ keeper }) => keeper.running);
  await evictDurableObject(world.stub);
  expect(await world.admin.erasures.get({ id })).toMatchObject({
    state: "running",
    progress: { pass: 1, stage: "files" },
  });
  expect(JSON.stringify(await world.query("SELECT * FROM erasure_jobs"))).not.toMatch(TRACE);

  const waiting = world.admin.erasures.get({ id, wait: "60s" });
  await world.waiting(1);
  await world.pass("1m");
  await ended(world, { id });
  expect(await waiting).toMatchObject({ state: "done", places: { agents: 45 } });
  expect(await placesWith(world)).toEqual([]);
  expect(await world.query("SELECT DISTINCT sha256 FROM artifact_versions")).toEqual([
    { sha256: bytesToHex(sha256(new TextEncoder().encode(COVER))) },
  ]);
});

test("an erasure fails, with an alert, if the secret keeps coming back or R2 stays down", async () => {
  const world = await newWorld();
  await world.query("CREATE TABLE leak (text TEXT)");
  await world.query(`CREATE TRIGGER again AFTER UPDATE OF pass ON erasure_jobs WHEN new.stage = 'files'
    BEGIN INSERT INTO leak VALUES ('${SECRET}'); END`);
  await world.query("INSERT INTO leak VALUES (?)", SECRET);
  expect(await erase(world, SECRET)).toMatchObject({
    state: "failed",
    problem: expect.stringContaining("keeps writing"),
  });

  vi.spyOn(console, "error").mockImplementation(() => {});
  vi.spyOn(env.ARTIFACTS, "list").mockRejectedValue(new Error("R2 is down."));
  const { id } = await world.admin.erasures.create({ secret: SECRET });
  for (const _ of range(limits.keepingTries + 5)) await world.pass("2h");
  expect((await ended(world, { id })).problem).toContain("kept failing");
  const alerts = await world.events({ types: ["alert.raised"] });
  expect(alerts.map(({ data }) => data.reason)).toEqual(["erasure_failed", "erasure_failed"]);
  expect([await world.query("SELECT * FROM erasure_jobs"), await alarmOf(world.stub)]).toEqual([
    [],
    null,
  ]);
});

test("erasing again finishes what a failed erasure left: the index, and files' checksums", async () => {
  const world = await newWorld();
  const { admin } = world;
  await admin.artifacts.put({ path: "shared/a.txt", body: `Use ${SECRET}` });
  await admin.tasks.create({ title: `Use ${SECRET}` });
  await admin.records.search({ query: "use" });
  // One erasure gives up once it has rewritten the files, and one once it has rewritten the rows.
  for (const stage of ["texts", "agents"]) {
    await world.query(
      `CREATE TRIGGER failing BEFORE UPDATE ON erasure_jobs WHEN new.stage = '${stage}'
       BEGIN SELECT raise(ABORT, 'Down.'); END`,
    );
    const { id } = await admin.erasures.create({ secret: SECRET });
    await ringDue(world.stub);
    await runInDurableObject(world.stub, ({ keeper }) => keeper.running);
    await world.query("UPDATE world SET keeping_tries = ?", limits.keepingTries);
    await world.pass("1h");
    expect((await admin.erasures.get({ id })).state).toBe("failed");
    await world.query("DROP TRIGGER failing");
  }
  expect(await placesWith(world)).toEqual(["world.postings_data"]);

  expect((await erase(world, SECRET)).state).toBe("done");
  const [{ sha256: sum }] = await world.query("SELECT sha256 FROM artifact_versions");
  expect(sum).toBe(bytesToHex(sha256(await bytesOf(admin, { path: "shared/a.txt" }))));
  expect(await placesWith(world)).toEqual([]);
});

test("erasing a part of the world's id leaves it its files", async () => {
  const world = await newWorld();
  await world.admin.artifacts.put({ path: "shared/a.txt", body: "Kept." });
  await erase(world, world.id.slice(1)).catch((error) =>
    expect(error.message).toMatch(/plain words/),
  );
  expect(await world.admin.artifacts.text("shared/a.txt")).toBe("Kept.");
});

test("what could break the world is refused, without being repeated", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  const unfit = [
    "7vK9w2",
    "9".repeat(limits.erasedChars + 1),
    "completed",
    "task.claimed",
    "stopReason",
    "COMPLETED",
    "w_eu_0123456789ab",
  ];
  for (const secret of [
    ...unfit,
    ann.id,
    world.id,
    ann.id.toUpperCase(),
    '","key":"',
    `${SECRET}\n`,
    `${SECRET}\ud800`,
  ]) {
    const problem = await refusal(world.admin.erasures.create({ secret }));
    expect(problem.status).toBeLessThan(429);
    expect(JSON.stringify(problem)).not.toContain(secret.trim().slice(0, 20));
  }
  expect(await codeOf(ann.erasures.create({ secret: SECRET }))).toBe("wrong_caller");
  expect((await world.admin.erasures.list()).items).toEqual([]);
});
