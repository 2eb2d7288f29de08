import { expect, test } from "vitest";
import { claim, newWorld, planOf, range } from "../harness.ts";
import { rowsRead } from "../rows.ts";

async function costWithHistory(size) {
  const world = await newWorld();
  const agent = await world.agent("a");
  const tasks = (role) => Object.fromEntries(range(size).map((n) => [`t${n}`, { role }]));
  const past = await world.admin.runs.create(planOf(tasks("worker")));
  await world.admin.tasks.cancel({ id: past.id });
  await world.admin.runs.wait(past);
  await world.admin.runs.create(planOf(tasks("other")));
  await world.admin.records.search({ query: "so that the index is not behind" });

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

async function costOfNeeds(size) {
  const world = await newWorld();
  const [ann, bob] = [await world.agent("ann"), await world.agent("bob")];
  await world.admin.runs.create(planOf(Object.fromEntries(range(size).map((n) => [`t${n}`, []]))));
  for (const n of range(size)) {
    const { id } = await ann.findings.create({ statement: `Shard ${n} is slow.` });
    const dispute = await bob.disputes.create({ finding: id, reason: `Shard ${n} is idle.` });
    await world.admin.disputes.settle({ id: dispute.id, upholds: id });
  }
  return {
    tasks: await rowsRead(world, () =>
      world.admin.tasks.list({ state: "ready", kind: "approval" }),
    ),
    disputes: await rowsRead(world, () => world.admin.disputes.list({ state: "open" })),
  };
}

test("finding what waits for a person reads neither ready work nor settled disputes (G12)", async () => {
  expect(await costOfNeeds(20)).toEqual(await costOfNeeds(2));
});
