import { range } from "../scale/figures.ts";
import { Server } from "../scale/server.ts";
import { BYSTANDER } from "./bystander.ts";
import { checkCeilings, checkOnTime, checkSound, landedAmong } from "./checks.ts";
import type { Work } from "./readings.ts";
import { type Load, newScene, type Scene, until } from "./scene.ts";

/** Laps on the quiet world. As many go before them, while the code is compiled. */
const QUIET_LAPS = 10;

export interface Trial {
  ms: number;
  /** The bystander's waits, in milliseconds. */
  quiet: number[];
  loaded: number[];
  most: Work;
  /** The bystander's events between the load's first and last. */
  landed: number;
  leases: number;
}

/** The server ends with `work`. */
export const withServer = <Output>(work: (server: Server) => Promise<Output>) =>
  Server.probed(new URL("./probe.ts", import.meta.url), work);

/** Puts a new world under a load, and throws unless all was as it should be. */
export async function tryLoad(server: Server, load: Load): Promise<Trial> {
  const scene = await newScene(server);
  try {
    return await tryIn(scene, load);
  } finally {
    scene.end();
  }
}

async function tryIn(scene: Scene, load: Load): Promise<Trial> {
  const { bystander, admin } = scene;
  const run = await load.prepare(scene);
  await scene.catchUp();
  for (const _ of range(2 * QUIET_LAPS)) await bystander.lap();
  const waits = bystander.takeWaits();
  await scene.reset();

  const start = performance.now();
  const [aftermath, ms] = await bystander.during(
    async () => [await run(), performance.now() - start] as const,
  );
  const { most } = await scene.read();
  const loaded = bystander.takeWaits();
  checkCeilings(most, load.ceilings);

  await until("the abandoned leases have run out", async () => {
    return (await admin.tasks.list({ assignee: BYSTANDER, state: "running" })).items.length === 0;
  });
  const log = await scene.log();
  const landed = landedAmong(log, await aftermath(log));
  for (const lapse of bystander.lapses) checkOnTime(log, lapse);
  await checkSound(admin);
  const quiet = waits.slice(waits.length / 2);
  return { ms, quiet, loaded, most, landed, leases: bystander.lapses.length };
}
