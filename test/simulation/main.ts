import { availableParallelism } from "node:os";
import { Command } from "commander";
import { leaveNothingBehind } from "../e2e/programs.ts";
import { bundles } from "./bundle.ts";
import { HARD_CASES, OPERATIONS_PER_SEED } from "./hard-cases.ts";
import { PLANTS } from "./plants.ts";
import { noticeOf, play, seedsFrom } from "./threads.ts";

/** Fewer seeds than this need not reach every hard case. */
const SEEDS_FOR_ALL_CASES = 12;
const FAILURES_SHOWN = 5;

const flags = new Command("npm run simulate --")
  .description("Play seeded simulations of the service, and check its guarantees.")
  .option("--operations <N>", "how many to play, in whole seeds", "1000000")
  .option("--seed <N>", "the first seed", "1")
  .option("--workers <N>", "threads", String(availableParallelism()))
  .option("--replay <SEED>", "play this seed alone")
  .option("--trace", "print all that happens")
  .option("--plants", "plant each bug in turn, and see that it is noticed")
  .option("--plant <TEXT>", "plant only the bugs whose names have this text")
  .parse()
  .opts();
leaveNothingBehind();

function whole(flag) {
  if (/^[1-9]\d*$/.test(flags[flag])) return Number(flags[flag]);
  throw new Error(`--${flag} must be a whole number, from 1.`);
}

function showFailures({ seed, failures }) {
  console.log(`Seed ${seed} failed. To replay it: npm run simulate -- --replay ${seed} --trace`);
  for (const { guarantee, check, detail } of failures.slice(0, FAILURES_SHOWN))
    console.log(`  ${guarantee}, ${check}: ${detail}`);
  if (failures.length > FAILURES_SHOWN)
    console.log(`  and ${failures.length - FAILURES_SHOWN} more`);
}

async function playSeeds(seeds) {
  const reached = new Map(HARD_CASES.map((name) => [name, 0]));
  const startedAt = performance.now();
  let [operations, failed] = [0, 0];
  const workers = Math.min(whole("workers"), seeds.length);
  const hear = (outcome) => {
    operations += outcome.operations;
    for (const line of outcome.lines) console.log(line);
    for (const [name, count] of Object.entries(outcome.reached))
      reached.set(name, reached.get(name) + count);
    if (seeds.length === 1) console.log(`The trace's hash is ${outcome.hash}.`);
    if (outcome.failures.length === 0) return;
    failed++;
    showFailures(outcome);
  };
  for await (const { file } of bundles())
    await play(file, { seeds, workers, isTraced: flags.trace }, hear);
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  const missed =
    seeds.length < SEEDS_FOR_ALL_CASES ? [] : HARD_CASES.filter((one) => !reached.get(one));
  if (seeds.length > 1)
    for (const [name, count] of reached) console.log(`${String(count).padStart(8)}  ${name}`);
  for (const name of missed) console.log(`No seed reached this hard case: ${name}.`);
  console.log(
    `${operations} operations in ${seconds} s. Of ${seeds.length} seeds, ${failed} failed.`,
  );
  return failed === 0 && missed.length === 0;
}

async function playPlants(plants) {
  if (plants.length === 0) throw new Error("No bug in test/simulation/plants.ts has that name.");
  let noticed = 0;
  for await (const bundle of bundles(plants)) {
    const notice = await noticeOf(bundle);
    if (notice) noticed++;
    const verdict = notice ? `noticed in seed ${notice.seed}, by "${notice.check}"` : "NOT NOTICED";
    console.log(`${bundle.plant.breaks}, ${bundle.plant.name}: ${verdict}`);
  }
  console.log(`${noticed} of ${plants.length} planted bugs were noticed.`);
  return noticed === plants.length;
}

function main() {
  if (flags.plants) return playPlants(PLANTS);
  if (flags.plant) return playPlants(PLANTS.filter(({ name }) => name.includes(flags.plant)));
  if (flags.replay) return playSeeds([whole("replay")]);
  return playSeeds(seedsFrom(whole("seed"), Math.ceil(whole("operations") / OPERATIONS_PER_SEED)));
}

if (!(await main())) process.exitCode = 1;
