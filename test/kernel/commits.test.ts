import { runInDurableObject } from "cloudflare:test";
import { expect, onTestFinished, test, vi } from "vitest";
import { Backlog } from "../../src/kernel/backlog.ts";
import { limits } from "../../src/protocol/limits.ts";
import { LOG_TOPIC } from "../../src/world/log/append.ts";
import { worldProgram } from "../../src/world/program.ts";
import { callsAs } from "../direct.ts";
import { newWorld, planOf, range, skip } from "../harness.ts";
import { logLines } from "../logs.ts";

const commitsOf = (world) => runInDurableObject(world.stub, ({ host }) => host.commits);

test("a commit takes only so many calls", async () => {
  const world = await newWorld();
  const asAnn = callsAs(world, await world.agent("ann"));
  await world.settle();
  const before = await commitsOf(world);
  await asAnn(
    "me.get",
    range(2 * limits.callsPerCommit + 1).map(() => ({})),
  );
  expect((await commitsOf(world)) - before).toBe(3);
});

test("a commit that has written much leaves the other calls to the next, in their order", async () => {
  const world = await newWorld();
  const asAnn = callsAs(world, await world.agent("ann", "coordinator"));
  await world.settle();
  const plans = range(6).map(() => planOf({ ...range(1000).map(() => []) }));
  const runs = await asAnn("runs.create", plans);
  const started = await world.events({ types: ["run.started"] });
  expect(started.map(({ run }) => run)).toEqual(runs.map(({ id }) => id));
  expect(started.at(-1).at > started[0].at).toBe(true);
});

test("long polls that one write wakes are answered a few to a commit, and none is passed over (G7)", async () => {
  const world = await newWorld();
  const asAnn = callsAs(world, await world.agent("ann"));
  await world.settle();
  const { cursor } = await world.admin.events.list({ cursor: "now" });
  const poll = (type) => ({ cursor, types: [type], wait: "60s" });
  const count = 5 * limits.pagesPerCommit;
  // The older ones find nothing and park again, which must not keep the rest from their turn.
  const others = range(count).map(() => world.admin.events.list(poll("state.changed")));
  await world.waiting(count);
  const polls = range(count).map(() => world.admin.events.list(poll("task.created")));
  await world.waiting(2 * count);

  const before = await commitsOf(world);
  const { id } = await world.admin.tasks.create({ title: "x" });
  for (const { items } of await Promise.all(polls)) expect(items).toMatchObject([{ subject: id }]);
  expect((await commitsOf(world)) - before).toBeGreaterThanOrEqual(10);
  await asAnn("state.set", [{ key: "k", value: 1 }]);
  for (const { items } of await Promise.all(others)) expect(items).toHaveLength(1);
});

test("cascades that are due together do not share a commit, and all are drained (G6)", async () => {
  const world = await newWorld();
  const plan = planOf({ ...range(limits.cascadeBatch + 100).map(() => []) }, { deadline: "30m" });
  for (const _ of range(4)) await world.admin.runs.create(plan);
  const cancelled = "SELECT count(*) AS count FROM tasks WHERE state = 'cancelled'";
  const afterOneRing = await runInDurableObject(world.stub, ({ host }, { storage: { sql } }) => {
    skip("45m");
    host.ring();
    return sql.exec(cancelled).one().count;
  });
  expect(afterOneRing).toBe(limits.cascadeBatch);
  await world.settle();
  expect(await world.query(cancelled)).toEqual([{ count: 4 * plan.tasks.length }]);
});

test("a socket that has yet to have its turn keeps its place, however the commits fall", () => {
  const backlog = new Backlog();
  const sockets = range(2 * limits.pagesPerCommit + 1).map(() => new AbortController().signal);
  for (const sender of sockets) backlog.add({ sender, isPage: true });
  const served = new Set();
  for (const _ of range(3)) {
    const batch = backlog.take();
    backlog.putBack([], batch);
    // Each asks again as soon as it is answered.
    for (const work of batch) backlog.add(work);
    for (const { sender } of batch) served.add(sender);
  }
  expect(served.size).toBe(sockets.length);
});

test("woken calls whose turn falls after a commit that fails are not left waiting", async () => {
  const lines = logLines("error");
  const world = await newWorld();
  await world.settle();
  const { cursor } = await world.admin.events.list({ cursor: "now" });
  const count = 4 * limits.pagesPerCommit;
  // The client would try again, and so bring on another commit.
  const polls = range(count).map(() => world.http("GET", `/events?cursor=${cursor}&wait=60s`));
  await world.waiting(count);

  // Each commit asks this as it ends.
  const tenantRate = vi.spyOn(worldProgram, "tenantRate");
  onTestFinished(() => tenantRate.mockRestore());
  tenantRate.mockReturnValueOnce(null).mockThrowOnce(new Error("The disk is full."));
  await runInDurableObject(world.stub, ({ host }) => host.change((step) => step.wake(LOG_TOPIC)));
  await world.waiting(limits.pagesPerCommit);
  await world.admin.tasks.create({ title: "x" });
  const statuses = (await Promise.all(polls)).map(({ status }) => status);
  expect(statuses.filter((status) => status === 200)).toHaveLength(limits.pagesPerCommit);
  expect(lines("failure")).toMatchObject([{ during: "A commit" }]);
});
