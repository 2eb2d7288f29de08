import { availableParallelism, cpus } from "node:os";
import { Command, Option } from "commander";
import { leaveNothingBehind } from "../../test/e2e/programs.ts";
import { median, written } from "../scale/figures.ts";
import { LOADS } from "./loads.ts";
import { type Trial, tryLoad, withServer } from "./trial.ts";

const COLUMNS = [
  ...["Load", "Took", "Quiet: median", "Quiet: worst", "Loaded: median", "Loaded: worst"],
  ...["Largest commit: events", "Rows read", "Rows written"],
];

const row = (cells: string[]) => console.log(`| ${cells.join(" | ")} |`);
const inMs = (ms: number) => `${written(ms, ms < 100 ? 1 : 0)} ms`;

function cellsOf({ ms, quiet, loaded, most }: Trial): string[] {
  const waits = [quiet, loaded].flatMap((some) => [median(some), Math.max(...some)]);
  const counts = [most.events, most.rowsRead, most.rowsWritten].map((count) => written(count));
  return [`${written(ms / 1000, 1)} s`, ...waits.map(inMs), ...counts];
}

async function main({ only }: { only?: string[] }): Promise<void> {
  console.log(`A bystander's waits, on ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
  row(COLUMNS);
  row(COLUMNS.map((_, place) => (place === 0 ? "---" : "---:")));
  for (const load of LOADS.filter(({ name }) => only?.includes(name) ?? true)) {
    try {
      row([load.label, ...cellsOf(await withServer((server) => tryLoad(server, load)))]);
    } catch (error) {
      console.error(`${load.name}: ${error instanceof Error ? error.stack : error}`);
      process.exitCode = 1;
    }
  }
}

leaveNothingBehind();

const names = LOADS.map(({ name }) => name);
await new Command("npm run loads --")
  .description("Put a local world under each hard load, and see how long a bystander waits.")
  .addOption(new Option("--only <NAME...>", "run these loads").choices(names))
  .action(main)
  .parseAsync();
// A load that failed may have left calls waiting.
process.exit();
