import { env } from "cloudflare:workers";
import { beforeAll, expect, test, vi } from "vitest";
import { heldAnswer, hosted, KEY, SUBMIT } from "../agent/hosting.ts";
import {
  alarmOf,
  codeOf,
  newTenant,
  newWorld,
  queryIn,
  refusal,
  ringDue,
  skip,
} from "../harness.ts";
import {
  archiveOf,
  filesUnder,
  importInto,
  midRun,
  resummed,
  tablesIn,
  textOf,
  withColumn,
} from "./archives.ts";

let [source, lines, tenant] = [];
beforeAll(async () => {
  source = await midRun();
  lines = await archiveOf(source.admin);
  tenant = await newTenant();
});

const changed = (is, changes) =>
  resummed(lines.map((one) => (is(one) ? { ...one, ...changes } : one)));
const isTasks = ({ table }) => table === "tasks";
const rowsLine = (table, row) => ({
  type: "rows",
  table,
  columns: Object.keys(row),
  rows: [Object.values(row)],
});

test.each([
  ["is cut short", () => lines.slice(0, -1), /cut short/],
  ["lacks a line", () => lines.toSpliced(3, 1), /Line 4: Its checksum/],
  ["was edited", () => withColumn(lines, "tasks", "title", () => "Mine"), /checksum/],
  ["goes on after its end", () => resummed([...lines, lines[1]]), /out of order/],
  ["is something else", () => [{ type: "rows" }], /not a sharedworld archive/],
  [
    "is from a later release",
    () => changed(({ kind }) => kind, { migrations: [1, 999] }),
    /newer release/,
  ],
  ["names no table", () => changed(isTasks, { table: "sqlite_master" }), /no table/],
  ["has SQL for a name", () => changed(isTasks, { table: "tasks; DROP TABLE world" }), /its table/],
  ["has other columns", () => changed(isTasks, { columns: ["id"] }), /columns of tasks/],
  [
    "breaks a constraint",
    () => resummed(withColumn(lines, "tasks", "state", () => "odd")),
    /does not fit tasks/,
  ],
  [
    "has an unknown timer",
    () => resummed(withColumn(lines, "timers", "kind", (kind) => `${kind}2`)),
    /no timer/,
  ],
  [
    "has no world",
    () => resummed(lines.filter(({ table }) => table !== "world")),
    /not make a whole/,
  ],
  ["has too few bytes", () => changed(({ bytes }) => bytes, { size: 999 }), /next piece/],
  [
    "lacks a room",
    () =>
      resummed(
        lines.filter(
          ({ kind, table }, at) =>
            at < lines.findIndex((one) => one.kind === "room") || !(kind || table),
        ),
      ),
    /lacks the room/,
  ],
])("an archive that %s is refused, and leaves nothing", async (_, archive, detail) => {
  expect(await refusal(importInto(tenant, await archive()))).toMatchObject({
    code: "archive_invalid",
    detail: expect.stringMatching(detail),
  });
  expect(await filesUnder(`${tenant.id}/`)).toEqual([]);
  expect(await tablesIn(env.WORLDS.getByName(`${tenant.id}/copy`))).toEqual(["tombstone"]);
});

test("an import shows nothing and runs nothing until it is whole, takes repeats, and ends if left idle", async () => {
  const { admin, id: tenantId, stub } = await newTenant();
  const { id } = await admin.imports.create({ name: "main" });
  const all = textOf(lines);
  await admin.imports.append({ id, after: 0, lines: all.slice(0, 9) });
  expect(await codeOf(admin.imports.append({ id, after: 10, lines: [] }))).toBe("wrong_state");
  await Promise.all(
    [0, 5].map((after) => admin.imports.append({ id, after, lines: all.slice(after) })),
  );

  expect((await admin.worlds.list()).items).toEqual([]);
  expect(await codeOf(admin.tasks.list())).toBe("not_found");
  expect(await codeOf(admin.worlds.create({ name: "Main" }))).toBe("name_taken");
  const sleeper = env.AGENTS.getByName(`${id}/${source.bob.id}`);
  expect(await queryIn(sleeper, "SELECT kind FROM timers")).toEqual([{ kind: "ring" }]);
  expect(await alarmOf(sleeper)).toBeNull();

  skip("16m");
  await ringDue(stub);
  expect(await admin.worlds.deletion({ wait: "10s" })).toMatchObject({ id, state: "deleted" });
  expect(await tablesIn(sleeper)).toEqual(["tombstone"]);
  expect(await filesUnder(`${tenantId}/`)).toEqual([]);
});

test("in the copy old tokens and cursors are refused, leases run out, and sleepers wake", async () => {
  const { world, admin, ann, bob, fix } = await midRun();
  const { cursor } = await admin.events.list();
  const archive = await archiveOf(admin);
  await admin.worlds.delete({ confirm: "main", wait: "10s" });
  const copy = await importInto(world.tenant, archive, "main");
  expect(await codeOf(ann.me.get())).toBe("token_revoked");
  expect(await codeOf(fix.heartbeat())).toBe("token_revoked");
  expect(await codeOf(admin.events.list({ cursor }))).toBe("invalid_cursor");

  const sleeper = env.AGENTS.getByName(`${copy.id}/${bob.id}`);
  await expect.poll(() => alarmOf(sleeper)).not.toBeNull();
  skip("3h");
  await ringDue(sleeper);
  expect((await (await copy.as("bob")).me.wake({ wait: "10s" })).asleep).toBe(false);
  expect((await admin.tasks.get({ id: fix.task.id })).attempt).toBeNull();
});

