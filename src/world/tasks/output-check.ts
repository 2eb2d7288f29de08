import { dereference, format, type Schema, validate } from "@cfworker/json-schema";
import { fieldName } from "../../kernel/issues.ts";
import { Meter, OverBudget } from "../../kernel/meter.ts";
import { compile } from "../../kernel/patterns.ts";
import { limits } from "../../protocol/limits.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { cut } from "../../protocol/text.ts";
import { type Lookup, onSameValue, PATTERN_FORMAT, partsOf, schema } from "./output-schema.ts";

/** The validator copies its errors at each level, unseen by the meter. Past so many, steps cost more. */
const FREE_LEVELS = 64;
/** Each error spells out its place, which may be as long as the output. */
const MOST_ERRORS = 2 * limits.problemItems;

/** How an output falls short of a schema that `schemaFaults` has passed. */
export function outputFaults(given: object, output: unknown): Fault[] {
  const parsed = schema.parse(given) as Schema;
  const lookup = dereference(parsed);
  const added: string[] = [];
  try {
    const levels = longestChain(lookup) * depthOf(output);
    const meter = new Meter(limits.schemaSteps / Math.max(1, levels / FREE_LEVELS));
    for (const { format: name } of partsOf(lookup)) {
      if (name === undefined || name in format) continue;
      format[name] = matcherFor(name.slice(PATTERN_FORMAT.length), meter);
      added.push(name);
    }
    const { errors } = validate(
      meter.watch(output),
      meter.watch(parsed),
      "2020-12",
      meter.watch(lookup),
      false,
    );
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

/** The most parts that apply to one value, each within the last. */
function longestChain(lookup: Lookup): number {
  const lengths = new Map<Schema, number>();
  const from = (part: Schema): number => {
    const length = lengths.get(part) ?? 1 + greatest(onSameValue(lookup, part).map(from));
    lengths.set(part, length);
    return length;
  };
  return greatest(partsOf(lookup).map(from));
}

function depthOf(value: unknown): number {
  const within = typeof value === "object" && value !== null ? Object.values(value) : [];
  return 1 + greatest(within.map(depthOf));
}

const greatest = (numbers: number[]) => numbers.reduce((most, one) => Math.max(most, one), 0);

/** Compiles on first use. All of a schema's patterns were within `compileSteps` when it was given. */
function matcherFor(source: string, meter: Meter): (text: string) => boolean {
  let compiled: ReturnType<typeof compile> | undefined;
  return (text) => {
    compiled ??= compile(source);
    meter.spend((text.length * compiled.programSize()) / 16);
    return compiled.matcher(text).find();
  };
}

type SchemaError = ReturnType<typeof validate>["errors"][number];

/** Drops the errors that only say that something inside went wrong. */
function mostExact(errors: SchemaError[]): SchemaError[] {
  const wrappers = ["properties", "items", "prefixItems", "$ref", "allOf", "additionalProperties"];
  const exact = errors.filter(({ keyword }) => !wrappers.includes(keyword)).slice(0, MOST_ERRORS);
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
  const said = cut(error.replace(`format "${PATTERN_FORMAT}`, 'the pattern "'), 300);
  return { field, message: `does not fit the contract's schema: ${said}` };
}
