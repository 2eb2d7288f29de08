import { Command } from "commander";
import type { Page } from "../../client/index.ts";
import type { JsonOperation } from "../../client/operations.ts";
import { catalogue, type Input, operationNames } from "../../protocol/catalogue.ts";
import { type Field, fieldsOf } from "../../protocol/fields.ts";
import { type Operation, pathFields } from "../../protocol/operation.ts";
import { connect } from "../connection.ts";
import { readInput } from "../documents/document.ts";
import { badInput } from "../exits.ts";
import { kebabCase, type SharedFlags, withSharedOptions } from "../flags.ts";
import { attemptOf } from "../target.ts";
import { note, printJson } from "../terminal/output.ts";
import { printRecord, printTable } from "../terminal/tables.ts";
import { getCommand, putCommand } from "./artifacts.ts";
import { addFieldOptions, readFieldOptions } from "./fields.ts";

interface OperationFlags extends SharedFlags {
  from?: string;
  all?: boolean;
}

type Rows = Page<Record<string, unknown>>;

/** Adds each operation of the catalogue as `GROUP VERB`. */
export function addOperations(program: Command): void {
  const groups = Map.groupBy(operationNames, (name) => kebabCase(name.split(".")[0] ?? ""));
  for (const [name, operations] of groups) {
    const verbs = operations.map((operation) => {
      if (operation === "artifacts.put") return putCommand();
      return operation === "artifacts.get" ? getCommand() : operationCommand(operation);
    });
    const group =
      program.commands.find((command) => command.name() === name) ??
      program
        .command(name)
        .usage("<verb> [options]")
        .summary(verbs.map((verb) => verb.name()).join(", "))
        .helpGroup("Operations, as GROUP VERB:");
    // A group that can only be read, such as `me`, needs no verb.
    const isDefault = verbs.length === 1 && verbs[0]?.name() === "get";
    for (const verb of verbs) group.addCommand(verb, { isDefault });
  }
}

function operationCommand(name: JsonOperation): Command {
  const operation = catalogue[name];
  const { positional, flagged } = splitFields(operation);
  const command = new Command(kebabCase(name.split(".")[1] ?? ""))
    .description(operation.summary)
    .usage([...positional.map((field) => usageOf(operation, field)), "[options]"].join(" "))
    .action(() => call(name, command));
  // Optional to the parser, since --from may give them.
  for (const field of positional) {
    const usual = isAttempt(operation, field) ? " [SHAREDWORLD_ATTEMPT]" : "";
    command.argument(`[${field.name}]`, field.description + usual);
  }
  if (flagged.some(isPrefix)) command.argument("[prefix]", "The same as --prefix.");
  addFieldOptions(command, flagged);
  if (fieldsOf(operation).length > 0) {
    command.option("--from <file>", "Read the input from YAML or JSON; - is standard input.");
  }
  if (flagged.some((field) => field.name === "cursor")) command.option("--all", "Read every page.");
  return withSharedOptions(command);
}

function isAttempt(operation: Operation, field: Field): boolean {
  return operation.onAttempt === true && field.name === "id";
}

function usageOf(operation: Operation, field: Field): string {
  return isAttempt(operation, field) ? `[${field.name}]` : `<${field.name}>`;
}

function isPrefix(field: Field): boolean {
  return field.name === "prefix";
}

function splitFields(operation: Operation) {
  const fields = fieldsOf(operation);
  const inPath = pathFields(operation);
  return {
    positional: inPath.flatMap((name) => fields.filter((field) => field.name === name)),
    flagged: fields.filter((field) => !inPath.includes(field.name)),
  };
}

async function call(name: JsonOperation, command: Command): Promise<void> {
  const operation = catalogue[name];
  const flags = command.opts<OperationFlags>();
  const { positional, flagged } = splitFields(operation);
  const file =
    flags.from === undefined ? undefined : await readInput(flags.from, fieldsOf(operation));
  const input = { ...file?.input, ...(await readFieldOptions(command, flagged)) };
  for (const [index, field] of positional.entries()) {
    input[field.name] = command.args[index] ?? input[field.name];
    if (isAttempt(operation, field)) input.id ??= attemptOf(flags);
    if (input[field.name] !== undefined) continue;
    if (isAttempt(operation, field)) {
      throw badInput("The attempt's id is missing. Give it, or set SHAREDWORLD_ATTEMPT.");
    }
    const usage = `${command.parent?.name()} ${command.name()} ${command.usage()}`;
    throw badInput(`<${field.name}> is missing. Usage: sharedworld ${usage}`);
  }
  const prefix = flagged.some(isPrefix) ? command.args[positional.length] : undefined;
  if (prefix !== undefined) input.prefix = prefix;

  const { client } = await connect(flags, { operation });
  const { idempotencyKey } = flags;
  // The service checks the input.
  const send = (more: object): Promise<object> =>
    client.call(name, { ...input, ...more } as Input<JsonOperation>, { idempotencyKey });
  const first = await send({}).catch(file?.rethrow);
  const reply = flags.all && isPage(first) ? await withLaterPages(first, send) : first;

  if (flags.json) printJson(reply);
  else if (isPage(reply)) printPage(reply);
  else printRecord(reply);
}

function isPage(reply: object): reply is Rows {
  return "items" in reply && "hasMore" in reply;
}

async function withLaterPages(first: Rows, send: (more: object) => Promise<object>) {
  const items = [...first.items];
  let page = first;
  while (page.hasMore) {
    page = (await send({ cursor: page.cursor })) as Rows;
    items.push(...page.items);
  }
  return { ...page, items };
}

function printPage({ items, cursor, hasMore }: Rows): void {
  printTable(items);
  if (hasMore) note(`There is more: add --all, or --cursor ${cursor}`, "dim");
  else if (items.length === 0) note("There are none.", "dim");
}
