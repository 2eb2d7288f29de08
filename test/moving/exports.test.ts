import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { expect, test, vi } from "vitest";
import { everyItem } from "../../src/client/index.ts";
import { tableNames } from "../../src/kernel/moving/tables.ts";
import { sqlOn } from "../../src/kernel/sql.ts";
import { alarmOf, codeOf, finish, newTenant, newWorld, range, skip } from "../harness.ts";
import { roomStub } from "../room/meeting.ts";
import { breakDown } from "../tenant/billing.ts";
import { age, crew, finishedRun } from "../world/keeping/history.ts";
import { archiveOf, contentsOf, filesUnder, importInto, midRun, tablesIn } from "./archives.ts";

const linesOf = (admin, id, query = {}) =>
  Array.fromAsync(everyItem(admin.exports.read, { id, ...query }));

test("a world is exported mid-run, imported and exported again: the two match, and the run finishes", async () => {
  const { world, admin, ann, run, finding, fix, room } = await midRun();
  const found = await admin.records.search({ query: "cache" });
  const first = await archiveOf(admin);
  const tenant = await newTenant();
  const copy = await importInto(tenant, first);

  const second = JSON.stringify(contentsOf(await archiveOf(copy.admin)))
    .replaceAll(`${tenant.id}/copy`, `${world.tenant.id}/main`)
    .replaceAll(tenant.id, world.tenant.id)
    .replaceAll(copy.id, world.id);
  const [before, after] = [contentsOf(first), JSON.parse(second)];
  const added = after["world.events"].splice(before["world.events"].length);
  expect(added.map(({ type }) => type)).toEqual(["world.imported", "world.exported"]);
  const [{ name, epoch }] = before["world.world"];
  expect(after["world.world"][0].epoch).not.toBe(epoch);
  Object.assign(after["world.world"][0], { name, epoch });
  Object.assign(before[`${ann.id}.agent`][0], { member: ann.id, home: `${world.tenant.id}/main` });
  // Usage is counted afresh, and word of that or of the import may be on its way still.
  for (const contents of [before, after]) {
    for (const { message } of contents["world.outbox"] ?? [])
      expect(message).toMatch(/import.wake|usage.due/);
    for (const table of ["outbox", "meter", "ledger"]) delete contents[`world.${table}`];
  }
  expect(after).toEqual(before);
  expect(Object.keys(before)).toEqual(
    expect.arrayContaining([
      "world.uses",
      "world.inboxes",
      `${room.id}.entries`,
      `${ann.id}.memory`,
    ]),
  );

  const walk = { ref: finding.id, direction: "back" };
  expect(await copy.admin.records.provenance(walk)).toEqual(await admin.records.provenance(walk));
  expect(found.items.length).toBeGreaterThan(2);
  expect((await copy.admin.records.search({ query: "cache" })).items).toEqual(found.items);
  const [newAnn, newBob] = [await copy.as("ann"), await copy.as("bob")];
  expect((await newBob.messages.inbox()).items).toContainEqual(
    expect.objectContaining({ content: "Check it after me." }),
  );
  expect((await newAnn.memory.get({ key: "hunch" })).value).toBe("The cache.");
  expect(await newAnn.artifacts.text("scratch/notes.md")).toBe("Mine alone.");
  await newBob.rooms.say({ id: room.id, content: "Yes." });
  const { items } = await newAnn.rooms.messages({ id: room.id });
  expect(items.map(({ content }) => content)).toEqual(["Shall we?", "Yes."]);

  await newAnn.attempts.submit({
    id: fix.id,
    summary: "Warmed.",
    artifacts: ["shared/patch.diff"],
  });
  await finish(newBob);
  expect((await copy.admin.runs.get({ id: run.id })).state).toBe("completed");
  expect(await copy.admin.artifacts.text("shared/patch.diff")).toBe("warm it\n");
  expect((await admin.runs.get({ id: run.id })).state).not.toBe("completed");
});

test("an archive is of the moment when its export began, whatever the world does afterwards", async () => {
  const { world, admin, ann, bob, fix, room } = await midRun();
  const { id } = await admin.exports.create();
  const untouched = await linesOf(admin, id);

  await evictDurableObject(world.agentStub(ann.id));
  await ann.artifacts.put({ path: "scratch/notes.md", body: "Replaced." });
  await ann.memory.set({ key: "hunch", value: "The disk." });
  await fix.submit();
  await finish(bob);
  await admin.state.set({ key: "plan", value: "Rest.", expectedVersion: 1 });
  await admin.rooms.close({ id: room.id });
  await admin.agents.retire({ agent: "ann" });
  await admin.records.search({ query: "cache" });
  await world.settle();

  const later = contentsOf(await linesOf(admin, id, { limit: 7 }));
  expect(later).toMatchObject(contentsOf(untouched));
  const added = Object.keys(later).filter((key) => !(key in contentsOf(untouched)));
  expect(added).toEqual([expect.stringMatching(/^file\./)]);

  await admin.exports.end({ id });
  await world.passAll("16m");
  for (const stub of [world.stub, world.agentStub(ann.id), roomStub(world, room.id)])
    expect(String(await tablesIn(stub))).not.toContain("snapshot");
  expect(await filesUnder(`${world.tenant.id}/`)).toHaveLength(2);
});

