import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { sumOf } from "../../src/service/moving/checksums.ts";
import { claim, newWorld, planOf } from "../harness.ts";

export const archiveOf = async (admin) =>
  (await Array.fromAsync(admin.worlds.export())).map((line) => JSON.parse(line));

export const textOf = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`);

/** The lines with the checksums that whoever edited them would give them. */
export async function resummed(lines) {
  const summed = [];
  for (const line of lines)
    summed.push({ ...line, sum: await sumOf(summed.at(-1)?.sum ?? "", line) });
  return summed;
}

/** Every row as an object, under `world.TABLE` or `ID.TABLE`, and every file's bytes under `file.NAME`. */
export function contentsOf(lines) {
  const contents = {};
  let object = "";
  for (const { type, kind, id, table, columns, rows, name, bytes } of lines) {
    if (type === "object") object = kind === "world" ? kind : id;
    if (type === "file") contents[`file.${name}`] = (contents[`file.${name}`] ?? "") + bytes;
    if (type !== "rows") continue;
    const records = rows.map((row) => Object.fromEntries(columns.map((one, at) => [one, row[at]])));
    contents[`${object}.${table}`] = [...(contents[`${object}.${table}`] ?? []), ...records];
  }
  return contents;
}

/** Changes one column in every row of the tables with this name. */
export const withColumn = (lines, table, column, change) =>
  lines.map((line) => {
    if (line.table !== table) return line;
    const at = line.columns.indexOf(column);
    return { ...line, rows: line.rows.map((row) => row.with(at, change(row[at]))) };
  });

export async function importInto(tenant, lines, name = "copy") {
  const made = await tenant.admin.worlds.import({ archive: textOf(lines), name });
  const admin = tenant.admin.with({ world: name });
  const as = async (agent) =>
    admin.with({ token: (await admin.agents.issueToken({ agent })).token });
  return { ...made, admin, as, stub: env.WORLDS.getByName(`${tenant.id}/${name}`) };
}

export const filesUnder = async (prefix) =>
  (await env.ARTIFACTS.list({ prefix })).objects.map(({ key }) => key);

export const tablesIn = (stub) =>
  runInDurableObject(stub, (_, { storage }) =>
    storage.sql
      .exec("SELECT name FROM sqlite_master WHERE name NOT GLOB '_*'")
      .toArray()
      .map(({ name }) => name),
  );

/** A world with a run half done, and something in each of its objects. */
export async function midRun() {
  const world = await newWorld({ goal: "Find the fault." });
  const { admin } = world;
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  const run = await admin.runs.create(planOf({ look: [], fix: ["look"], check: ["fix"] }));
  const look = await claim(ann);
  const log = await look.put("shared/ci.log", "the cache is cold\n");
  const evidence = [`${log.ref}#L1`];
  const finding = await look.client.findings.create({ statement: "It is the cache.", evidence });
  await look.submit({ artifacts: [log.ref] });
  const fix = await claim(ann);
  await fix.put("shared/patch.diff", "warm it\n");
  await admin.state.set({ key: "plan", value: "Warm the cache.", expectedVersion: 0 });
  await ann.messages.send({ to: "bob", type: "progress", content: "Check it after me." });
  await ann.memory.set({ key: "hunch", value: "The cache." });
  await ann.artifacts.put({ path: "scratch/notes.md", body: "Mine alone." });
  const room = await admin.rooms.create({ purpose: "Talk it over", members: ["ann", "bob"] });
  await ann.rooms.say({ id: room.id, content: "Shall we?" });
  await ann.rooms.messages({ id: room.id });
  await bob.me.sleep({ mail: false, tasks: false, until: "2h" });
  await world.settle();
  return { world, admin, ann, bob, run, finding, fix, room };
}
