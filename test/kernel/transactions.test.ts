import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sqlOn } from "../../src/kernel/sql.ts";
import { claim, newWorld, planOf, range } from "../harness.ts";

const id = fc.constantFrom("a", "b", "c");
const { step } = fc.letrec((tie) => ({
  step: fc.oneof(
    { maxDepth: 2 },
    fc.record({
      does: fc.constantFrom("read", "count", "insert", "update", "set", "delete", "refuse"),
      id,
      value: fc.integer({ min: -1, max: 9 }),
    }),
    fc.record({ does: fc.constant("nest"), steps: fc.array(tie("step"), { maxLength: 4 }) }),
  ),
}));
const calls = fc.array(fc.array(step, { maxLength: 5 }), { maxLength: 8 });

/** The same steps on a Map, which says what each read must give and which writes must be refused. */
function inModel(rows, seen) {
  const put = (id, value, isAllowed) => {
    if (value < 0 || !isAllowed) throw new Error("Refused.");
    rows.set(id, value);
  };
  const change = (id, value) => rows.has(id) && put(id, value, true);
  return {
    read: (id) => seen.push(rows.get(id)),
    count: () => seen.push(rows.size),
    insert: (id, value) => put(id, value, !rows.has(id)),
    update: change,
    set: change,
    delete: (id) => rows.delete(id),
    transaction(work) {
      const before = new Map(rows);
      try {
        work();
      } catch (error) {
        rows.clear();
        for (const [id, value] of before) rows.set(id, value);
        throw error;
      }
    },
  };
}

function inSql(sql, seen) {
  const count = () => sql.one("SELECT count(*) AS count FROM things").count;
  return {
    read: (id) => seen.push(sql.row("things", "SELECT * FROM things WHERE id = ?", id)?.value),
    count: () => seen.push(sql.kept("things", "count", count)),
    insert: (id, value) => sql.run("INSERT INTO things VALUES (?, ?)", id, value),
    update: (id, value) => sql.update("things", id, { value }),
    set: (id, value) => sql.run("UPDATE things SET value = ? WHERE id = ?", value, id),
    delete: (id) => sql.run("DELETE FROM things WHERE id = ?", id),
    transaction: sql.transaction,
  };
}

function play(on, steps, seen) {
  try {
    on.transaction(() => {
      for (const { does, id, value, steps: inner } of steps) {
        if (does === "refuse") throw new Error("Refused.");
        if (does === "nest") play(on, inner, seen);
        else on[does](id, value);
      }
    });
  } catch {
    seen.push("refused");
  }
}

test("calls that share a commit see and leave what they would with a transaction each (G1)", async () => {
  await runInDurableObject(env.POOLS.getByName(crypto.randomUUID()), (_, { storage }) => {
    let rollbacks = 0;
    const sql = sqlOn(storage);
    sql.run("CREATE TABLE things (id TEXT PRIMARY KEY, value INTEGER CHECK (value >= 0))");
    const holds = (first, parts, last) => {
      const [rows, expected, seen] = [new Map(), [], []];
      for (const steps of [first, ...parts, last]) play(inModel(rows, expected), steps, expected);
      // Behind its back, so that what it has kept from the last case is stale.
      storage.sql.exec("DELETE FROM things");
      const run = (steps) => () => play(inSql(sql, seen), steps, seen);
      const exec = storage.transactionSync.bind(storage);
      let depth = 0;
      let outermost = 0;
      storage.transactionSync = (work) => {
        if (depth++ === 0) outermost++;
        try {
          return exec(work);
        } finally {
          depth--;
        }
      };
      sql.commit({ before: run(first), parts: parts.map(run), after: run(last) });
      delete storage.transactionSync;
      rollbacks += outermost - 1;
      expect(outermost).toBeLessThanOrEqual(2);
      expect(seen).toEqual(expected);
      const stored = sql.all("SELECT * FROM things").map(({ id, value }) => [id, value]);
      expect(new Map(stored)).toEqual(rows);
    };
    const steps = fc.array(step, { maxLength: 4 });
    fc.assert(fc.property(steps, calls, steps, holds), { seed: 11, numRuns: 1000 });
    expect(rollbacks).toBeGreaterThan(100);
  });
});

test("a call that is refused after it has written leaves its neighbours whole (G1, G7)", async () => {
  const world = await newWorld();
  const { cursor } = await world.admin.events.list({ cursor: "now" });
  const circle = planOf({ a: ["b"], b: ["a"] });
  const outcomes = await Promise.allSettled(
    range(9).map((n) =>
      n % 3 === 1 ? world.admin.runs.create(circle) : world.admin.tasks.create({ title: `${n}` }),
    ),
  );

  const made = outcomes.flatMap(({ value }) => value?.id ?? []);
  expect(made).toHaveLength(6);
  expect((await world.admin.runs.list()).items.map(({ id }) => id).sort()).toEqual(made.sort());
  const events = await world.events({ cursor });
  expect(events.map(({ seq }) => seq - events[0].seq)).toEqual(range(12));
});

test("the rows that a world has kept answer as its tables do", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const second = { dependsOn: ["first"], input: { n: 1 }, priority: 2, concurrencyKey: "Db" };
  const views = async (run, task) => [
    await agent.runs.get({ id: run.id }),
    await agent.tasks.list({ run: run.id }),
    await agent.tasks.get({ id: task.id }),
    await agent.tasks.why({ id: run.tasks.second }),
  ];
  // The first round has the queries read once, which is when new rows begin to be kept.
  for (const _ of range(2)) {
    const run = await world.admin.runs.create(
      planOf({ first: [], second }, { metadata: { a: 1 } }),
    );
    const task = await world.admin.tasks.create({ title: "Alone", role: "verifier" });
    const attempt = await claim(agent, { task: run.tasks.first });
    for (const step of [() => {}, attempt.submit, () => world.admin.tasks.cancel({ id: run.id })]) {
      await step();
      const kept = await views(run, task);
      await world.query("UPDATE migrations SET applied = applied");
      expect(await views(run, task)).toEqual(kept);
    }
  }
});
