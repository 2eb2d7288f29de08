import { dereference, type Schema } from "@cfworker/json-schema";
import { z } from "zod";
import { PROTO, PROTO_FAULT } from "../../kernel/input.ts";
import { check, faultOf as faultOfIssue } from "../../kernel/issues.ts";
import { OverBudget } from "../../kernel/meter.ts";
import { Patterns } from "../../kernel/patterns.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { findCycle } from "./cycles.ts";

/**
 * The validator would run a `pattern` on the built-in engine, which can take exponential time.
 * So each one is rewritten as a `format` of this name, and run by RE2 in linear time.
 */
export const PATTERN_FORMAT = "pattern ";

/** Any JSON may stand here. It is dropped, or a `$ref` could make a schema of it unchecked. */
const annotation = z.unknown().transform(() => undefined);

const type = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const count = z.int().min(0);
const names = z.array(z.string());
const byName = (value: z.ZodType) =>
  z
    .unknown()
    .refine((given) => !Object.hasOwn(Object(given), PROTO), { path: [PROTO], error: PROTO_FAULT })
    .pipe(z.record(z.string(), value));
const all = (value: z.ZodType, keywords: string) =>
  Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, value]));

/** JSON Schema 2020-12, read strictly: a misspelt keyword would otherwise check nothing. */
export const schema: z.ZodType = z.lazy(() => z.union([z.boolean(), keywords]));
const keywords: z.ZodType = z
  .strictObject({
    ...all(z.string(), "$schema $id $ref $anchor $comment title description format"),
    ...all(z.string(), "contentEncoding contentMediaType"),
    ...all(annotation, "default examples deprecated readOnly writeOnly"),
    ...all(z.number(), "minimum maximum exclusiveMinimum exclusiveMaximum"),
    ...all(count, "minLength maxLength minItems maxItems minContains maxContains"),
    ...all(count, "minProperties maxProperties"),
    ...all(schema, "items contains additionalProperties propertyNames not if then else"),
    ...all(schema, "unevaluatedItems unevaluatedProperties"),
    ...all(z.array(schema).min(1), "allOf anyOf oneOf prefixItems"),
    ...all(byName(schema), "properties dependentSchemas $defs definitions"),
    type: z.union([type, z.array(type)]),
    const: z.unknown(),
    enum: z.array(z.unknown()).min(1),
    required: names,
    dependentRequired: byName(names),
    multipleOf: z.number().positive(),
    uniqueItems: z.boolean(),
    pattern: z.string().max(limits.patternChars),
    patternProperties: z.never("is not supported; use propertyNames with additionalProperties"),
  })
  .partial()
  .transform(({ pattern: given, ...rest }: Record<string, unknown>) => {
    // Measuring a text reads it unseen by the meter. The empty pattern has that paid for.
    const pattern = given ?? ("minLength" in rest || "maxLength" in rest ? "" : undefined);
    // As in the standard, the caller's own `format` only describes.
    return { ...rest, format: pattern === undefined ? undefined : PATTERN_FORMAT + pattern };
  });

/** What one request has had checked so far. */
interface Checked {
  soundSchemas: Set<string>;
  patterns: Patterns;
}

const checkedIn = new WeakMap<object, Checked>();

/**
 * What is wrong with a schema that a contract gives. Calls with the same `request`, which is any
 * object that stands for it, share one budget and check no schema or pattern twice.
 */
export function schemaFaults(given: object, at: string, request: object = {}): Fault[] {
  const checked = checkedIn.get(request) ?? { soundSchemas: new Set(), patterns: new Patterns() };
  checkedIn.set(request, checked);
  const text = JSON.stringify(given);
  if (checked.soundSchemas.has(text)) return [];

  const parsed = check(schema, given);
  if (parsed.issues) {
    const faults = parsed.issues.map(faultOfIssue);
    return faults.map(({ field, message }) => ({ field: `${at}.${field}`, message }));
  }
  const lookup = lookupOf(parsed.data as Schema, text.length * limits.schemaSpread);
  const message =
    typeof lookup === "string"
      ? lookup
      : (referenceFault(lookup) ?? patternFault(lookup, checked.patterns));
  if (message) return [{ field: at, message }];
  checked.soundSchemas.add(text);
  return [];
}

export type Lookup = ReturnType<typeof dereference>;

/** A schema's parts by their addresses, or its fault. An address repeats every name above it. */
function lookupOf(parsed: Schema, characters: number): Lookup | string {
  const lookup: Lookup = Object.create(null);
  let room = characters;
  const set = (_: Lookup, address: string, part: Schema) => {
    room -= address.length;
    return room >= 0 && Reflect.set(lookup, address, part);
  };
  try {
    dereference(parsed, new Proxy(lookup, { set }));
    return lookup;
  } catch {
    return room < 0
      ? "has too many parts below long names or an $id; shorten those, or move the parts to $defs"
      : "has an $id or $ref that is repeated or is not a URI";
  }
}

const isObject = (part: Schema | boolean | undefined) => typeof part === "object";
export const partsOf = (lookup: Lookup) => Object.values(lookup).filter(isObject);

const targetOf = (lookup: Lookup, part: Schema) => lookup[part.__absolute_ref__ ?? ""];

/** The parts that a part applies to the very value that it is applied to. */
export const onSameValue = (lookup: Lookup, part: Schema) =>
  [targetOf(lookup, part), part.not, part.if, part.then, part.else]
    .concat(part.allOf, part.anyOf, part.oneOf, Object.values(part.dependentSchemas ?? {}))
    .filter(isObject);

function referenceFault(lookup: Lookup): string | undefined {
  const referring = partsOf(lookup).filter((part) => part.$ref !== undefined);
  const broken = referring.find((part) => targetOf(lookup, part) === undefined);
  if (broken) return `has a $ref to ${quote(broken.$ref ?? "")}, which is not in it`;

  const cycle = findCycle(referring, (part) => onSameValue(lookup, part));
  const endless = cycle?.find((part) => part.$ref !== undefined);
  if (!endless) return undefined;
  return `has a $ref to ${quote(endless.$ref ?? "")}, which leads back to itself; recur only within properties or items`;
}

function patternFault(lookup: Lookup, patterns: Patterns): string | undefined {
  const sources = partsOf(lookup).flatMap(
    (part) => part.format?.slice(PATTERN_FORMAT.length) ?? [],
  );
  try {
    const unusable = sources.find((source) => patterns.faultOf(source));
    if (unusable === undefined) return undefined;
    return `has the pattern ${quote(unusable)}, which ${patterns.faultOf(unusable)}`;
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return `takes the request's patterns over the limit of ${limits.compileSteps} steps to compile; use fewer or simpler ones`;
  }
}