test("no address in an archive leads outside its own world", async () => {
  const victim = await newWorld();
  await victim.admin.artifacts.put({ path: "shared/secret.md", body: "Theirs." });
  const [key] = await filesUnder(`${victim.tenant.id}/`);
  const posted = (id, destination, message) =>
    rowsLine("outbox", {
      ...{ id, destination, cause: "x", due_at: 0, rest_until: null, tries: 0, error: null },
      message: JSON.stringify(message),
    });
  const forged = withColumn(lines, "scratch", "key", () => key).toSpliced(
    ...[2, 0, posted(901, key, { type: "delete-bytes" })],
    posted(902, `${victim.tenant.id}/main`, { type: "delete", kind: "world", id: victim.id }),
  );
  const copy = await importInto(await newTenant(), await resummed(forged));
  await expect.poll(() => queryIn(copy.stub, "SELECT id FROM outbox")).toEqual([]);
  expect(await victim.admin.artifacts.text("shared/secret.md")).toBe("Theirs.");
  const agent = env.AGENTS.getByName(`${copy.id}/${source.ann.id}`);
  expect((await queryIn(agent, "SELECT key FROM scratch"))[0].key).toContain(`/${copy.id}/`);

  const answer = rowsLine("idempotency", { answer: "{}" });
  const refused = importInto(tenant, await resummed(lines.toSpliced(2, 0, answer)));
  expect((await refusal(refused)).detail).toContain("no table");
});

test("an archive of an earlier release goes through the migrations", async () => {
  const world = await newWorld();
  await world.admin.state.set({ key: "old", value: 1, expectedVersion: 0 });
  // Migrations after the tenth added the meter, and the world's columns after the charter.
  const earlier = (await archiveOf(world.admin)).flatMap((line) => {
    if (line.table === "meter") return [];
    if (line.kind) return { ...line, migrations: [1, 10] };
    if (line.table !== "world") return line;
    const without = (list) => list.slice(0, line.columns.indexOf("charter") + 1);
    return { ...line, columns: without(line.columns), rows: line.rows.map(without) };
  });
  const copy = await importInto(world.tenant, await resummed(earlier));
  expect((await copy.admin.state.get({ key: "old" })).value).toBe(1);
  expect((await copy.admin.worlds.size()).state).toBe("ok");
});

test("a pool of the new tenant is told of the work that arrives", async () => {
  const { admin } = await newTenant();
  const { token } = await admin.pools.create({ name: "fleet", roles: ["worker"] });
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "Waiting" });
  await admin.worlds.import({ archive: world.admin.worlds.export() });
  const claimed = await admin.with({ token }).pools.claim({ name: "fleet", wait: "10s" });
  expect(claimed).toMatchObject({ world: "main", task: { id } });
});

test("a secret opens only for its own tenant and in its own row", async () => {
  const world = await newWorld();
  const hook = { name: "h", url: "https://hooks.example.com/in", events: ["dispute.opened"] };
  const { secret } = await world.admin.webhooks.put(hook);
  const archive = await archiveOf(world.admin);
  const [{ secret: sealed }] = await world.query("SELECT secret FROM webhooks");
  for (const text of [secret, sealed]) expect(JSON.stringify(archive)).not.toContain(text);

  const same = await importInto(world.tenant, archive);
  expect(same.lostSecrets).toEqual([]);
  expect((await same.admin.webhooks.put(hook)).secret).toBe(secret);
  const edited = await resummed(
    withColumn(archive, "webhooks", "url", () => "https://example.org/"),
  );
  for (const copy of [
    await importInto(await newTenant(), archive),
    await importInto(world.tenant, edited, "edited"),
  ]) {
    expect(copy.lostSecrets).toEqual([{ kind: "webhook", name: "h" }]);
    expect((await copy.admin.webhooks.put(hook)).secret).not.toBe(secret);
  }
});

test("a hosted agent that was waiting for its model goes on in the copy", async () => {
  const held = heldAnswer();
  const { world, give, until, requests } = await hosted([held.answer, SUBMIT]);
  const id = await give();
  await until(() => requests.length).toBe(1);
  const copy = await importInto(world.tenant, await archiveOf(world.admin));
  const [{ id: ada }] = (await copy.admin.agents.list()).items;
  const stub = env.AGENTS.getByName(`${copy.id}/${ada}`);
  await expect.poll(() => alarmOf(stub)).not.toBeNull();
  skip("16s");
  await ringDue(stub);
  await vi.waitFor(async () =>
    expect((await copy.admin.tasks.get({ id })).state).toBe("completed"),
  );
  expect(requests[1].key).toBe(KEY);
  expect(await world.stateOf(id)).toBe("running");
  held.give(SUBMIT);
  await copy.admin.worlds.delete({ confirm: "copy", wait: "10s" });
});
