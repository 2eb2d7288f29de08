// Without their bounds, most of these run for minutes or hours, and so fail by the suite's timeout.
import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { normalised } from "../../src/protocol/text.ts";
import { claim, newWorld, range, refusal } from "../harness.ts";
import { COSTLY_TO_APPLY, COSTLY_TO_READ } from "./costly-schemas.ts";

async function attemptUnder(output) {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "x", contract: { output } });
  return { world, attempt: await claim(await world.agent("ann"), { lease: "1h" }) };
}

test.each(Object.entries(COSTLY_TO_READ))("a schema with %s is refused", async (_, output) => {
  const { admin } = await newWorld();
  const { code, detail } = await refusal(admin.tasks.create({ title: "x", contract: { output } }));
  expect(code).toBe("unacceptable");
  expect(detail).toMatch(/too many parts below|must be text|not a known field/);
});

test.each(Object.entries(COSTLY_TO_APPLY))("a check of %s ends", async (_, [schema, output]) => {
  const { attempt } = await attemptUnder(schema);
  const { status, detail } = await refusal(attempt.submit({ output }));
  expect(status).toBe(422);
  expect(detail).toMatch(/the contract's schema/);
});

/** The outcomes of a full batch of one costly call, with an ordinary write at its end. */
async function crowd(world, call) {
  const calls = range(limits.callsPerFrame - 1).map((id) => ({ id, ...call }));
  calls.push({ id: "last", operation: "tasks.create", input: { title: "Ordinary" } });
  const { answers } = await world.admin.calls.batch({ calls });
  const outcomes = Map.groupBy(answers, ({ status }) => status);
  return Object.fromEntries([...outcomes].map(([status, all]) => [status, all.length]));
}

test("a batch has the time of a few costly schemas, and its other calls are served", async () => {
  const [schema, output] = COSTLY_TO_APPLY["a fan of allOf"];
  const { world, attempt } = await attemptUnder(schema);
  const input = { id: attempt.id, summary: "Done.", output };
  const outcomes = await crowd(world, {
    operation: "attempts.submit",
    input,
    token: attempt.token,
  });
  expect(outcomes).toEqual({ 422: limits.costlyCalls, 429: 97, 201: 1 });
  expect((await refusal(attempt.submit({ output }))).status).toBe(422);
});

test("a batch has the time of a few costly redactions, and its other calls are served", async () => {
  const world = await newWorld({ sharing: { patterns: ["x(.*z)?"] } });
  const input = { title: "t", description: "x".repeat(9000) };
  const outcomes = await crowd(world, { operation: "tasks.create", input });
  expect(outcomes).toEqual({ 413: limits.costlyCalls, 429: 97, 201: 1 });
});

const MARKS = "\u0301\u0316";

test.each([MARKS, "\u0301\uff9e", "\u0f73\u0301"])("no long run of %j is left to sort", (marks) => {
  const runs = normalised(`a${marks.repeat(1000)}`, "NFKC").split("\u034f");
  expect(Math.max(...runs.map(({ length }) => length))).toBeLessThanOrEqual(61);
});

test("marks as languages have them are normalised as ever", () => {
  const text = `Vie\u0302\u0323t ｶﾞ क्षि a${MARKS.repeat(15)}`;
  expect(normalised(text, "NFKC")).toBe(text.normalize("NFKC"));
});

const UNITS = [MARKS, "!", "a", " ", "数", "a_", "token=", "://a:", "-----BEGIN PRIVATE KEY-----"];

test.each(UNITS)("endless %j is screened, compared, indexed and briefed", async (unit) => {
  const world = await newWorld();
  const ann = await world.agent("ann");
  const text = (length, word = "needle") => `${word} ${unit.repeat((length - 8) / unit.length)}x`;
  await ann.artifacts.put({ path: "shared/long.txt", body: text(limits.indexedChars, "button") });
  await ann.findings.create({ statement: text(limits.textChars), subject: text(limits.keyChars) });
  await world.admin.tasks.create({ title: "needle", description: text(limits.textChars) });
  await world.settle();
  const { items } = await ann.records.search({ query: text(limits.queryChars, "button") });
  expect(items.map(({ ref }) => ref).join()).toContain("shared/long.txt");
  const { client } = await claim(ann);
  expect((await client.brief.get({ tokens: 2000 })).tokens).toBeLessThanOrEqual(2000);
});
