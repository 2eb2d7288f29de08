import { Command } from "commander";
import type { Plan } from "../../client/index.ts";
import { catalogue } from "../../protocol/catalogue.ts";
import { fieldsOf } from "../../protocol/fields.ts";
import { connect } from "../connection.ts";
import { readInput } from "../documents/document.ts";
import { type SharedFlags, withSharedOptions } from "../flags.ts";
import { cursorNow, followRun } from "../runs/follow.ts";
import { note, print, printJson } from "../terminal/output.ts";

const EXIT_CODES = `
Exit codes:
  0 completed   1 failed      2 bad input, or refused   6 skipped by its series
  3 partial     4 cancelled   5 service unreachable     130 interrupted; the run goes on`;

export function runCommand(): Command {
  const command = new Command("run")
    .description("Run a plan, show its progress, and print its result.")
    .argument("<plan>", "A YAML or JSON file, or - for standard input.")
    .option("-d, --detach", "Print the run's id, and do not wait for its end.")
    .addHelpText("after", EXIT_CODES)
    .action(run);
  return withSharedOptions(command);
}

async function run(file: string, flags: SharedFlags & { detach?: boolean }): Promise<void> {
  const { detach, json, idempotencyKey } = flags;
  const plan = await readInput(file, fieldsOf(catalogue["runs.create"]));
  const connection = await connect(flags, { patience: "forever" });
  const cursor = await cursorNow(connection);
  // The service checks the plan. Bounded patience keeps one that it chokes on from looping.
  const created = await connection.client.runs
    .create(plan.input as Plan, { idempotencyKey, retryFor: "30s" })
    .catch(plan.rethrow);

  if (detach) {
    if (json) return printJson(created);
    print(created.id);
    return note(`Follow it: ${connection.commandLine(["status", created.id, "--wait"])}`);
  }
  await followRun(connection, created, { cursor, json });
}
