import { expect, test } from "vitest";
import { z } from "zod";
import { catalogue } from "../../src/protocol/catalogue.ts";
import { limits } from "../../src/protocol/limits.ts";
import { declarations } from "../../src/protocol/tools/declarations.ts";
import { pastLimits, placesIn, publishedSchema } from "./places.ts";
import { targetsIn } from "./targets.ts";
import { newTrial } from "./trial.ts";

/** A pattern bounds a text if it spans all of it, and has no endless repeat outside a look-ahead. */
function boundsLength(pattern = "") {
  const bare = pattern.replace(/\\.|\[[^\]]*\]/g, "a").replace(/^\^\(\?!.*\$\)/, "^");
  return /^\^.*\$$/.test(bare) && !/[*+]|,\}/.test(bare);
}

const isFree = ({ type, properties, propertyNames }) =>
  type === undefined || (type === "object" && !properties && !propertyNames);

function isBounded(schema) {
  if (schema.enum || "const" in schema) return true;
  if (schema.type === "string") return "maxLength" in schema || boundsLength(schema.pattern);
  if (schema.type === "array") return "maxItems" in schema;
  if (schema.propertyNames) return "maxProperties" in schema;
  if (schema.properties) return schema.additionalProperties === false;
  const isNumber = schema.type === "integer" || schema.type === "number";
  return !isNumber || ("minimum" in schema && "maximum" in schema);
}

const unboundedIn = (input) =>
  [...placesIn(publishedSchema(input))].filter(({ schema }) => !isBounded(schema));

test("every text, list, record and number of every operation and tool states its bound", () => {
  const inputs = [
    ...Object.entries(catalogue).map(([name, { input }]) => [name, input]),
    ...Object.entries(declarations).map(([name, { fields }]) => [name, z.strictObject(fields)]),
  ];
  // A caller's own number is only kept and compared, so it may be any that JSON can hold.
  const isOwnNumber = ({ at, schema }) =>
    schema.type === "number" && at.some((field) => ["answer", "enum", "when"].includes(field));
  const unbounded = inputs.flatMap(([name, input]) =>
    unboundedIn(input).flatMap((place) =>
      isOwnNumber(place) ? [] : `${name} ${place.at.join(".")}`,
    ),
  );
  expect(unbounded).toEqual([]);
});

test.each([
  ["text", z.string().regex(/^a+$/)],
  ["list", z.array(z.boolean())],
  ["record", z.record(z.string().max(1), z.boolean())],
  ["object", z.object({ a: z.boolean() })],
  ["number", z.number().min(0)],
])("a %s with no bound is noticed", (_, field) => {
  expect(unboundedIn(z.strictObject({ field })).map(({ at }) => at)).toEqual([["field"]]);
});

/** Enough to find a caller and its role. */
const FEW_STATEMENTS = 30;

test("one past any stated limit is refused, at next to no cost, and changes nothing (G1)", async () => {
  const trial = await newTrial();
  for (const target of targetsIn(trial)) {
    const token = await target.tokenFor?.();
    const [send] = Object.values(target.ways);
    for (const { at, schema, change } of placesIn(target.schema)) {
      for (const value of pastLimits(schema)) {
        const what = `${target.name} ${at.join(".")}`;
        const input = change(target.input, () => value);
        const demands = {
          mustRefuse: true,
          mayKeep: target.mayKeep,
          mostStatements: FEW_STATEMENTS,
        };
        const { refusal } = await trial.judge(what, () => send(input, token), demands);
        const field = at.findLast(
          (name) => typeof name === "string" && !/^(ann|\(name\))$/.test(name),
        );
        if (refusal && !refusal.detail.includes(field) && !refusal.limit)
          trial.faults.push(`${what}: was refused for something else (${refusal.detail})`);
      }
    }
  }
  console.info(`Limits passed: ${trial.counts.sent}`);
  expect(trial.faults.join("\n")).toBe("");
  expect(trial.counts.sent).toBeGreaterThan(2000);
}, 600_000);

/** Their JSON, like a plan's `inputs`, is bounded by `storedPlanBytes`, `planBytes` or the request. */
const AS_LARGE_AS_A_REQUEST = /^(plans\.put|schedules\.create|calls\.batch|tools\.call)$/;

test("a caller's own JSON has a limit well below that of a request", async () => {
  const trial = await newTrial();
  const value = { text: "a ".repeat(limits.requestBytes * 0.45) };
  for (const target of targetsIn(trial)) {
    if (!target.ways.http || AS_LARGE_AS_A_REQUEST.test(target.name)) continue;
    for (const { at, schema, change } of placesIn(target.schema)) {
      if (!isFree(schema) || at[0] === "inputs") continue;
      const what = `${target.name} ${at.join(".")}`;
      const { status, refusal } = await trial.judge(what, () =>
        target.ways.http(change(target.input, () => value)),
      );
      if (status !== 413) trial.faults.push(`${what}: answered ${status} (${refusal?.detail})`);
    }
  }
  expect(trial.faults.join("\n")).toBe("");
  expect(trial.counts.sent).toBeGreaterThan(30);
}, 600_000);
