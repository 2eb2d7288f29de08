import { setTimeout as sleep } from "node:timers/promises";
import { readCredentials, sharedworld } from "../../test/e2e/server.ts";
import { Dice } from "./dice.ts";
import { unreached } from "./hard-cases.ts";
import { type History, type Observed, WAYS } from "./history.ts";
import { Journal } from "./journal.ts";
import { Load } from "./load.ts";
import { readBack } from "./read-back.ts";
import { follow } from "./readers.ts";
import { Routes } from "./routes.ts";
import { freePort, Target, VICTIMS, type Victim } from "./target.ts";

/** Kills beyond those asked for, while a hard case has not come about. */
const SPARE_KILLS = 40;
/** A server is under load once it has acknowledged this many writes. */
const WARM_WRITES = 30;
const LONGEST_LIFE_MS = 1500;
const PATIENCE_MS = 120_000;

const victims = Object.keys(VICTIMS) as Victim[];

export interface Terms {
  seed: number;
  kills: number;
  onKill(observed: Observed): void;
}

interface Outcome {
  history: History;
  /** What `sharedworld verify` said at the end. */
  verdict: string;
  /** Those that need no history to be seen. */
  faults: string[];
}

export async function chaos(terms: Terms): Promise<Outcome> {
  const { seed } = terms;
  const dice = new Dice(seed, "killer");
  const target = new Target(await freePort());
  // The first start makes the secrets, the tenant and the world.
  await killWhileStarting(target, dice, 2000);
  let startMs = await target.start();

  const { url, tenantKey: token } = readCredentials(target.dataDir);
  const journal = new Journal();
  const routes = new Routes(url, token, journal);
  const load = new Load(routes, journal);
  await load.start(seed);
  const readings: Observed["readings"] = WAYS.map((way) => ({ way, events: [] }));
  const done = new AbortController();
  const source = { client: routes.tenant, token, signal: done.signal };
  const readers = readings.map((one) => follow(one, source, new Dice(seed, one.way)));
  const observed = { writes: journal.writes, readings, kills: target.kills };

  for (let kills = 0; kills < terms.kills + SPARE_KILLS; kills++) {
    if (kills >= terms.kills && unreached(observed).length === 0) break;
    load.renewLoop();
    // Some kills fall on the first replays, just after a start.
    const isEarly = dice.oneIn(5);
    const warm = journal.acknowledged + (isEarly ? 1 : WARM_WRITES);
    if (!(await until(() => journal.acknowledged >= warm)))
      throw new Error(`The server acknowledges no more writes, after ${kills} kills.`);
    await sleep(dice.between(0, isEarly ? 20 : LONGEST_LIFE_MS));
    await target.kill(dice.pick(victims));
    terms.onKill(observed);
    if (dice.oneIn(5)) await killWhileStarting(target, dice, startMs);
    startMs = await target.start();
  }
  await load.stop();

  // So that all that is read back comes from the disk.
  await target.end();
  await target.start();
  const tenant = routes.tenant.with({ retryFor: "5s" });
  const aftermath = await readBack(tenant, load.seats);
  const end = aftermath.log.at(-1)?.seq ?? 0;
  await until(() => readings.every(({ events }) => (events.at(-1)?.seq ?? 0) >= end));
  done.abort();
  await Promise.all(readers);
  const verify = sharedworld(["verify", "--checksums", "--data", target.dataDir]);
  const isSound = (await verify.exited) === 0;
  const verdict = (verify.stdout() + verify.stderr()).trim();
  await target.end();
  const faults = [...journal.surprises, ...target.errors];
  if (!isSound) faults.push("The world failed its own check.");
  return { history: { ...observed, ...aftermath }, verdict, faults };
}

/** Most of a start is Node loading, so the kill is aimed at its second half. */
async function killWhileStarting(target: Target, dice: Dice, startMs: number): Promise<void> {
  const victim = dice.pick(victims);
  let afterMs = (startMs * dice.between(50, 100)) / 100;
  while (!(await target.startAndKill(afterMs, victim))) afterMs *= 0.7;
}

async function until(holds: () => boolean): Promise<boolean> {
  const giveUpAt = Date.now() + PATIENCE_MS;
  while (!holds() && Date.now() < giveUpAt) await sleep(10);
  return holds();
}
