import { deepStrictEqual } from "node:assert";
import { globSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { toMs } from "../../../src/protocol/durations.ts";
import { tempFolder } from "../../e2e/server.ts";
import { answerTo, READS, readEverything } from "./answers.ts";
import { serveAt } from "./serving.ts";
import { castOf, past, present, WORLD } from "./story.ts";

const SECRETS = {
  tokenSecret: "a-token-secret-that-is-only-for-tests",
  operatorToken: "an-operator-token-that-is-only-for-tests",
};
const SETTLING_TRIES = 3;

/** What a member reads that a tenant key cannot, or is shown less of. */
const AS_MEMBER =
  /^(me|memory|trajectory|checkpoints|messages|artifacts|state)\.|^(tasks|findings|events)\.list$/;

/** Plays the story on a new data folder, and asks for everything in it. */
export async function recordData() {
  const dataDir = join(tempFolder(), "data");
  mkdirSync(dataDir);
  writeFileSync(join(dataDir, "secrets.json"), JSON.stringify(SECRETS));
  async function ago(duration, act) {
    const server = await serveAt(Date.now() - toMs(duration), dataDir);
    return act(server).finally(server.stop);
  }

  const notes = await ago("3d", past);
  const repeats = await ago("1h", async (server) => {
    await present(server, notes);
    const { repeats: calls } = notes;
    return Array.fromAsync(calls, async (call) => ({
      ...call,
      output: await answerTo(server, call),
    }));
  });
  return ago("0s", async (server) => {
    const { admin } = castOf(server, notes);
    await settled(() => admin.worlds.size());
    const archive = (await Array.fromAsync(admin.worlds.export())).join("");
    const answers = await settled(() => readAsEach(server, notes));
    return { dataDir, archive, kept: { ...notes, at: server.now(), repeats, answers } };
  });
}

async function readAsEach(server, { tokens }) {
  const inWorld = (as, world = WORLD) => ({ as, world, token: tokens[as] });
  const asMember = READS.filter((name) => AS_MEMBER.test(name));
  return [
    ...(await readEverything(server, inWorld("admin"))),
    ...(await readEverything(server, inWorld("admin", "customer"))),
    ...(await readEverything(server, inWorld("admin", "default"), ["remotes.list", "remotes.get"])),
    ...(await readEverything(server, inWorld("admin", "deleted"), ["worlds.deletion"])),
    ...(await readEverything(server, inWorld("ada"), asMember)),
    ...(await readEverything(server, inWorld("sleeper"), ["me.wake"])),
  ];
}

/** What fell due since the last start goes on for a moment, such as the collecting of usage. */
async function settled(read) {
  let before = await read();
  for (let tries = 1; ; tries++) {
    await sleep(1000);
    const now = await read();
    if (isDeepStrictEqual(now, before)) return now;
    if (tries === SETTLING_TRIES) deepStrictEqual(now, before);
    before = now;
  }
}

/** The tables that have a row in some object, and those that have none. It folds the folder's logs in. */
export function tablesIn(dataDir) {
  const counts = new Map();
  for (const file of globSync("storage/**/sharedworld-*/*.sqlite", { cwd: dataDir })) {
    const kind = /sharedworld-(\w+)/.exec(file)[1];
    const database = new DatabaseSync(join(dataDir, file));
    const tables =
      "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT GLOB '[_s][cq][fl]*'";
    for (const { name } of database.prepare(tables).all()) {
      const { rows } = database.prepare(`SELECT count(*) AS rows FROM "${name}"`).get();
      counts.set(`${kind}.${name}`, (counts.get(`${kind}.${name}`) ?? 0) + rows);
    }
    database.close();
  }
  return Object.groupBy([...counts.keys()].sort(), (table) =>
    counts.get(table) ? "filled" : "empty",
  );
}
