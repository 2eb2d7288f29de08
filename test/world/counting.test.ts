import { beforeAll, expect, test } from "vitest";
import { finish, newWorld, range } from "../harness.ts";
import { rowsWritten } from "../rows.ts";
import { hotStatements } from "./counting/operations.ts";
import { planFaults } from "./counting/plans.ts";
import { worldOf } from "./counting/worlds.ts";

/** The most rows that each may read, and write. Setting the alarm is billed as one more. */
const CEILINGS = {
  waking: [15, 0],
  create: [30, 11],
  claim: [35, 8],
  "empty claim": [15, 0],
  heartbeat: [15, 1],
  submit: [40, 7],
  "task get": [20, 0],
  "submit and claim the next": [60, 13],
  "submit, freeing a dependant": [60, 21],
  "run get": [15, 0],
  send: [30, 9],
  inbox: [20, 0],
  ack: [20, 2],
  "state set": [25, 5],
  "state get": [15, 0],
  "page of 10 events": [25, 0],
  "alarm, with nothing due": [10, 0],
  "alarm, ending a lease": [35, 12],
};

const [SMALL, LARGE] = [2, 150];
/** A read of a range counts the entry after it, if there is one, and that depends on random ids. */
const STRAY_READS = 3;

function rowsOf(statements) {
  const total = (count) => statements.reduce((sum, statement) => sum + statement[count], 0);
  return { read: total("read"), written: total("written") };
}

let small = {};
let large = {};
beforeAll(async () => {
  small = await hotStatements(await worldOf(SMALL));
  large = await hotStatements(await worldOf(LARGE));
  expect(Object.keys(large)).toEqual(Object.keys(CEILINGS));
});

test.for(Object.entries(CEILINGS))(
  "%s costs the same few rows whatever the history and the backlog, and scans nothing (G12)",
  ([name, [mostRead, mostWritten]]) => {
    const rows = rowsOf(large[name]);
    expect(rows.read).toBeGreaterThan(0);
    const few = rowsOf(small[name]);
    expect.soft(rows.read, "growth in rows read").toBeLessThanOrEqual(few.read + STRAY_READS);
    expect.soft(rows.written, "growth in rows written").toBe(few.written);
    expect.soft(rows.read, "rows read").toBeLessThanOrEqual(mostRead);
    expect.soft(rows.written, "rows written").toBeLessThanOrEqual(mostWritten);
    expect.soft(planFaults(large[name])).toEqual([]);
  },
);

test("without its indexes, a world fails both the count and the plans", async () => {
  const world = await worldOf(20);
  await world.query("DROP INDEX edges_dependency; DROP INDEX tasks_due");
  const name = "submit, freeing a dependant";
  const { [name]: statements, "alarm, ending a lease": ringing } = await hotStatements(world);

  expect(rowsOf(statements).read).toBeGreaterThan(rowsOf(large[name]).read + 20);
  expect(planFaults([...statements, ...ringing])).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^SCAN edges/),
      expect.stringMatching(/^USE TEMP B-TREE/),
    ]),
  );
});

test("a create, a claim and a submit write at most 30 rows, with their share of the search index", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const [rounds, atOnce] = [10, 30];
  const lifecycle = async () => {
    await world.admin.tasks.create({ title: "Count" });
    await finish(agent);
  };
  const written = await rowsWritten(world, async () => {
    for (const _ of range(rounds)) await Promise.all(range(atOnce).map(lifecycle));
    expect((await agent.records.search({ query: "count" })).items).not.toEqual([]);
  });
  expect(written / (rounds * atOnce)).toBeLessThanOrEqual(30);
});
