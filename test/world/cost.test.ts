import { runInDurableObject } from "cloudflare:test";
import { expect, test } from "vitest";
import { claim, newWorld, planOf, range } from "../harness.ts";

/** The rows that the world reads while `work` runs. */
async function rowsRead(world, work) {
  const cursors = [];
  const restore = await runInDurableObject(world.stub, (_, { storage: { sql } }) => {
    const exec = sql.exec.bind(sql);
    sql.exec = (...query) => {
      cursors.push(exec(...query));
      return cursors.at(-1);
    };
    return () => delete sql.exec;
  });
  await work();
  restore();
  return runInDurableObject(world.stub, () =>
    cursors.reduce((sum, cursor) => sum + cursor.rowsRead, 0),
  );
}

async function costWithHistory(size) {
  const world = await newWorld();
  const agent = await world.agent("a");
  const tasks = (role) => Object.fromEntries(range(size).map((n) => [`t${n}`, { role }]));
  const past = await world.admin.runs.create(planOf(tasks("worker")));
  await world.admin.tasks.cancel({ id: past.id });
  await world.admin.runs.wait(past);
  await world.admin.runs.create(planOf(tasks("other")));

  return rowsRead(world, async () => {
    const { cursor } = await agent.events.list({ cursor: "now" });
    const run = await world.admin.runs.create(planOf({ a: [], b: ["a"] }, { key: "k" }));
    for (const _ of range(2)) {
      const attempt = await claim(agent);
      await attempt.heartbeat();
      await attempt.put("shared/a.md", "x");
      await attempt.submit();
    }
    await agent.runs.get({ id: run.id });
    await agent.tasks.list({ state: "completed" });
    await agent.events.list({ cursor });
    await agent.me.get();
    await agent.runs.list();
  });
}

test("a run's life reads no more rows in a large world than in a small one (G12)", async () => {
  const [small, large] = [await costWithHistory(5), await costWithHistory(2000)];
  expect(small).toBeGreaterThan(50);
  expect(large).toBeLessThanOrEqual(small * 1.1);
});
