import { Validator } from "@cfworker/json-schema";
import * as fc from "fast-check";
import { damageTo, jsonOf } from "./damage.ts";
import { placesIn } from "./places.ts";

/** With these spoilt, a call that is accepted would hold its reply back. */
const WAITS = ["wait", "configuration", "returnImmediately", "blocking"];

/** Of each kind, for a target that has as many places. */
const MOST_CASES = 12;

/** The published schema is the judge, read by a validator that has no part in the service's parsing. */
function isMalformed(target, { kind, at, way, input }) {
  if (target.isText?.(way, at)) return false;
  if (kind === "raw") return true;
  // The MCP library leaves an argument of this name out, before the service sees it.
  if (way === "mcp" && Object.hasOwn(input, "__proto__")) return false;
  const json = jsonOf(input);
  // Null stands for a field that is left out, and A2A ignores what it does not know.
  if (target.isLenient || json.includes("null")) return kind === "past";
  return !new Validator(target.schema, "2020-12").validate(JSON.parse(json)).valid;
}

/**
 * Spoilt inputs for a target, each `{ place, way, spoilt, mustRefuse }`. Most damage stops at the
 * parser, so much is drawn, and half of what is kept is that which gets past it to the rule.
 */
export async function casesFor(target, seed) {
  const places = [...placesIn(target.schema)].filter(({ at }) => !WAITS.includes(at.at(-1)));
  const count = Math.min(1 + places.length, MOST_CASES);
  const arbitrary = fc
    .tuple(fc.constantFrom(...places), fc.constantFrom(...Object.keys(target.ways)))
    .chain(([place, way]) => damageTo(place).map((damage) => ({ ...place, ...damage, way })));
  const drawn = await fc.sample(arbitrary, { seed, numRuns: 8 * count, unbiased: true });
  const spoilt = drawn.map((one) => ({ ...one, input: one.change(target.input, one.how) }));
  const distinct = [...new Map(spoilt.map((one) => [jsonOf(one.input), one])).values()];
  const passes = ({ kind, input }) => kind !== "raw" && target.parser.safeParse(input).success;
  const { true: passing = [], false: stopped = [] } = Object.groupBy(distinct, passes);
  const caseOf = (one, other) => ({
    place: one.at.join("."),
    way: one.way,
    spoilt: (input) => one.change(other ? other.change(input, other.how) : input, one.how),
    mustRefuse: !other && isMalformed(target, one),
  });
  // Some fields mean something only beside another.
  const partnerOf = (index) => (index % 2 ? passing[count + index] : undefined);
  return [
    ...stopped.slice(0, count).map((one) => caseOf(one)),
    ...passing.slice(0, count).map((one, index) => caseOf(one, partnerOf(index))),
  ];
}
