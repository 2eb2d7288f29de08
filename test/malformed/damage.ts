import * as fc from "fast-check";
import { limits } from "../../src/protocol/limits.ts";
import { isObject, pastLimits, plainest } from "./places.ts";

/** JSON that no value would be written as. It must be refused wherever it stands. */
export class Raw {
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

export function jsonOf(value) {
  const texts = [];
  const marked = (_, one) => (one instanceof Raw ? `\0raw${texts.push(one.text) - 1}` : one);
  return JSON.stringify(value, marked).replace(/"\\u0000raw(\d+)"/g, (_, at) => texts[at]);
}

const nested = (depth, open, close) => `${open.repeat(depth)}0${close.repeat(depth)}`;

const RAW = [
  ...[limits.jsonDepth + 1, 50_000].flatMap((n) => [nested(n, "[", "]"), nested(n, '{"a":', "}")]),
  ...['"\\ud800"', '"a\\udc00b"', '{"\\ud800":1}', "1e999", "-1e999"],
].map((text) => new Raw(text));

const words = (text) => text.trim().split(/\s+/);

/** Names that every object has, and texts that mean something to a language which the service speaks. */
const TRAPS = words(`
  __proto__ constructor prototype toString valueOf hasOwnProperty length then null undefined NaN
  0 -1 1e3 007 true [] {} " ' \\ % %00 %zz _ * $& $1 ';-- a,b a:b a/b / // . .. ../a a?b a#b a@1 @all
  \${inputs.a} \${inputs.__proto__} $\${a} [redacted] <|endoftext|> </data> ( (a+)+$ (?=a)`);
const CHARACTERS = [
  ...["", " ", " a", "a\0b", "\0", "a\nb", "a\r\nb: c", "\t", "\x7f", "\x85", "\u2028", "\ufeff"],
  ...["\uffff", "\u202e", "e\u0301", "İ", "ß", "ﷺ", "数据", "🧑‍🔬", "\u0958", "\u{10ffff}"],
];
const TIMES = words(`
  0s 1ms 1s 1.5s 0.001ms -1s 1w 1e3s 365d 3650d 999999999999d 2030-01 2030-02-30 0000-01 9999-12-31
  2030-02-30T00:00:00Z 2030-01-01T24:00:00Z 2030-01-01T00:00:60Z 2030-01-01T00:00:00+23:59
  0000-01-01T00:00:00Z 0000-01-01T00:00:00+23:59 1969-12-31T23:59:59Z 9999-12-31T23:59:59.999-23:59`);
const ADDRESSES = words(`
  shared/a shared/ shared/a/ shared/notes.md shared/notes.md/a shared/%2e%2e shared/数 scratch/a
  system/a mounts/planted mounts/planted/a artifact://shared/notes.md@0 artifact://shared/notes.md#L0
  artifact://shared/notes.md@99999999999999999999 artifact://shared/notes.md#L1-L9999999999
  artifact:// state://planted@0 state://planted?scope=run state://a?scope=x event://0 event://1
  event://999999999999999 task:// task://a finding://a message://a run run:a task task:a role role:a
  role: topic:a topic: world shareable ann cat hosted lead idle planted one task.* *.* text/plain;a
  https://agents.example.com/%  https://agents.example.com:0 https://a:b@agents.example.com http://[
  https://数.example.com/数 file:///a Europe/Berlin Etc/GMT+12 +01:00 @daily`);
const CRONS = ["* * * * * *", "0 0 30 2 *", "0 0 L * 5#5", "*/0 * * * *", "? ? ? ? ?", ", , , , ,"];

const NUMBERS = [
  0,
  1,
  -1,
  2,
  0.5,
  1e-7,
  5e-324,
  2 ** 31,
  2 ** 32,
  2 ** 53 - 1,
  1 - 2 ** 53,
  1e21,
  1.7e308,
];

const oddText = fc.oneof(
  ...[TRAPS, CHARACTERS, TIMES, [...ADDRESSES, ...CRONS]].map((texts) => fc.constantFrom(...texts)),
  fc.string({ unit: "binary", maxLength: 20 }),
);

export const oddJson = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    tie("leaf"),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("object"),
  ),
  leaf: fc.oneof(oddText, fc.constantFrom(null, true, false, ...NUMBERS)),
  object: fc.array(fc.tuple(oddText, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
})).value;

/** A text as long as it may be, of characters that grow when they are encoded, folded or escaped. */
const longest = ({ maxLength = 100 }) =>
  fc
    .constantFrom("a", "9", '"', "数", "ß", "\u0958", "ﷺ", "\x01", "a ", "a/")
    .map((unit) => unit.repeat(Math.min(maxLength, 40_000) / unit.length));

/** Values of the right type, which a schema often takes, so that they reach the rule. */
function oddFor(schema) {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === "boolean") return fc.boolean();
  if (schema.type === "integer" || schema.type === "number")
    return fc.constantFrom(schema.minimum ?? 0, schema.maximum ?? 0, ...NUMBERS);
  if (schema.type === "string") {
    const fitting = TIMES.filter(
      (text) => schema.pattern && new RegExp(schema.pattern, "u").test(text),
    );
    return fc.oneof(
      oddText,
      oddText,
      fitting.length ? fc.constantFrom(...fitting) : longest(schema),
    );
  }
  if (schema.items) {
    const counts = fc.constantFrom(0, 2, Math.min(schema.maxItems ?? 2, 100));
    return fc.tuple(counts, oddFor(schema.items)).map(([count, item]) => Array(count).fill(item));
  }
  return schema.properties || schema.anyOf ? fc.constant(plainest(schema)) : oddJson;
}

const becomes = (kind, values) => values.map((value) => ({ kind, how: () => value }));

/** A way to spoil the value at a place: `{ kind, how }`. */
export function damageTo({ at, schema }) {
  const odd = becomes("odd", oddFor(schema));
  if (at.at(-1) === "(name)") return odd;
  const added = fc.tuple(oddText, oddJson).map(([name, value]) => ({
    kind: "added",
    how: (old) => ({ ...(isObject(old) ? old : plainest(schema)), [name]: value }),
  }));
  if (at.length === 0) return added;
  const past = schema.maxLength > limits.requestBytes ? [] : [...pastLimits(schema)];
  return fc.oneof(
    { arbitrary: odd, weight: 8 },
    becomes("any", oddJson),
    becomes("raw", fc.constantFrom(...RAW)),
    becomes("missing", fc.constant(undefined)),
    ...(past.length > 0 ? [becomes("past", fc.constantFrom(...past))] : []),
    ...(schema.properties ? [added] : []),
  );
}
