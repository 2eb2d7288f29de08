import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { applyCommand } from "./commands/apply.ts";
import { consoleCommand } from "./commands/console.ts";
import { doctorCommand } from "./commands/doctor.ts";
import { eventsCommand } from "./commands/events.ts";
import { initCommand } from "./commands/init.ts";
import { addOperations } from "./commands/operations.ts";
import { runCommand } from "./commands/run.ts";
import { shortcutCommands } from "./commands/shortcuts.ts";
import { sleepCommand } from "./commands/sleep.ts";
import { smokeCommand } from "./commands/smoke.ts";
import { statusCommand } from "./commands/status.ts";
import { verifyCommand } from "./commands/verify.ts";
import { whyCommand } from "./commands/why.ts";
import { workCommand } from "./commands/work.ts";
import { sharedOptions } from "./flags.ts";
import { serveCommand } from "./local/serve.ts";

const GETTING_STARTED = `
Commands find the local server by themselves. For another service, give --url and
--token. Add --json for output that a program can read.

To start, each in a terminal of its own:
  sharedworld serve
  sharedworld work -- ./my-agent
  sharedworld run plan.yaml`;

export function createProgram(): Command {
  const program = new Command("sharedworld")
    .description("Coordinate agents through one durable, governed world.")
    .usage("<command> [options]")
    .version(manifest.version, "-V, --version", "Print the version.")
    .addHelpText("after", GETTING_STARTED)
    .hook("preAction", handDownOptions);
  for (const option of sharedOptions()) program.addOption(option.hideHelp());

  const main = [
    serveCommand(),
    initCommand(),
    doctorCommand(),
    smokeCommand(),
    applyCommand(),
    runCommand(),
    workCommand(),
    sleepCommand(),
    statusCommand(),
    consoleCommand(),
    whyCommand(),
    eventsCommand(),
    verifyCommand(),
    ...shortcutCommands(),
  ];
  for (const command of main) program.addCommand(command.helpGroup("Commands:"));
  addOperations(program);
  program.commandsGroup("Commands:").helpCommand("help [command]", "Show a command's help.");
  configure(program);
  return program;
}

/** Lets a shared flag stand before the command's name as well as after it. */
function handDownOptions(_: Command, command: Command): void {
  for (let above = command.parent; above; above = above.parent) {
    for (const [name, value] of Object.entries(above.opts())) {
      if (command.getOptionValueSource(name) === "cli") continue;
      command.setOptionValueWithSource(name, value, "cli");
    }
  }
}

function configure(command: Command): void {
  command
    .exitOverride()
    .helpOption("-h, --help", "Show this help.")
    .configureHelp({
      subcommandTerm: (one) => `${one.name()} ${one.usage()}`.replace(/ (\[options\]|<verb>)/g, ""),
    })
    .configureOutput({
      outputError: (text, write) => write(withoutSecret(withPointer(text, command))),
    });
  for (const below of command.commands) configure(below);
  if (command.commands.length === 0) return;
  // A command's flags are then its own, so `artifacts get --version 2` is not `--version`.
  command.enablePositionalOptions();
  if (command.parent) command.helpCommand(false);
}

/** What follows a misspelt `--token=` is a secret. */
function withoutSecret(error: string): string {
  return error.replace(/(unknown option '[^=']*)=.*'/, "$1'");
}

/** An unknown command that stands elsewhere, as `cancel` does under `tasks`, is pointed to. */
function withPointer(error: string, command: Command): string {
  const [sentence, word] = /^error: unknown command '(.*)'/.exec(error) ?? [];
  const program = command.parent ?? command;
  const places = program.commands
    .flatMap((group) => [[group], ...group.commands.map((verb) => [group, verb])])
    .filter((place) => place.at(-1)?.name() === word)
    .map((place) => place.map((one) => one.name()).join(" "));
  return places.length > 0 ? `${sentence}\n(Did you mean ${places.join(", or ")}?)\n` : error;
}
