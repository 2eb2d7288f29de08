import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Command, InvalidArgumentError } from "commander";
import { leaveNothingBehind } from "../../test/e2e/programs.ts";
import { chaos } from "./chaos.ts";
import { anomalies } from "./check.ts";
import { hardCases, unreached, wasReplayed } from "./hard-cases.ts";
import type { History, Observed } from "./history.ts";

const SHOWN_FAULTS = 40;

interface Options {
  kills: number;
  seed?: number;
  history?: string;
}

async function main({ kills, seed = randomInt(1, 1e6), history: file }: Options): Promise<void> {
  console.log(`Seed ${seed}, ${kills} kills under load, ${availableParallelism()} cores`);
  const startedAt = Date.now();
  const { history, verdict, faults } = await chaos({ seed, kills, onKill: showProgress });
  if (file) writeFileSync(file, JSON.stringify(history));
  summarise(history);
  console.log(`sharedworld verify: ${verdict}`);
  console.log(`It took ${Math.round((Date.now() - startedAt) / 1000)}s.`);

  faults.unshift(...anomalies(history));
  faults.push(...unreached(history).map((name) => `The run never reached: ${name}.`));
  if (faults.length > 0)
    throw new Error([`${faults.length} faults:`, ...faults.slice(0, SHOWN_FAULTS)].join("\n"));
  console.log("No write was lost or applied twice, and no event was missed or repeated.");
}

function showProgress({ kills, writes }: Observed): void {
  const done = kills.filter(({ during }) => during === "load").length;
  if (done % 10 === 0) console.log(`${done} kills, ${writes.length} writes`);
}

function summarise(history: History): void {
  const { kills, writes, log } = history;
  const underLoad = kills.filter(({ during }) => during === "load");
  const replayed = writes.filter((write) => underLoad.some((kill) => wasReplayed(write, kill)));
  console.log(`SIGKILLs under load: ${tally(underLoad, (kill) => kill.victim)}`);
  console.log(`Writes: ${tally(writes, (write) => write.outcome)}`);
  console.log(`Replayed: ${tally(replayed, (write) => write.kind)}`);
  console.log(`Replayed, by first route: ${tally(replayed, (write) => write.tries[0]?.route)}`);
  console.log(`Events: ${log.length}`);
  for (const [name, times] of Object.entries(hardCases(history)))
    console.log(`${String(times).padStart(7)}  ${name}`);
}

function tally<T>(items: T[], groupOf: (item: T) => string | undefined): string {
  const groups = [...Map.groupBy(items, groupOf)].map(([name, some]) => `${name} ${some.length}`);
  return `${items.length} (${groups.sort().join(", ")})`;
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1.");
}

leaveNothingBehind();

await new Command("npm run chaos --")
  .description("SIGKILL the local server under load, then check the clients' histories.")
  .option("--kills <N>", "kills under load; those during start-up are extra", wholeNumber, 100)
  .option("--seed <N>", "decides the victims, the delays and the writes", wholeNumber)
  .option("--history <FILE>", "keep the whole history there, as JSON")
  .action(main)
  .parseAsync();
