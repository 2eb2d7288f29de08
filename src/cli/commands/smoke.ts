import { Command, Option } from "commander";
import { catalogue } from "../../protocol/catalogue.ts";
import { JURISDICTIONS } from "../../protocol/jurisdictions.ts";
import { connect } from "../connection.ts";
import { exitCodes } from "../exits.ts";
import { type SharedFlags, sharedOptions } from "../flags.ts";
import { type Outcome, type SmokeOptions, smokeTest } from "../smoke/running.ts";
import { print, printJson } from "../terminal/output.ts";

/** It makes its own world and member. */
const SHARED = ["--json", "--url", "--token", "--data"];

export function smokeCommand(): Command {
  const command = new Command("smoke")
    .description("Test a deployment end to end, with the operator's token.")
    .addOption(
      new Option("--jurisdiction <name>", "Make its tenant in this one.").choices(JURISDICTIONS),
    )
    .option("--keep", "Leave its tenant, to be looked at.")
    .action(smoke);
  for (const option of sharedOptions())
    if (SHARED.includes(option.long ?? "")) command.addOption(option);
  return command;
}

async function smoke(flags: SharedFlags & SmokeOptions): Promise<void> {
  const { json } = flags;
  const { client } = await connect(flags, { operation: catalogue["tenants.create"] });
  const checks: Outcome[] = [];
  for await (const one of smokeTest(client, flags)) {
    checks.push(one);
    const line = `${one.status.padEnd(7)} ${one.check.padEnd(9)} ${one.detail}`;
    if (!json) print(line, one.status === "failed" ? "red" : undefined);
  }
  const ok = checks.every(({ status }) => status === "ok");
  if (json) printJson({ ok, checks });
  if (!ok) process.exitCode = exitCodes.failed;
}
