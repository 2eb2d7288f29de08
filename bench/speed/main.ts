// Measures sharedworld beside a bare Durable Object and two PostgreSQL queues. See docs/performance.md.
import { availableParallelism, cpus } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { Command, InvalidArgumentError } from "commander";
import { createClient } from "sharedworld";
import { runExample, stopped, temporaryFolder } from "../../examples/setup/lifetime.ts";
import { startServer } from "../../examples/setup/server.ts";
import { meter } from "./bill.ts";
import { startFloor } from "./floor.ts";
import { startWorkers } from "./ours.ts";
import { startPeers } from "./peers.ts";
import { startPostgres } from "./postgres.ts";
import { type Measured, printReport, summaryOf } from "./report.ts";
import { handoffOf, type System, throughputOf } from "./workloads.ts";

/** Lets one system's checkpoints and background work end before the next is timed. */
const REST_MS = 200;

const between = (least: number, most: number) => (text: string) => {
  const count = Number(text);
  if (Number.isInteger(count) && count >= least && count <= most) return count;
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

const { tasks, links, rounds, json } = new Command("npm run bench --")
  .description("Measures sharedworld beside two job queues. It starts a PostgreSQL of its own.")
  .option("--tasks <count>", "independent tasks in a round, up to 20000", between(1, 20_000), 2000)
  .option("--links <count>", "tasks in a round's chain, 2 to 5000", between(2, 5000), 200)
  .option(
    "--rounds <count>",
    "rounds that count, after one that warms up; up to 20",
    between(1, 20),
    5,
  )
  .option("--json", "end with the figures as one line of JSON")
  .parse()
  .opts<{ tasks: number; links: number; rounds: number; json?: true }>();

async function timed(work: () => Promise<number>): Promise<number> {
  await pause(REST_MS);
  stopped.throwIfAborted();
  const ended = pause(2 ** 30, 0, { signal: stopped, ref: false });
  return Promise.race([work(), ended]).catch((error) => Promise.reject(stopped.reason ?? error));
}

/** The systems take turns within each round, so that a slow minute of the machine's falls on all. */
async function measure(systems: System[]): Promise<Measured[]> {
  const all = systems.map((system): Measured => ({ ...system, rates: [], handoffs: [] }));
  for (let round = 0; round <= rounds; round++) {
    stopped.throwIfAborted();
    console.error(round === 0 ? "Warming up." : `Round ${round} of ${rounds}.`);
    for (const one of all) {
      await one.begin?.();
      const rate = one.create && (await timed(() => throughputOf(one, tasks)));
      const handoff = one.chain && (await timed(() => handoffOf(one, links)));
      if (round > 0 && rate) one.rates.push(rate);
      if (round > 0 && handoff) one.handoffs.push(handoff);
    }
  }
  return all;
}

await runExample(async () => {
  const postgres = await startPostgres();
  const { url, tenantKey } = await startServer(temporaryFolder());
  const ours = await startWorkers(createClient({ url, token: tenantKey, world: "default" }));
  const peers = await startPeers(postgres);
  const measured = await measure([ours.planned, ours.improvised, ...peers, await startFloor()]);
  const summary = summaryOf(measured, await meter(tasks));

  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}`;
  console.log(`${machine}, Node ${process.versions.node}, PostgreSQL ${postgres.version}.`);
  console.log(`${tasks} tasks and a chain of ${links}; the median of ${rounds}, and the range.\n`);
  printReport(measured, summary);
  if (json) console.log(JSON.stringify(summary));
});
