import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { DURATION } from "../../src/protocol/durations.ts";
import { plan } from "../../src/protocol/records/plans.ts";
import { contract } from "../../src/protocol/records/results.ts";
import { roleDraft } from "../../src/protocol/records/worlds.ts";
import { problem } from "../../src/protocol/refusals.ts";
import { code, link, table } from "./markdown.ts";

type Schema = z.core.JSONSchema.JSONSchema;
export type Side = "input" | "output";

export const schemaOf = (type: z.ZodType, io: Side): Schema => z.toJSONSchema(type, { io });

/** What a request can hold, where that has a name of its own. */
export const inputShapes: Record<string, Schema> = {
  PlannedTask: schemaOf(plan.shape.tasks.element, "input"),
  Contract: schemaOf(contract, "input"),
  Role: schemaOf(roleDraft, "input"),
};

/** Every schema with an `id` that an answer can hold. */
export const records: Record<string, Schema> =
  schemaOf(
    z.union([...Object.values(catalogue).map((operation) => operation.output), problem]),
    "output",
  ).$defs ?? {};

const shapes = Object.entries({ ...inputShapes, ...records });

const asSchema = (part: unknown): Schema => (typeof part === "object" ? { ...part } : {});

const fieldsIn = (schema: Schema): [string, Schema][] =>
  Object.entries(schema.properties ?? {}).map(([name, part]) => [name, asSchema(part)]);

/** The largest named shape whose fields an object has all of. */
function baseOf(schema: Schema): { name: string; shape: Schema } | undefined {
  const has = ([field]: [string, Schema]) => field in (schema.properties ?? {});
  return shapes
    .filter(([, shape]) => shape !== schema && shape.properties && fieldsIn(shape).every(has))
    .map(([name, shape]) => ({ name, shape }))
    .sort((one, other) => fieldsIn(other.shape).length - fieldsIn(one.shape).length)[0];
}

/** A type in words, with named shapes as links. */
export function typeOf(schema: Schema): string {
  const name = schema.$ref?.split("/").at(-1) ?? schema.id;
  if (name) return link(name);
  const forms = formsOf(schema);
  if (forms) return unionType(forms);
  if (schema.enum) return schema.enum.map((value) => code(String(value))).join(", ");
  if (schema.const !== undefined) return code(String(schema.const));
  if (schema.format === "date-time") return "time";
  if (schema.pattern === DURATION.source) return "duration";
  if (schema.type === "string") return "text";
  if (schema.type === "array") return `list of ${bracketed(asSchema(schema.items))}`;
  if (schema.type === "object") return objectType(schema);
  return String(schema.type ?? "any JSON");
}

function formsOf(schema: Schema): Schema[] | undefined {
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ type })) : schema.anyOf;
}

/** Where one item may stand for a list of one, the item is described once. */
function unionType(forms: Schema[]): string {
  const items = forms.flatMap((form) => (form.items ? typeOf(asSchema(form.items)) : []));
  const types = forms.map(typeOf).map((type) => (items.includes(type) ? "one alone" : type));
  return [...new Set(types)].join(" or ");
}

const bracketed = (schema: Schema) => (formsOf(schema) ? `(${typeOf(schema)})` : typeOf(schema));

const isRequired = (owner: Schema, name: string) => owner.required?.includes(name) ?? false;

function objectType(schema: Schema): string {
  const { items, hasMore } = schema.properties ?? {};
  if (items && hasMore) return `page of ${typeOf(asSchema(asSchema(items).items))}`;
  if (!schema.properties) {
    const values = asSchema(schema.additionalProperties);
    return Object.keys(values).length > 0 ? `map of ${bracketed(values)}` : "object";
  }
  const base = baseOf(schema);
  const own = fieldsIn(schema)
    .filter(([name, part]) => !part.not && !base?.shape.properties?.[name])
    .map(
      ([name, part]) => `${code(isRequired(schema, name) ? name : `${name}?`)}: ${typeOf(part)}`,
    );
  const braces = `{${own.join(", ")}}`;
  if (!base) return braces;
  return own.length > 0 ? `${link(base.name)} with ${braces}` : link(base.name);
}

/** An object's fields as a table, less those that it has from a named shape. */
export function fieldBlocks(schema: Schema, side: Side): string[] {
  const base = baseOf(schema);
  const isInherited = (name: string, part: Schema) =>
    base !== undefined &&
    isDeepStrictEqual(base.shape.properties?.[name], part) &&
    isRequired(base.shape, name) === isRequired(schema, name);
  const rows = fieldsIn(schema)
    .filter(([name, part]) => !isInherited(name, part))
    .map(([name, part]) => {
      const required = isRequired(schema, name);
      const type = side === "output" && !required ? `${typeOf(part)}, or absent` : typeOf(part);
      const usual = side === "input" ? defaultOf(part, required) : "";
      return [code(name), type, usual, part.description ?? ""];
    });
  const own = rows.length > 0 ? [table(["Field", "Type", "Default", "Meaning"], rows)] : [];
  if (!base || rows.length === fieldsIn(schema).length) return own;
  return [`The fields of ${link(base.name)}${own.length > 0 ? ", with these:" : "."}`, ...own];
}

function defaultOf({ default: value }: Schema, required: boolean): string {
  if (required) return "required";
  if (value === undefined) return "";
  return code(typeof value === "string" && value !== "" ? value : JSON.stringify(value));
}
