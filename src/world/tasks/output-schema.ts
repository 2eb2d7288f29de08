import { dereference, format, type Schema, validate } from "@cfworker/json-schema";
import { RE2JS } from "re2js";
import { z } from "zod";
import { faultsIn, fieldName } from "../../kernel/input.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { Meter, OverBudget } from "./meter.ts";

/**
 * The validator would run a `pattern` on the built-in engine, which can take exponential time.
 * So each one is rewritten as a `format` of this name, and run by RE2 in linear time.
 */
const PATTERN_FORMAT = "pattern ";

const compile = (pattern: string) => RE2JS.compile(RE2JS.translateRegExp(pattern));

const pattern = z
  .string()
  .max(limits.patternChars, { abort: true })
  .refine((text) => {
    try {
      return compile(text).programSize() <= limits.patternSteps;
    } catch {
      return false;
    }
  }, "must be a regular expression of modest size, with no look-around or back-reference");

const type = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const count = z.int().min(0);
const names = z.array(z.string());
const all = (value: z.ZodType, keywords: string) =>
  Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, value]));

/** JSON Schema 2020-12, read strictly: a misspelt keyword would otherwise check nothing. */
const schema: z.ZodType = z.lazy(() => z.union([z.boolean(), keywords]));
const keywords: z.ZodType = z
  .strictObject({
    ...all(z.string(), "$schema $id $ref $anchor $comment title description format"),
    ...all(z.string(), "contentEncoding contentMediaType"),
    ...all(z.unknown(), "const default examples deprecated readOnly writeOnly"),
    ...all(z.number(), "minimum maximum exclusiveMinimum exclusiveMaximum"),
    ...all(count, "minLength maxLength minItems maxItems minContains maxContains"),
    ...all(count, "minProperties maxProperties"),
    ...all(schema, "items contains additionalProperties propertyNames not if then else"),
    ...all(schema, "unevaluatedItems unevaluatedProperties"),
    ...all(z.array(schema).min(1), "allOf anyOf oneOf prefixItems"),
    ...all(z.record(z.string(), schema), "properties dependentSchemas $defs definitions"),
    type: z.union([type, z.array(type)]),
    enum: z.array(z.unknown()).min(1),
    required: names,
    dependentRequired: z.record(z.string(), names),
    multipleOf: z.number().positive(),
    uniqueItems: z.boolean(),
    pattern,
    patternProperties: z.never("is not supported; use propertyNames with additionalProperties"),
  })
  .partial()
  // As in the standard, `format` only describes.
  .transform(({ pattern, ...rest }: Record<string, unknown>) => ({
    ...rest,
    format: pattern === undefined ? undefined : PATTERN_FORMAT + pattern,
  }));

/** What is wrong with a schema that a contract gives. */
export function schemaFaults(given: object, at: string): Fault[] {
  const faults = faultsIn(schema, given, at);
  if (faults.length > 0) return faults;
  try {
    const lookup = dereference(schema.parse(given) as Schema);
    const isBroken = (part: Schema | boolean): part is Schema =>
      typeof part === "object" && part.$ref !== undefined && !lookup[part.__absolute_ref__ ?? ""];
    const broken = Object.values(lookup).find(isBroken);
    if (broken)
      return [
        { field: at, message: `has a $ref to ${quote(broken.$ref ?? "")}, which is not in it` },
      ];
  } catch {
    return [{ field: at, message: "has an $id or $ref that is repeated or is not a URI" }];
  }
  return [];
}

/** How an output falls short of a schema that `schemaFaults` has passed. */
export function outputFaults(given: object, output: unknown): Fault[] {
  const meter = new Meter(limits.schemaSteps);
  const metered = meter.watch(schema.parse(given) as Schema);
  const added: string[] = [];
  try {
    const lookup = dereference(metered);
    for (const part of Object.values(lookup)) {
      const name = typeof part === "object" ? part.format : undefined;
      if (name === undefined || name in format) continue;
      format[name] = matcherFor(name.slice(PATTERN_FORMAT.length), meter);
      added.push(name);
    }
    const { errors } = validate(meter.watch(output), metered, "2020-12", lookup, false);
    return mostExact(errors).map(faultOf);
  } catch (error) {
    if (!(error instanceof OverBudget || error instanceof RangeError)) throw error;
    return [
      {
        field: "output",
        message: "takes too long to check against the contract's schema; make one of them simpler",
      },
    ];
  } finally {
    for (const name of added) delete format[name];
  }
}

function matcherFor(source: string, meter: Meter): (text: string) => boolean {
  const compiled = compile(source);
  meter.spend(compiled.programSize());
  return (text) => {
    meter.spend((text.length * compiled.programSize()) / 16);
    return compiled.matcher(text).find();
  };
}

type SchemaError = ReturnType<typeof validate>["errors"][number];

/** Drops the errors that only say that something inside went wrong. */
function mostExact(errors: SchemaError[]): SchemaError[] {
  const wrappers = ["properties", "items", "prefixItems", "$ref", "allOf", "additionalProperties"];
  const exact = errors.filter(({ keyword }) => !wrappers.includes(keyword));
  const faulted = new Set(
    exact.filter((one) => one.keyword !== "false").map((one) => one.instanceLocation),
  );
  return exact.filter((one) => one.keyword !== "false" || !faulted.has(one.instanceLocation));
}

function faultOf({ instanceLocation, keyword, error }: SchemaError): Fault {
  const part = (text: string) => decodeURI(text).replaceAll("~1", "/").replaceAll("~0", "~");
  const path = instanceLocation.split("/").slice(1).map(part);
  const field = fieldName([
    "output",
    ...path.map((key) => (/^\d+$/.test(key) ? Number(key) : key)),
  ]);
  if (keyword === "false") return { field, message: "is not allowed by the contract's schema" };
  const said = error
    .replace(`format "${PATTERN_FORMAT}`, 'the pattern "')
    .slice(0, 300)
    .toWellFormed();
  return { field, message: `does not fit the contract's schema: ${said}` };
}
