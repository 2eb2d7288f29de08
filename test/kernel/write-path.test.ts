import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, onTestFinished, test, vi } from "vitest";
import { migrate } from "../../src/kernel/migrations.ts";
import { refuse } from "../../src/kernel/refusal.ts";
import { sqlOn } from "../../src/kernel/sql.ts";
import { worldProgram } from "../../src/world/program.ts";
import {
  alarmOf,
  claim,
  codeOf,
  finish,
  newWorld,
  planOf,
  queryIn,
  range,
  skip,
} from "../harness.ts";
import { logLines } from "../logs.ts";

test("a refusal does not undo the calls that share its commit (G1)", async () => {
  const { admin } = await newWorld();
  const names = range(20).map((n) => `agent ${n % 10}`);
  const outcomes = await Promise.allSettled(
    names.map((name) => admin.agents.create({ name, role: "worker" })),
  );
  expect(outcomes.filter((one) => one.status === "fulfilled")).toHaveLength(10);
  expect((await admin.agents.list()).items).toHaveLength(10);
});

test("idempotency records are each member's own, hold no token, and last a day (G2)", async () => {
  const world = await newWorld();
  const [a, b] = [await world.agent("a"), await world.agent("b")];
  const key = { idempotencyKey: "same" };
  expect(await a.claims.create({}, key)).toEqual({ attempt: null });
  for (const _ of range(2)) await world.admin.tasks.create({ title: "x" });

  const first = await a.claims.create({}, key);
  await evictDurableObject(world.stub);
  expect(await a.claims.create({ wait: "1s" }, key)).toEqual(first);
  expect((await b.claims.create({}, key)).task.id).not.toBe(first.task.id);
  expect(JSON.stringify(await world.dump())).not.toContain("sw_");

  await world.pass("25h");
  expect((await a.claims.create({}, key)).attempt.id).not.toBe(first.attempt.id);
});

test("a refused write can be put right under the same key", async () => {
  const { admin } = await newWorld();
  const key = { idempotencyKey: "k" };
  expect(await codeOf(admin.tasks.create({ title: "x", assignee: "nobody" }, key))).toBe(
    "unacceptable",
  );
  expect((await admin.tasks.create({ title: "x" }, key)).state).toBe("ready");
});

test("old idempotency records are cleared away by new ones", async () => {
  const world = await newWorld();
  for (const n of range(6)) await world.agent(`old ${n}`);
  skip("25h");
  for (const n of range(3)) await world.agent(`new ${n}`);
  expect(await world.query("SELECT 1 FROM idempotency")).toHaveLength(3);
});

test("a timer that is refused is logged as a failure, without the refusal's words", async () => {
  const lines = logLines("error");
  const world = await newWorld();
  await world.query("INSERT INTO timers (kind, subject, due_at) VALUES ('odd', '', 0)");
  worldProgram.timers.odd = () => refuse("not_found", "There is no Ann.");
  onTestFinished(() => delete worldProgram.timers.odd);
  await world.admin.worlds.get();
  await world.query("DELETE FROM timers WHERE kind = 'odd'");

  expect(lines("failure")).toMatchObject([{ during: "The odd timer", message: "not_found" }]);
  expect(JSON.stringify(lines())).not.toContain("Ann");
});

test("a timer that throws backs off and holds up no other", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x" });
  await claim(await world.agent("a"));
  await world.query(
    "INSERT INTO timers (kind, subject, due_at) VALUES ('task', 't_unknown', ?)",
    Date.now() + 30_000,
  );
  await world.pass("61s");

  expect(await world.stateOf(id)).toBe("ready");
  expect(await world.query("SELECT failures FROM timers WHERE kind = 'task'")).toEqual([
    { failures: 1 },
  ]);
  await world.query("DELETE FROM timers WHERE kind = 'task'");
  logged.mockRestore();
});

test("an alarm that the runtime dropped is set again by the next call", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "x" });
  await runInDurableObject(world.stub, (_, state) => state.storage.deleteAlarm());
  await evictDurableObject(world.stub);
  await world.admin.worlds.get();
  expect(await alarmOf(world.stub)).toBeGreaterThan(Date.now());
});

test("after a ring the alarm is at the next timer, and an idle world has none (G12)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.admin.runs.create(planOf({ first: [], second: [] }));
  await finish(agent);
  await world.pass("61s");
  const [next] = await world.query("SELECT unclaimed_at FROM tasks WHERE key = 'second'");
  expect(await alarmOf(world.stub)).toBe(next.unclaimed_at);

  await world.pass("7d");
  expect(await alarmOf(world.stub)).toBeNull();
});

/** Makes the world's next commit fail once all its work has run. */
const breakNextCommit = (world) =>
  runInDurableObject(world.stub, (_, { storage }) => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    storage.transactionSync = (work) => {
      delete storage.transactionSync;
      return storage.transactionSync(() => {
        work();
        throw new Error("The disk is full.");
      });
    };
  });

test("a ring whose commit fails is made again soon", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "x" });
  await world.settle();
  await breakNextCommit(world);
  await world.pass("7d");
  expect((await alarmOf(world.stub)) - Date.now()).toBeCloseTo(30_000, -4);
});

test("a waiting claim whose commit fails is forgotten, and takes no task", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await world.settle();
  await breakNextCommit(world);
  expect(await codeOf(agent.claims.create({ wait: "30s" }))).toBe("internal_error");
  const { id } = await world.admin.tasks.create({ title: "x" });
  expect(await world.stateOf(id)).toBe("ready");
});

test("a repeat that waits beside its first call gets the same answer at once (G2)", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const ask = () => agent.claims.create({ wait: "60s" }, { idempotencyKey: "k" });
  const first = ask();
  await world.waiting(1);
  const repeat = ask();
  await world.waiting(2);
  const { id } = await world.admin.tasks.create({ title: "x" });

  await world.waiting(0);
  expect((await repeat).task.id).toBe(id);
  expect(await repeat).toEqual(await first);
});

test("asking for a world that does not exist creates nothing", async () => {
  const world = await newWorld();
  expect(await codeOf(world.admin.with({ world: "typo" }).tasks.create({ title: "x" }))).toBe(
    "not_found",
  );
  expect(
    await queryIn(env.WORLDS.getByName(`${world.tenant.id}/typo`), "SELECT * FROM sqlite_master"),
  ).toEqual([]);
});

test("migrations run once each, whole or not at all, and newer data is refused", async () => {
  await runInDurableObject(env.WORLDS.getByName("migrations"), (_, state) => {
    const sql = sqlOn(state.storage);
    const [first, second] = ["CREATE TABLE t (a)", "INSERT INTO t VALUES (1)"];
    migrate(sql, [first]);
    expect(() => migrate(sql, [first, second, "NOT SQL"])).toThrow();
    migrate(sql, [first, second]);
    migrate(sql, [first, second]);
    expect(sql.all("SELECT a FROM t")).toEqual([{ a: 1 }]);
    expect(() => migrate(sql, [first])).toThrow("newer release");
  });
});
