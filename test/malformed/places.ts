import { z } from "zod";
import { range } from "../harness.ts";

/** An input's schema as it is published, with nothing left to look up. */
export function publishedSchema(input) {
  const { $defs, ...root } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const inline = (_, part) => (part?.$ref ? $defs[part.$ref.split("/").at(-1)] : part);
  return JSON.parse(JSON.stringify(root, inline));
}

export const isObject = (value) => value?.constructor === Object;

const formsOf = (schema) =>
  (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ??
  [schema.type].flat().map((type) => ({ ...schema, type }));

/** A value that is likely to fit, to stand beside the one that is broken. */
export function plainest(given) {
  const [schema] = formsOf(given);
  if (schema.enum || "const" in schema) return schema.enum?.[0] ?? schema.const;
  if (schema.type === "array") return range(schema.minItems ?? 0).map(() => plainest(schema.items));
  if (schema.type === "object") {
    const names = schema.required ?? [];
    return Object.fromEntries(names.map((name) => [name, plainest(schema.properties[name])]));
  }
  if (schema.type !== "string")
    return schema.type === "boolean" || Math.max(schema.minimum ?? 1, 1);
  const fits = (text) => new RegExp(schema.pattern ?? "", "u").test(text);
  return ["ann", "1h", "text/plain", "a".repeat(40)].find(fits) ?? "ann";
}

/**
 * Every place in an input, however deep, once for each form that it may take. `change(input, how)`
 * gives a copy with `how(value)` there, and makes whatever must lie around it.
 */
export function* placesIn(whole, at = [], change = (input, how) => how(input)) {
  for (const schema of formsOf(whole)) {
    yield { at, schema, change };
    const fields = (old) => ({ ...plainest(schema), ...(isObject(old) && old) });
    const inField = (name) => (input, how) =>
      change(input, (old) => ({ ...fields(old), [name]: how(fields(old)[name]) }));
    for (const [name, field] of Object.entries(schema.properties ?? {}))
      yield* placesIn(field, [...at, name], inField(name));

    if (schema.propertyNames) {
      const asName = (input, how) =>
        change(input, () => ({ [how("ann")]: plainest(schema.additionalProperties) }));
      yield* placesIn(schema.propertyNames, [...at, "(name)"], asName);
      yield* placesIn(schema.additionalProperties, [...at, "ann"], inField("ann"));
    }
    if (schema.items) {
      const items = (old) => (Array.isArray(old) ? old : plainest(schema));
      const inFirst = (input, how) =>
        change(input, (old) => [how(items(old)[0]), ...items(old).slice(1)]);
      yield* placesIn(schema.items, [...at, 0], inFirst);
    }
  }
}

/** The values that are one past each of a place's stated limits. */
export function* pastLimits(schema) {
  const { maxLength, maxItems, maxProperties, minimum, maximum } = schema;
  if (maxLength !== undefined) yield "a".repeat(maxLength + 1);
  if (maxItems !== undefined) yield Array(maxItems + 1).fill(plainest(schema.items));
  if (maxProperties !== undefined) {
    const value = plainest(schema.additionalProperties);
    yield Object.fromEntries(range(maxProperties + 1).map((n) => [`n${n}`, value]));
  }
  if (minimum !== undefined) yield minimum - 1;
  if (maximum !== undefined) yield maximum + 1;
}
