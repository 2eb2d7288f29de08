import { Command } from "commander";
import { connect } from "../connection.ts";
import { type SharedFlags, withSharedOptions } from "../flags.ts";
import { note, print, printJson } from "../terminal/output.ts";

export function consoleCommand(): Command {
  const command = new Command("console")
    .description("Print a link that opens the console, signed in.")
    .action(printLink);
  return withSharedOptions(command);
}

async function printLink(flags: SharedFlags): Promise<void> {
  const link = await (await connect(flags)).client.links.create({});
  if (flags.json) return printJson(link);
  print(link.url);
  note("It works once, within an hour, for whoever opens it.", "dim");
}
