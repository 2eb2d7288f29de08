import { Command } from "commander";
import type { Output } from "../../client/index.ts";
import { connect } from "../connection.ts";
import { exitCodes } from "../exits.ts";
import { type SharedFlags, withSharedOptions } from "../flags.ts";
import { isLive, print, printJson, setFooter } from "../terminal/output.ts";
import { counted } from "../terminal/text.ts";

type Findings = Pick<Output<"worlds.verify">, "faults" | "checked">;

export function verifyCommand(): Command {
  const command = new Command("verify")
    .description("Check all of a world's invariants, and exit with 1 if any is broken.")
    .option("--checksums", "Read every artifact's bytes and compare their checksum.")
    .action(verify);
  return withSharedOptions(command);
}

async function verify(flags: SharedFlags & { checksums?: boolean }): Promise<void> {
  // Each page counts against the world's rate limit, which a large world has to wait out.
  const { client } = await connect(flags, { patience: "2m" });
  const { checksums } = flags;
  const { faults, checked }: Findings = {
    faults: [],
    checked: { records: 0, events: 0, files: 0 },
  };
  for (let page: Output<"worlds.verify"> | undefined; page?.hasMore !== false; ) {
    page = await client.worlds.verify({ checksums, cursor: page?.cursor });
    faults.push(...page.faults);
    for (const kind of ["records", "events", "files"] as const) checked[kind] += page.checked[kind];
    if (flags.json) continue;
    for (const { check, subject, detail } of page.faults)
      print(`${check.padEnd(8)} ${subject}: ${detail}`, "red");
    if (isLive()) setFooter(page.hasMore ? [`So far: ${extentOf(checked)}.`] : []);
  }
  const ok = faults.length === 0;
  if (flags.json) printJson({ ok, faults, checked });
  else print(`${ok ? "No faults" : counted(faults.length, "fault")} in ${extentOf(checked)}.`);
  if (!ok) process.exitCode = exitCodes.failed;
}

const extentOf = ({ records, events, files }: Findings["checked"]) =>
  `${counted(records, "record")}, ${counted(events, "event")} and ${counted(files, "file")}`;
