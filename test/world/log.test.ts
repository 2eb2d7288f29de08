import { expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { codeOf, finish, newWorld, planOf, range } from "../harness.ts";

test("each event names its actor, authority and cause, and holds no free text (G7)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const plan = planOf({ a: { title: "SECRET" }, b: ["a"] }, { metadata: { customer: "acme" } });
  const run = await world.admin.runs.create(plan);
  await finish(agent, {}, { summary: "SECRET" });

  const events = await world.events({ run: run.id });
  const completed = events.find((event) => event.type === "task.completed");
  expect(completed).toMatchObject({
    subject: run.tasks.a,
    actor: agent.id,
    actorName: "a",
    authority: "role:worker",
    cause: "call:attempts.submit",
    metadata: { customer: "acme" },
  });
  expect(events.at(-1)).toMatchObject({
    type: "task.ready",
    actor: "world",
    cause: `event:${completed.seq}`,
  });
  expect(JSON.stringify(await world.events())).not.toContain("SECRET");
});

test("from any cursor, each later event comes once and in order (G7)", async () => {
  const world = await newWorld();
  await world.admin.runs.create(planOf({ a: [], b: [], c: [] }));
  const events = await world.events();
  expect(events.map((event) => event.seq)).toEqual(range(5).map((n) => n + 1));
  for (const [index, { cursor }] of events.entries()) {
    expect(await world.events({ cursor, limit: 2 })).toEqual(events.slice(index + 1));
  }
});

test("a long poll from now answers with the first event that it wants", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "Before" });
  const poll = world.admin.events.list({ cursor: "now", wait: "50s", types: ["task.*"] });
  await world.waiting(1);
  await world.agent("unwanted");
  const task = await world.admin.tasks.create({ title: "After" });
  expect((await poll).items).toMatchObject([{ type: "task.created", subject: task.id }]);
});

test("a page looks at a bounded stretch, and moves its cursor even when empty (G12)", async () => {
  const world = await newWorld();
  await world.admin.runs.create(
    planOf(Object.fromEntries(range(limits.rowsScanned).map((n) => [`t${n}`, []]))),
  );
  await world.agent("late");
  const first = await world.admin.events.list({ types: ["agent.created"] });
  expect(first).toMatchObject({ items: [], hasMore: true });
  const second = await world.admin.events.list({ types: ["agent.created"], cursor: first.cursor });
  expect(second).toMatchObject({ items: [{ type: "agent.created" }], hasMore: false });
});

test("a cursor from another world, or from the future, is refused", async () => {
  const [world, other] = [await newWorld(), await newWorld()];
  const { cursor } = await world.admin.events.list();
  expect(await codeOf(other.admin.events.list({ cursor }))).toBe("invalid_cursor");
  expect(await codeOf(world.admin.events.list({ cursor: `${cursor}0` }))).toBe("invalid_cursor");
  expect(await codeOf(world.admin.tasks.list({ cursor }))).toBe("invalid_cursor");
});
