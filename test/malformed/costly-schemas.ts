const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ref = (index) => ({ $ref: `#/$defs/${index}` });
const fields = (count, value) => Object.fromEntries(times(count, (n) => [`k${n}`, value]));

/** `leaf`, behind so many references, each of which `link` makes from the next. */
function linked(count, link, leaf) {
  const links = times(count, (index) => [index, link(ref(index + 1))]);
  return { ...ref(0), $defs: { ...Object.fromEntries(links), [count]: leaf } };
}

/** Applies `leaf` to one value a thousand million times. */
const fan = (leaf, keyword = "allOf") =>
  linked(9, (next) => ({ [keyword]: times(10, () => next) }), leaf);
const nested = (depth, wrap, leaf) => times(depth, () => 0).reduce(wrap, leaf);

const LONG = "é".repeat(60_000);

/** Each is `[schema, output]`, within the limits on their sizes. */
export const COSTLY_TO_APPLY = {
  "a pattern that backtracks": [{ pattern: "^(a+)+$" }, `${"a".repeat(100_000)}!`],
  "a large pattern on a long text": [{ pattern: "(?:[ab]?){600}c" }, "ab".repeat(60_000)],
  "a pattern with many states": [
    fan({ pattern: "a[ab]{30}c" }),
    times(5000, (n) => n.toString(2))
      .join("")
      .replaceAll("0", "a")
      .replaceAll("1", "b"),
  ],
  "a fan of patterns on an empty text": [fan({ pattern: "(?:a?){900}b" }), ""],
  "a fan of allOf": [fan({ type: "string" }), 1],
  "a fan of anyOf": [fan({ type: "string" }, "anyOf"), 1],
  "a fan that measures a long text": [fan({ minLength: 1 }), "a".repeat(120_000)],
  "a fan that measures a long key": [
    { $defs: fan({ maxLength: 1e6 }).$defs, propertyNames: ref(0) },
    { [LONG]: 1 },
  ],
  "a fan over a long key": [fan({ additionalProperties: true }), { [LONG]: 1 }],
  "a fan of multipleOf": [fan({ multipleOf: 5e-324 }), 1.7e308],
  "a fan of a huge enum": [fan({ enum: times(20_000, (n) => n) }), -1],
  "a fan of a huge const": [fan({ const: fields(9000, 0) }), fields(9000, 1)],
  "uniqueItems of many numbers": [{ uniqueItems: true }, times(20_000, (n) => n)],
  "many faults below a long key": [
    { additionalProperties: { items: { type: "null" } } },
    { [LONG.slice(0, 30_000)]: times(20_000, () => 0) },
  ],
  "many faults at the end of a chain": [
    { allOf: times(20, () => ref(0)), $defs: linked(400, (next) => next, { items: false }).$defs },
    times(45_000, () => 0),
  ],
  "many faults deep in a recursion": [
    linked(2, (next) => ({ allOf: [next] }), {
      if: { maxItems: 1 },
      else: { items: false },
      items: ref(0),
    }),
    nested(
      58,
      (inner) => [inner],
      times(30_000, () => 0),
    ),
  ],
  "unevaluated fields at the end of a chain": [
    linked(200, (next) => ({ allOf: [next] }), {
      allOf: times(200, () => ({ unevaluatedProperties: false })),
    }),
    fields(9000, 0),
  ],
};

export const COSTLY_TO_READ = {
  "many schemas below a long name": {
    properties: { [LONG.slice(0, 20_000)]: { allOf: times(15_000, () => ({})) } },
  },
  "many references below a long $id": {
    $id: `https://a.test/${"a".repeat(60_000)}`,
    items: { allOf: times(5000, () => ({ $ref: "#" })) },
  },
  "an $id at every level": nested(55, (items, _, n) => ({ $id: `a${n}`, items }), {
    allOf: times(30_000, () => ({})),
  }),
  "many mistakes deep in a schema": nested(55, (not) => ({ not }), {
    required: times(60_000, () => 0),
  }),
  "many unknown keywords": { allOf: times(10_000, () => ({ abcd: 1 })) },
};
