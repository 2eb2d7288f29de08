import type { Command } from "commander";
import type { JsonOperation } from "../../client/operations.ts";
import { catalogue } from "../../protocol/catalogue.ts";
import type { Field } from "../../protocol/fields.ts";
import { pathFields } from "../../protocol/operation.ts";
import { badInput } from "../exits.ts";
import { attemptOf } from "../target.ts";
import { flagOf, readField } from "./fields.ts";
import { inputFields } from "./inputs.ts";

/** Fields that have a flag, and may also follow the path's fields as arguments. */
const ALSO_ARGUMENTS: Partial<Record<JsonOperation, string[]>> = {
  "agents.create": ["name"],
  "artifacts.list": ["prefix"],
  "brief.get": ["task"],
  "checkpoints.create": ["summary"],
  "disputes.create": ["finding"],
  "exchanges.list": ["partner"],
  "findings.create": ["statement"],
  "logs.append": ["content"],
  "me.sleep": ["until"],
  "me.transition": ["stage"],
  "memory.list": ["prefix"],
  "memory.set": ["value"],
  "messages.send": ["to", "content"],
  "mounts.put": ["url"],
  "origins.set": ["origins"],
  "partners.create": ["name"],
  "pools.create": ["name"],
  "records.provenance": ["ref"],
  "records.search": ["query"],
  "remotes.put": ["url"],
  "rooms.close": ["decision"],
  "rooms.create": ["purpose"],
  "rooms.say": ["content"],
  "schedules.create": ["name"],
  "state.list": ["prefix"],
  "state.set": ["value"],
  "tokens.renew": ["previous"],
  "tenantWebhook.put": ["url"],
  "tools.call": ["name", "arguments"],
  "trajectory.append": ["content"],
  "triggers.put": ["plan"],
  "webhooks.put": ["url"],
  "worlds.create": ["name"],
};

interface Argument {
  field: Field;
  isInPath: boolean;
  /** Left out, it is the attempt that the command runs in. */
  isAttempt: boolean;
  /** It takes every word that is left, so that they need no quotes. */
  isWords: boolean;
}

function argumentsOf(name: JsonOperation): Argument[] {
  const operation = catalogue[name];
  const inPath = pathFields(operation);
  const fields = [...inPath, ...(ALSO_ARGUMENTS[name] ?? [])].flatMap((one) =>
    inputFields(name).filter((field) => field.name === one),
  );
  return fields.map((field) => ({
    field,
    isInPath: inPath.includes(field.name),
    isAttempt: operation.onAttempt === true && field.name === "id",
    isWords: ["query", "origins"].includes(field.name),
  }));
}

export function addArguments(command: Command, name: JsonOperation): void {
  const usage: string[] = [];
  for (const { field, isInPath, isAttempt, isWords } of argumentsOf(name)) {
    const term = field.name + (isWords ? "..." : "");
    const help = isInPath
      ? field.description
      : `${field.description} The same as ${flagOf(field)}.`.trim();
    // Optional to the parser, since --from may give it.
    command.argument(`[${term}]`, isAttempt ? `${help} [SHAREDWORLD_ATTEMPT]` : help);
    usage.push(field.required && !isAttempt ? `<${term}>` : `[${term}]`);
  }
  command.usage([...usage, "[options]"].join(" "));
}

export function addWorldArgument(command: Command): void {
  command
    .argument("[world]", "The world's name. The same as --world.")
    .usage("[world] [options]")
    .hook("preAction", ({ args: [world] }) => {
      if (world !== undefined) command.setOptionValueWithSource("world", world, "cli");
    });
}

/** The input, with the command's arguments laid over it. */
export async function withArguments(
  given: Record<string, unknown>,
  command: Command,
  name: JsonOperation,
): Promise<Record<string, unknown>> {
  const input = { ...given };
  const skipped = command.args.length === 1 && isOnlyContent(name, given) ? 1 : 0;
  for (const [index, { field, isInPath, isAttempt, isWords }] of argumentsOf(name).entries()) {
    const place = index - skipped;
    const words = place < 0 ? [] : command.args.slice(place, isWords ? undefined : place + 1);
    const text = words.join(" ");
    if (words.length > 0 && field.type === "list") input[field.name] = words;
    else if (words.length > 0) input[field.name] = isInPath ? text : await readField(field, text);
    if (isAttempt) input.id ??= attemptOf(command.opts());
    if (input[field.name] !== undefined || !field.required) continue;
    if (isAttempt)
      throw badInput("The attempt's id is missing. Give it, or set SHAREDWORLD_ATTEMPT.");
    const isMistaken = field.name === "url" && command.opts().url !== undefined;
    const fault = isMistaken ? "is an argument; --url names the sharedworld service" : "is missing";
    throw badInput(`<${field.name}> ${fault}. Usage: ${wordsOf(command)} ${command.usage()}`);
  }
  return input;
}

/** Whether a lone argument is the content, since where it goes is known without saying. */
function isOnlyContent(name: JsonOperation, given: Record<string, unknown>): boolean {
  if ("content" in given || "lines" in given) return false;
  return (
    name === "logs.append" || (name === "messages.send" && ("replyTo" in given || "to" in given))
  );
}

function wordsOf(command: Command): string {
  return command.parent ? `${wordsOf(command.parent)} ${command.name()}` : command.name();
}
