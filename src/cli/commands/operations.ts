import { Command } from "commander";
import type { Client } from "../../client/index.ts";
import type { JsonOperation } from "../../client/operations.ts";
import type { Output } from "../../protocol/catalogue.ts";
import { catalogue, type Input, operationNames } from "../../protocol/catalogue.ts";
import type { Field } from "../../protocol/fields.ts";
import { pathFields } from "../../protocol/operation.ts";
import { connect } from "../connection.ts";
import { readInput } from "../documents/document.ts";
import { badInput, exitCodes } from "../exits.ts";
import { kebabCase, type SharedFlags, withSharedOptions } from "../flags.ts";
import { isPage, printReply, type Rows } from "../replies/replies.ts";
import { printJson } from "../terminal/output.ts";
import { archiveCommands } from "./archives.ts";
import { addArguments, addWorldArgument, withArguments } from "./arguments.ts";
import { getCommand, putCommand } from "./artifacts.ts";
import { addFieldOptions, readFieldOptions } from "./fields.ts";
import { inputFields, withBatch } from "./inputs.ts";
import { talkCommand } from "./talk.ts";
import { exportCommand } from "./trajectory.ts";
import { verifyCommand } from "./verify.ts";

interface OperationFlags extends SharedFlags {
  from?: string;
  all?: boolean;
  secret?: string;
  showSecret?: boolean;
}

/** Adds each operation of the catalogue as `GROUP VERB`. */
export function addOperations(program: Command): void {
  const groups = Map.groupBy(operationNames, (name) => kebabCase(name.split(".")[0] ?? ""));
  for (const [name, operations] of groups) {
    const verbs = operations.map((operation) => {
      if (operation === "artifacts.put") return putCommand();
      if (operation === "worlds.verify") return verifyCommand();
      return operation === "artifacts.get" ? getCommand() : operationCommand(operation);
    });
    if (name === "trajectory") verbs.push(exportCommand());
    if (name === "worlds") verbs.push(...archiveCommands());
    if (name === "rooms") verbs.push(talkCommand());
    const main = program.commands.find((command) => command.name() === name);
    const group =
      main ??
      program
        .command(name)
        .usage("<verb> [options]")
        .summary(verbs.map((verb) => verb.name()).join(", "))
        .helpGroup("Operations, as GROUP VERB:");
    for (const verb of verbs) {
      group.addCommand(verb, { isDefault: name === "me" && verb.name() === "get" });
    }
  }
}

export function operationCommand(name: JsonOperation): Command {
  const operation = catalogue[name];
  const flagged = flaggedFields(name);
  const command = new Command(kebabCase(name.split(".")[1] ?? ""))
    .description(operation.summary)
    .action(() => call(name, command));
  addArguments(command, name);
  if (name === "worlds.delete" || name === "worlds.deletion") addWorldArgument(command);
  addFieldOptions(command, flagged);
  if (inputFields(name).length > 0) {
    command.option("--from <file>", "Read the input from YAML or JSON; - is standard input.");
  }
  if (flagged.some((field) => field.name === "cursor")) command.option("--all", "Read every page.");
  if (name !== "erasures.create" && flagged.some((field) => field.name === "secret")) {
    command.option("--show-secret", "Print the secret, as --json does too.");
  }
  withSharedOptions(command);
  const world = command.options.find((option) => option.long === "--world");
  if (world) world.description = worldField(name)?.description ?? world.description;
  return command;
}

/** A field named `world` is given by the `--world` that every command has. */
const worldField = (name: JsonOperation) => inputFields(name).find((one) => one.name === "world");

function flaggedFields(name: JsonOperation): Field[] {
  const elsewhere = ["world", ...pathFields(catalogue[name])];
  return inputFields(name).filter((field) => !elsewhere.includes(field.name));
}

async function call(name: JsonOperation, command: Command): Promise<void> {
  const operation = catalogue[name];
  const fields = inputFields(name);
  const flags = command.opts<OperationFlags>();
  if (name === "erasures.create" && flags.secret?.startsWith("@") === false)
    throw badInput(
      "Give --secret as @FILE or @-, since a flag would leak it further. Clear it from your shell's history.",
    );
  const file = flags.from === undefined ? undefined : await readInput(flags.from, fields);
  const given = { ...file?.input, ...(await readFieldOptions(command, flaggedFields(name))) };
  const input = withBatch(await withArguments(given, command, name), name);
  if (worldField(name) && flags.world !== undefined) input.world = flags.world;
  // Without a limit, a member's pages are sized for a model's context, and so are many.
  if (flags.all) input.limit ??= fields.find((field) => field.name === "limit")?.schema.maximum;

  const { client } = await connect(flags, { operation });
  if (name === "logs.list") input.id = await attemptMeant(client, String(input.id));
  const { idempotencyKey } = flags;
  // The service checks the input.
  const send = (more: object) =>
    client.call(name, { ...input, ...more } as Input<JsonOperation>, { idempotencyKey });
  const reply = await send({}).catch(file?.rethrow);
  if (flags.all && isPage(reply)) await addLaterPages(reply, send);

  if (flags.json) printJson(reply);
  else printReply(name, reply, flags);
  if (holdsRefusal(name, reply)) process.exitCode = exitCodes.refused;
}

/** A tool's refusal, or that of a call in a batch, comes within a reply that succeeds. */
function holdsRefusal(name: JsonOperation, reply: object): boolean {
  if (name !== "calls.batch") return "isError" in reply && Boolean(reply.isError);
  return (reply as Output<"calls.batch">).answers.some((answer) => answer.problem);
}

/** What a person has to hand is a task's id, and what they want is its latest attempt. */
async function attemptMeant(client: Client, id: string): Promise<string> {
  if (!id.startsWith("t_")) return id;
  const { attempt, lastAttempt } = await client.tasks.get({ id });
  const latest = attempt ?? lastAttempt;
  if (!latest) throw badInput(`Nobody has attempted ${id}, so it has no log.`);
  return latest.id;
}

async function addLaterPages(whole: Rows, send: (more: object) => Promise<object>) {
  while (whole.hasMore) {
    const { items, ...end } = (await send({ cursor: whole.cursor })) as Rows;
    whole.items.push(...items);
    Object.assign(whole, end);
  }
}
