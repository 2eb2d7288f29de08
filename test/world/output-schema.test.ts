import { RE2JS } from "re2js";
import { afterEach, expect, test, vi } from "vitest";
import { schemaFaults } from "../../src/world/tasks/output-schema.ts";
import { claim, newWorld, range, refusal } from "../harness.ts";

afterEach(() => vi.restoreAllMocks());

const anyOf = (patterns) => ({ anyOf: patterns.map((pattern) => ({ pattern })) });
const costly = (n) => `a{999}b{900}${n}`;

test.each([
  [{ $ref: "#" }, '"#", which leads back to itself'],
  [{ anyOf: [{ type: "null" }, { not: { $ref: "#" } }] }, "leads back"],
  [{ $defs: { a: { $ref: "#/$defs/b" }, b: { allOf: [{ $ref: "#/$defs/a" }] } } }, "leads back"],
  [{ $ref: "#/examples", examples: { pattern: "^(a+)+$" } }, "which is not in it"],
  [{ pattern: "(?=a)" }, 'the pattern "(?=a)", which may have no look-around'],
  [{ type: "strng" }, 'type must be "object", "array", "string", "number", "integer", "boolean"'],
  ["many large patterns", "over the limit of 500000", anyOf(range(500).map(costly))],
  ["Unicode classes", "over the limit", anyOf(range(20).map((n) => `^\\pL{900}${n}$`))],
  ["folded ranges", "over the limit", { pattern: `(?i)${"[B-\u{1e900}]".repeat(80)}` }],
])("a schema of %j is refused when the task is made", async (name, words, output = name) => {
  const { admin } = await newWorld();
  const problem = await refusal(admin.tasks.create({ title: "x", contract: { output } }));
  expect(problem).toMatchObject({ code: "unacceptable", detail: expect.stringContaining(words) });
});

test("a pattern is compiled once when it is given, and once at a submit that needs it", async () => {
  const world = await newWorld();
  const compile = vi.spyOn(RE2JS, "compile");
  const properties = { a: anyOf(range(500).map(() => "^a+$")), b: { pattern: "b" } };
  await world.admin.tasks.create({ title: "x", contract: { output: { properties } } });
  expect(compile).toHaveBeenCalledTimes(2);

  const attempt = await claim(await world.agent("a"));
  expect((await attempt.submit({ output: { a: "aa" } })).state).toBe("completed");
  expect(compile).toHaveBeenCalledTimes(3);
});

test("the schemas of one request share their work and their budget", () => {
  const compile = vi.spyOn(RE2JS, "compile");
  const request = {};
  const faultsOf = (n) => schemaFaults({ pattern: costly(n) }, "output", request);
  expect(range(10_000).flatMap(() => faultsOf(0))).toEqual([]);
  expect(compile).toHaveBeenCalledTimes(1);

  expect(range(10_000).find((n) => faultsOf(n).length > 0)).toBe(260);
});
