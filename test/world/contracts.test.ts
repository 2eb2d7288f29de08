import { expect, test } from "vitest";
import { claim, newWorld, range, refusal } from "../harness.ts";

async function attemptUnder(contract) {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Work", contract });
  return { world, ...(await claim(await world.agent("a"))) };
}

const fieldsOf = async (call) => (await refusal(call)).errors.map((fault) => fault.field);

test("a refusal lists everything that the contract lacks, and changes nothing (G1, G5)", async () => {
  const output = {
    type: "object",
    required: ["count"],
    properties: { count: { type: "integer" } },
  };
  const { world, submit, put } = await attemptUnder({
    artifacts: ["shared/a.md"],
    output,
    evidence: true,
  });
  const before = await world.dump();
  expect(await fieldsOf(submit({ output: { count: "two" }, usage: { tokens: 1 } }))).toEqual([
    "artifacts",
    "output.count",
    "evidence",
  ]);
  expect(await world.dump()).toEqual(before);

  await put("shared/a.md", "a");
  const task = await submit({ output: { count: 2 }, evidence: ["a.java:88"], risks: ["None."] });
  expect(task).toMatchObject({ state: "completed", stopReason: "accepted" });
  expect(task.result).toEqual({
    status: "completed",
    summary: "Done.",
    output: { count: 2 },
    artifacts: ["artifact://shared/a.md@1"],
    evidence: [{ ref: "a.java:88", checked: false }],
    risks: ["None."],
    blockedBy: [],
    nextAction: null,
  });
});

test("an artifact that was there before does not meet a contract (G5)", async () => {
  const world = await newWorld();
  await world.admin.artifacts.put({ path: "shared/a.md", body: "old" });
  await world.admin.tasks.create({ title: "Work", contract: { artifacts: ["shared/a.md"] } });
  expect(await fieldsOf((await claim(await world.agent("a"))).submit())).toEqual(["artifacts"]);
});

test("references into the world are pinned and checked, and others are kept unchecked", async () => {
  const { submit, put, task } = await attemptUnder({});
  await put("shared/log.txt", "one\ntwo\nthree");
  const evidence = [
    { ref: "artifact://shared/log.txt#L2-L3", note: "The error." },
    `task://${task.id}`,
    "event://1",
    "UserController.java:88",
    "ci://build/4312/log#L882",
  ];
  expect((await submit({ evidence })).result.evidence).toEqual([
    { ref: "artifact://shared/log.txt@1#L2-L3", note: "The error.", checked: true },
    { ref: `task://${task.id}`, checked: true },
    { ref: "event://1", checked: true },
    { ref: "UserController.java:88", checked: false },
    { ref: "ci://build/4312/log#L882", checked: false },
  ]);
});

test("a reference into the world that does not resolve is refused", async () => {
  const { submit, put } = await attemptUnder({});
  await put("shared/log.txt", "one\ntwo\n");
  const evidence = [
    "artifact://shared/log.txt#L3",
    "artifact://shared/log.txt#L2-L1",
    "artifact://shared/log.txt#L0",
    "artifact://shared/log.txt@2",
    "artifact://shared/../log.txt",
    "ARTIFACT://shared/none.txt",
    "task://t_none",
    "event://999",
  ];
  expect(await fieldsOf(submit({ evidence }))).toEqual(
    evidence.map((_, index) => `evidence[${index}]`),
  );
});

test("a contract can demand a number of distinct checked references", async () => {
  const { submit } = await attemptUnder({ evidence: { atLeast: 2, checked: true } });
  expect(await fieldsOf(submit({ evidence: ["event://1", "event://1", "a.java:1"] }))).toEqual([
    "evidence",
  ]);
  expect((await submit({ evidence: ["event://1", "event://2"] })).state).toBe("completed");
});

test("a partial result needs no contract, and makes nothing current (G5)", async () => {
  const { world, submit, put } = await attemptUnder({ artifacts: ["shared/a.md", "shared/b.md"] });
  await put("shared/a.md", "half");
  const task = await submit({ status: "partial", blockedBy: "No access." });
  expect(task).toMatchObject({ state: "partial", result: { blockedBy: ["No access."] } });
  const reader = await world.agent("reader");
  expect(await reader.artifacts.text(task.result.artifacts[0])).toBe("half");
  expect((await reader.artifacts.list()).items).toEqual([]);
});

test.each([
  [{ type: "string", pattern: "^[a-f]+$" }, "abc", "xyz"],
  [{ type: "array", items: { enum: [1, 2] }, uniqueItems: true }, [1, 2], [1, 1]],
  [{ properties: { a: true }, additionalProperties: false }, { a: 1 }, { b: 1 }],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
  [{ $defs: { n: { type: "number" } }, items: { $ref: "#/$defs/n" } }, [1], ["1"]],
  [
    { type: ["object", "null"], additionalProperties: { $ref: "#" } },
    { a: { b: null } },
    { a: { b: 1 } },
  ],
])("the output schema %j tells a fit from a misfit", async (output, fit, misfit) => {
  const { submit } = await attemptUnder({ output });
  expect((await fieldsOf(submit({ output: misfit })))[0]).toMatch(/^output/);
  expect((await submit({ output: fit })).result.output).toEqual(fit);
});

test.each([
  [{ type: "strng" }],
  [{ $ref: "https://example.com/schema" }],
  [{ pattern: "(" }],
  [{ pattern: "(a)\\1" }],
  [{ properties: { a: { required: true } } }],
  [{ patternProperties: { a: true } }],
])("the schema %j is refused when the task is made", async (output) => {
  const world = await newWorld();
  const [field] = await fieldsOf(world.admin.tasks.create({ title: "x", contract: { output } }));
  expect(field).toMatch(/^contract\.output/);
});

const doubling = Object.fromEntries(
  range(40).map((n) => [
    `d${n}`,
    n === 39 ? true : { allOf: range(2).map(() => ({ $ref: `#/$defs/d${n + 1}` })) },
  ]),
);

test.each([
  ["a backtracking pattern", { pattern: "^(a+)+$" }, `${"a".repeat(5000)}!`, "pattern"],
  ["references that double", { $defs: doubling, $ref: "#/$defs/d0" }, 1, "too long"],
  ["uniqueness over a long list", { uniqueItems: true }, range(20_000), "too long"],
])("%s cannot stall the world", async (_, schema, output, words) => {
  const { submit } = await attemptUnder({ output: schema });
  expect((await refusal(submit({ output }))).detail).toContain(words);
});