test("words that were on their way to a room arrive in the copy", async () => {
  const { world, admin, ann, room } = await midRun();
  const mend = await breakDown(roomStub(world, room.id), "entries");
  await ann.rooms.say({ id: room.id, content: "Still there?" });
  await expect
    .poll(() => world.query("SELECT 1 FROM outbox WHERE error IS NOT NULL"))
    .toHaveLength(1);
  await mend();
  await world.query("UPDATE outbox SET due_at = ?", Date.now() + 60_000);
  const copy = await importInto(world.tenant, await archiveOf(admin));
  skip("1m");
  const { items } = await copy.admin.rooms.messages({ id: room.id });
  expect(items.map(({ content }) => content)).toEqual(["Shall we?", "Still there?"]);
});

test("a table is read in batches, each row once, while rows on both sides of the cursor change", async () => {
  const world = await newWorld();
  const fill = "INSERT INTO stale SELECT 'r' || value, 's', 1, ?2 FROM json_each(?1)";
  await world.query(fill, JSON.stringify(range(2500)), "x".repeat(600));
  const { id } = await world.admin.exports.create();
  const lines = [];
  for await (const line of everyItem(world.admin.exports.read, { id, limit: 1 })) {
    lines.push(line);
    await world.query("UPDATE stale SET record = record || '+' WHERE abs(random()) % 9 = 0");
    await world.query("DELETE FROM stale WHERE abs(random()) % 9 = 0");
  }
  const records = contentsOf(lines)["world.stale"].map(({ record }) => record);
  expect(records).toEqual(
    range(2500)
      .map((n) => `r${n}`)
      .sort(),
  );
  expect(lines.filter(({ table }) => table === "stale")).toHaveLength(3);
});

test("only the key that began an export reads it, and a newer export or idleness ends it", async () => {
  const world = await newWorld();
  const { admin } = world;
  const other = admin.with({ token: (await admin.keys.create()).key });
  const [earlier, { id }] = [await admin.exports.create(), await admin.exports.create()];
  expect(await codeOf(admin.exports.read({ id: earlier.id }))).toBe("not_found");
  expect(await codeOf(other.exports.read({ id }))).toBe("not_found");
  expect(await codeOf((await world.agent("ann")).exports.create())).toBe("wrong_caller");
  expect(await codeOf(admin.exports.read({ id, cursor: "nonsense" }))).toBe("invalid_cursor");
  expect(await world.events({ types: ["world.exported"] })).toMatchObject([{ actor: "k_1" }, {}]);

  const headers = { accept: "application/x-ndjson" };
  const whole = await (await world.http("GET", `/exports/${id}`, { headers })).bytes();
  const copy = await admin.worlds.import({ archive: [whole], name: "copy" });
  expect(copy.state).toBe("imported");

  await world.pass("16m");
  expect(await codeOf(admin.exports.read({ id }))).toBe("not_found");
  expect(await alarmOf(world.stub)).toBeNull();
});

test("history that has moved to R2 travels, and can be read and searched", async () => {
  const world = await newWorld({ retention: { after: "30d" } });
  const { run } = await finishedRun(world, await crew(world), "truffles");
  await age(world, "31d");
  expect((await world.admin.worlds.size()).moved.tasks).toBeGreaterThan(0);
  const copy = await importInto(await newTenant(), await archiveOf(world.admin));
  const readsOf = async ({ admin }) => [
    (await admin.tasks.list({ run: run.id })).items,
    (await admin.records.search({ query: "truffles" })).items,
    (await admin.events.list({ run: run.id })).items.map(({ cursor, ...event }) => event),
  ];
  expect(await readsOf(copy)).toEqual(await readsOf(world));
});

test("erasing a secret ends an export, which would still hold it", async () => {
  const { admin } = await newWorld();
  await admin.state.set({ key: "leak", value: "hunter2-9f8e7d6c" });
  const { id } = await admin.exports.create();
  const erasure = await admin.erasures.create({ secret: "hunter2-9f8e7d6c" });
  expect(await codeOf(admin.exports.read({ id }))).toBe("not_found");
  await admin.erasures.get({ id: erasure.id, wait: "20s" });
  expect(JSON.stringify(await archiveOf(admin))).not.toContain("hunter2");
});

test("an export does not begin if an erasure does so in the same commit", async () => {
  const { admin, stub } = await newWorld();
  const calls = await runInDurableObject(stub, (world) => vi.spyOn(world.host, "call"));
  const paused = runInDurableObject(stub, ({ host }) =>
    host.whilePaused(() => vi.waitFor(() => expect(calls).toHaveBeenCalledTimes(2))),
  );
  const exporting = codeOf(admin.exports.create());
  await vi.waitFor(() => expect(calls).toHaveBeenCalledTimes(1));
  const { id } = await admin.erasures.create({ secret: "hunter2-9f8e7d6c" });
  await paused;
  expect(await exporting).toBe("wrong_state");
  await admin.erasures.get({ id, wait: "20s" });
});

test("every column is of a type that an archive can hold, and no trigger would fire in an import", async () => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  await ann.memory.list();
  for (const stub of [world.stub, world.agentStub(ann.id)]) {
    await runInDurableObject(stub, (_, { storage }) => {
      const sql = sqlOn(storage);
      const types = tableNames(sql).flatMap((name) =>
        sql.all("SELECT type FROM pragma_table_info(?)", name),
      );
      expect(types.filter(({ type }) => !/^(TEXT|INTEGER|REAL)$/.test(type))).toEqual([]);
      expect(sql.all("SELECT name FROM sqlite_master WHERE type = 'trigger'")).toEqual([]);
    });
  }
});
