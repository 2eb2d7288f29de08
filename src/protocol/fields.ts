import { z } from "zod";
import type { Operation } from "./operation.ts";

/** One input field, as a query string, a command line or a reference page needs to know it. */
export interface Field {
  name: string;
  /** `list` is a list of texts; `json` is anything with more structure than that. */
  type: "text" | "number" | "boolean" | "list" | "json";
  required: boolean;
  description: string;
  schema: z.core.JSONSchema.JSONSchema;
}

type Schema = z.core.JSONSchema.JSONSchema;

const known = new WeakMap<Operation, Field[]>();

export function fieldsOf(operation: Operation): Field[] {
  const fields = known.get(operation) ?? describe(operation.input);
  known.set(operation, fields);
  return fields;
}

function describe(input: z.ZodObject): Field[] {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: "input" });
  return Object.entries(properties).map(([name, property]) => {
    const schema = typeof property === "object" ? property : {};
    const description = schema.description ?? "";
    return { name, type: typeOf(schema), required: required.includes(name), description, schema };
  });
}

/** The first form of a union is the plain one. */
function typeOf(schema: Schema): Field["type"] {
  const plain = schema.anyOf?.[0];
  if (plain) return typeOf(plain);
  if (schema.type === "string") return "text";
  if (schema.type === "integer" || schema.type === "number") return "number";
  if (schema.type === "boolean") return "boolean";
  const item = schema.type === "array" ? schema.items : undefined;
  const isList = typeof item === "object" && !Array.isArray(item) && typeOf(item) === "text";
  return isList ? "list" : "json";
}

/** Reads a field's value from text. What does not fit stays text, for the schema to refuse. */
export function fromText(field: Field | undefined, text: string): unknown {
  if (field?.type === "number" && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (field?.type === "boolean" && /^(true|false)$/.test(text)) return text === "true";
  return text;
}
