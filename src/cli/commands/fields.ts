import { type Command, Option } from "commander";
import { type Field, fromText } from "../../protocol/fields.ts";
import { readValue } from "../documents/document.ts";
import { parseJson } from "../documents/json.ts";
import { readLoosely } from "../documents/loose.ts";
import { withMoment } from "../documents/scalars.ts";
import { formOf, itemShape } from "../documents/shapes.ts";
import { readText } from "../documents/text.ts";
import { badInput } from "../exits.ts";
import { commaSeparated, kebabCase, repeated, sharedOptions } from "../flags.ts";

const TAKEN = ["help", "from", "all", ...sharedOptions().map((option) => option.name())];
/** Fields that hold plain text as often as JSON. */
const LOOSE = ["value", "answer", "content"];
/** Fields that are best read from a file, since other users of the machine can see flags. */
const SECRET_TEXTS = ["secret", "apiKey", "credential", "previous"];
const SECRETS = [...SECRET_TEXTS, "credentials", "mcpKeys"];
/** What plain text means in a field that takes an object. */
const SHORT_FORMS: Record<string, (text: string) => object> = {
  events: (text) => ({ types: commaSeparated(text) }),
  propose: (decision) => ({ decision }),
  task: (title) => ({ title }),
};

/** A field named like a flag of every command, such as `url`, becomes `--field-url`. */
export function flagOf({ name }: Field): string {
  const flag = kebabCase(name);
  return TAKEN.includes(flag) || flag.startsWith("no-") ? `--field-${flag}` : `--${flag}`;
}

export function addFieldOptions(command: Command, fields: Field[]): void {
  for (const field of fields) {
    const flag = flagOf(field);
    const help = helpOf(field);
    if (field.type === "boolean") {
      if (formOf(field.schema, "array")) command.option(`${flag} [list]`, help, wordList);
      else command.option(formOf(field.schema, "object") ? `${flag} [json]` : flag, help);
      command.option(flag.replace("--", "--no-"), `Set ${field.name} to false.`);
    } else if (field.type === "list") {
      const isWords = choicesOf(field) || ["events", "members"].includes(field.name);
      command.option(`${flag} <text>`, help, isWords ? commaSeparated : repeated);
    } else {
      command.option(`${flag} <${placeholderOf(field)}>`, help);
    }
  }
}

/** The flag may have been given bare before, which made it true. */
function wordList(value: string, before: unknown): string[] {
  return commaSeparated(value, Array.isArray(before) ? before : []);
}

function placeholderOf({ name, type, schema }: Field): string {
  if (LOOSE.includes(name) || (type === "json" && name in SHORT_FORMS)) return "text|json";
  if (SECRET_TEXTS.includes(name) || (type === "text" && formOf(schema, "object")))
    return "text|@file";
  return type === "json" ? "json|@file" : type;
}

function choicesOf({ schema }: Field) {
  return schema.enum ?? itemShape(schema).enum;
}

/** The input that the flags give. */
export async function readFieldOptions(command: Command, fields: Field[]) {
  const input: Record<string, unknown> = {};
  for (const field of fields) {
    const given: unknown = command.getOptionValue(new Option(flagOf(field)).attributeName());
    if (given === undefined) continue;
    if (Array.isArray(given)) input[field.name] = given.map((text) => readItem(field, text));
    else input[field.name] = typeof given === "string" ? await readField(field, given) : given;
  }
  return input;
}

export async function readField(field: Field, text: string): Promise<unknown> {
  if (LOOSE.includes(field.name)) return readLoosely(flagOf(field), text, field.schema);
  if (text === "null" && field.schema.anyOf?.some(({ type }) => type === "null")) return null;
  if (SECRET_TEXTS.includes(field.name) && text.startsWith("@")) return readSecret(text.slice(1));
  const shortForm = field.type === "json" && !/^\s*[{@]/.test(text) && SHORT_FORMS[field.name];
  if (shortForm) return shortForm(text);
  if (isJson(field, text)) return readJson(field, text);
  return fromText(field, withMoment(field.name, text));
}

async function readSecret(file: string): Promise<string> {
  return (await readText(file, file === "-" ? "standard input" : file)).trim();
}

/** An item of a list such as `evidence` is text or, in its other form, an object. */
function readItem(field: Field, text: string): unknown {
  const isObject = text.startsWith("{") && formOf(itemShape(field.schema), "object");
  return isObject ? parseFlag(field, text, `text, or JSON such as '{"a": 1}'`) : text;
}

/** A field such as `onFailure` is a word or, in its other form, an object. */
function isJson({ type, schema }: Field, text: string): boolean {
  return type === "json" || (formOf(schema, "object") !== undefined && /^[{@]/.test(text));
}

async function readJson(field: Field, text: string): Promise<unknown> {
  if (text.startsWith("@")) return readValue(text.slice(1), field.schema);
  return parseFlag(field, text, `JSON, such as '{"a": 1}' or '"text"', or @FILE`);
}

function parseFlag(field: Field, text: string, forms: string): unknown {
  const json = parseJson(text);
  if (!json) throw badInput(`${flagOf(field)} takes ${forms}.`);
  if (json.fault) throw badInput(`${flagOf(field)}: ${json.fault}`);
  return json.value;
}

function helpOf(field: Field): string {
  const { description, required, type, schema } = field;
  const choices = choicesOf(field);
  const isSecret = SECRETS.includes(field.name);
  const usual =
    type === "json" && typeof schema.default === "object" ? "" : String(schema.default ?? "");
  const remarks = [
    required && "required",
    isSecret && "give @FILE or @-, since other users can see flags",
    type === "list" && "repeatable",
    choices && `one of: ${choices.join(", ")}`,
    usual && `default: ${usual}`,
  ].filter(Boolean);
  return [description, remarks.length > 0 && `(${remarks.join("; ")})`].filter(Boolean).join(" ");
}
