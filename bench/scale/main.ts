import { availableParallelism, cpus } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { leaveNothingBehind } from "../../test/e2e/programs.ts";
import { type Figure, type Part, ratiosOf, tableOf } from "./figures.ts";
import { history } from "./history.ts";
import { artifacts, exporting } from "./memory.ts";
import { plans } from "./plans.ts";
import { sockets } from "./sockets.ts";

const PARTS: Record<string, Part> = { history, ...plans, artifacts, export: exporting, sockets };

interface Flags {
  only?: string;
  size: number;
  json?: true;
}

async function main({ only, size, json }: Flags): Promise<void> {
  const figures: Figure[] = [];
  for (const [name, part] of Object.entries(PARTS)) {
    if (only !== undefined && only !== name) continue;
    const start = performance.now();
    figures.push(...(await part(size)));
    console.error(`Measured ${name} in ${Math.round((performance.now() - start) / 1000)}s.`);
  }
  console.log(`Size ${size}, on ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
  console.log(tableOf(figures));
  if (json) console.log(JSON.stringify(ratiosOf(figures)));
}

function share(text: string): number {
  if (Number(text) >= 0.01 && Number(text) <= 1) return Number(text);
  throw new InvalidArgumentError("Give a number from 0.01 to 1.");
}

leaveNothingBehind();

await new Command("npm run bench:scale --")
  .description("Measure on a local server how time and memory change as a world grows.")
  .addOption(new Option("--only <NAME>", "run one part").choices(Object.keys(PARTS)))
  .option("--size <SHARE>", "a share of the full size, for a quick run", share, 1)
  .option("--json", "end with a line of the ratios")
  .action(main)
  .parseAsync()
  .catch((error) => {
    console.error(error instanceof Error ? error.message : error);
    process.exit(1);
  });
