import { createExecutionContext, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test, vi } from "vitest";
import { createClient } from "../../src/client/index.ts";
import worker from "../../src/index.ts";
import { limits } from "../../src/protocol/limits.ts";
import { problemOf } from "../../src/protocol/refusals.ts";
import {
  clientFor,
  codeOf,
  newWorld,
  operator,
  planOf,
  queryIn,
  range,
  ringDue,
  skip,
  URL,
} from "../harness.ts";
import { rowsRead } from "../rows.ts";

/** A tenant with the worlds `main` and `other`, and a pool. */
async function fleet(fields = {}, charter = {}) {
  const world = await newWorld(charter);
  const { admin } = world;
  const { id, token } = await admin.pools.create({
    name: "fleet",
    roles: ["worker", "verifier"],
    ...fields,
  });
  await admin.worlds.create({ name: "other" });
  const pool = clientFor(token);
  const ask = (request, options) => pool.pools.claim({ name: "fleet", ...request }, options);
  const waiting = (count) =>
    expect.poll(async () => (await admin.pools.get({ name: "fleet" })).worldsWaiting).toBe(count);
  async function take(request) {
    const { attempt, task, world } = await ask({ wait: "10s", ...request });
    const client = clientFor(attempt.token, world);
    const submit = (result) =>
      client.attempts.submit({ id: attempt.id, summary: "Done.", ...result });
    return { attempt, task, world, client, submit };
  }
  const stub = env.POOLS.getByName(`${world.tenant.id}/${id}`);
  /** The pool's client, where every world refuses with this code. */
  function through(code) {
    const call = async () => ({ ok: false, problem: problemOf(code, "No.") });
    const refusing = { ...env, WORLDS: { getByName: () => ({ call }) } };
    const fetch = (url, init) =>
      worker.fetch(new Request(url, init), refusing, createExecutionContext());
    return createClient({ url: URL, token, fetch, retryFor: "0s" });
  }
  const other = admin.with({ world: "other" });
  return { world, admin, other, pool, ask, take, waiting, stub, through };
}

const many = (count) => planOf(Object.fromEntries(range(count).map((n) => [`t${n}`, []])));

test("a waiting claim is given work from any world, with a token for that attempt alone", async () => {
  const { other, pool, take } = await fleet();
  const taking = take({ slot: "a", brief: true });
  const { id } = await other.tasks.create({ title: "Count" });
  const { world, task, attempt, client, submit } = await taking;
  expect([world, task.id, attempt.agentName]).toEqual(["other", id, "fleet-a"]);
  expect(await codeOf(client.with({ world: "main" }).tasks.list())).toBe("not_found");
  expect(await codeOf(pool.tasks.list())).toBe("wrong_caller");
  expect((await submit()).state).toBe("completed");
});

test("one world's backlog does not hold up another's task", async () => {
  const { admin, other, take, waiting } = await fleet();
  await admin.runs.create(many(200));
  await take();
  await other.tasks.create({ title: "Just one" });
  await waiting(2);
  const worlds = [];
  for (const _ of range(4)) worlds.push((await take()).world);
  expect(worlds).toEqual(["main", "other", "main", "main"]);
});

test("a backlog soon has every waiting worker", async () => {
  const { admin, take, stub } = await fleet();
  const taking = range(12).map((n) => take({ slot: `s${n}` }));
  await expect.poll(() => runInDurableObject(stub, ({ host }) => host.waiting)).toBe(12);
  await admin.runs.create(many(12));
  expect(new Set((await Promise.all(taking)).map(({ task }) => task.id)).size).toBe(12);
});

test("hints that arrive together leave no worker idle", async () => {
  const { admin, take, waiting, stub } = await fleet();
  const names = range(4).map((n) => `w${n}`);
  for (const name of names) {
    await admin.worlds.create({ name });
    await admin.with({ world: name }).tasks.create({ title: "Count" });
  }
  await waiting(4);
  const hints = await queryIn(stub, "DELETE FROM hints RETURNING world, version");
  const taking = names.map((slot) => take({ slot, wait: "60s" }));
  await expect.poll(() => runInDurableObject(stub, ({ host }) => host.waiting)).toBe(4);
  await runInDurableObject(stub, (pool) =>
    Promise.all(hints.map((hint) => pool.receive({ type: "pool.hint", ...hint, kinds: ["work"] }))),
  );
  await waiting(0);
  expect((await Promise.all(taking)).map(({ world }) => world).sort()).toEqual(names);
});

test("a claim that is refused by more worlds than it may ask still waits", async () => {
  const { through, pool, stub } = await fleet();
  const hint = (n) => ({ type: "pool.hint", world: `w${n}`, version: 1, kinds: ["work"] });
  await Promise.all(range(limits.poolTries + 1).map((n) => stub.receive(hint(n))));
  const rest = vi.spyOn(scheduler, "wait").mockResolvedValue();
  const client = through("limit_reached");
  expect(await client.pools.claim({ name: "fleet", wait: "60s" })).toEqual({ attempt: null });
  expect(rest).toHaveBeenCalledOnce();
  // Stale hints are dropped, so the next claim comes further, and need not be put off.
  await pool.pools.claim({ name: "fleet", wait: "60s" });
  expect(rest).toHaveBeenCalledOnce();
  rest.mockRestore();
});

test("an idle slot does not keep its role in the charter", async () => {
  const roles = { worker: {}, verifier: {} };
  const { admin, take } = await fleet({}, { roles });
  await admin.tasks.create({ title: "One" });
  const { submit } = await take({ slot: "a" });
  const drop = () => admin.worlds.update({ roles: { verifier: {} } });
  expect(await codeOf(drop())).toBe("wrong_state");
  await submit();
  await drop();
  await admin.tasks.create({ title: "Two" });
  expect((await (await take({ slot: "a" })).client.me.get()).role).toBe("verifier");
});

test("work that was ready before the pool is offered, and another role's or a person's is not", async () => {
  const { admin } = await newWorld();
  await admin.runs.create(
    planOf({ a: { role: "writer", contract: { approval: true } }, b: { role: "editor" } }),
  );
  const { token } = await admin.pools.create({ name: "fleet", roles: ["writer"] });
  const { attempt } = await clientFor(token).pools.claim({ name: "fleet", wait: "10s" });
  await clientFor(attempt.token).attempts.submit({ id: attempt.id, summary: "Done." });
  expect(
    await clientFor(token).pools.claim({ name: "fleet", kinds: ["work", "approval"] }),
  ).toEqual({ attempt: null });
  await expect.poll(async () => (await admin.pools.get({ name: "fleet" })).worldsWaiting).toBe(0);
});

describe("each slot is an author of its own (G5)", () => {
  const kinds = ["work", "review"];

  test("so it changes role, and never reviews its own work", async () => {
    const { admin, ask, take, waiting } = await fleet();
    await admin.runs.create(planOf({ a: { contract: { review: true } } }));
    await (await take({ slot: "one", kinds })).submit();
    await waiting(1);
    expect(await ask({ slot: "one", kinds })).toEqual({ attempt: null });
    const review = await take({ slot: "two", kinds });
    expect([review.task.kind, (await review.client.me.get()).role]).toEqual(["review", "verifier"]);
  });

  test("and one that was passed over is still woken for new work", async () => {
    const { world, admin, take, stub } = await fleet();
    await admin.runs.create(planOf({ a: { contract: { review: true } } }));
    await (await take({ slot: "one", kinds })).submit();
    await world.settle();
    const taking = take({ slot: "one", kinds });
    await expect.poll(() => runInDurableObject(stub, ({ host }) => host.waiting)).toBe(1);
    const { id } = await admin.tasks.create({ title: "More" });
    expect((await taking).task.id).toBe(id);
  });

  test("and claims that name no slot are as many authors as the work needs", async () => {
    const { admin, take } = await fleet();
    await admin.runs.create(planOf({ a: { blind: true }, b: { blind: true }, c: ["a", "b"] }));
    for (const _ of range(3)) await (await take()).submit();
    expect((await admin.agents.list()).items).toHaveLength(2);
  });

  test("until all its runs have ended, after which it is cleared away", async () => {
    const { admin, take } = await fleet();
    for (const [slot, pause] of [
      ["one", "1d"],
      ["two", "7d"],
      ["three", "0s"],
    ]) {
      await admin.tasks.create({ title: slot });
      await (await take({ slot })).submit();
      skip(pause);
    }
    expect((await admin.agents.list()).items.map(({ name }) => name)).toEqual([
      "fleet-three",
      "fleet-two",
    ]);
  });
});

test("a repeated claim gives the same attempt, though another world's turn has come (G2)", async () => {
  const { admin, other, ask, waiting } = await fleet();
  await Promise.all([admin.runs.create(many(2)), other.runs.create(many(2))]);
  await waiting(2);
  const once = () => ask({}, { idempotencyKey: "again" });
  expect(await once()).toEqual(await once());
});

test("a claim and its repeat that overlap get one attempt, past a world that has nothing", async () => {
  const { admin, other, ask, waiting, stub } = await fleet();
  await stub.receive({ type: "pool.hint", world: "gone", version: 1, kinds: ["work"] });
  await Promise.all([admin.runs.create(many(2)), other.runs.create(many(2))]);
  await waiting(3);
  const [first, second] = await Promise.all(range(2).map(() => ask({}, { idempotencyKey: "k" })));
  expect(second).toEqual(first);
});

test("a repeat does not pass over the busy world that may hold its answer", async () => {
  const { admin, other, ask, waiting, through } = await fleet();
  await Promise.all([admin.runs.create(many(2)), other.runs.create(many(2))]);
  await waiting(2);
  await ask({}, { idempotencyKey: "k" });
  const repeat = through("too_busy").pools.claim({ name: "fleet" }, { idempotencyKey: "k" });
  expect(await codeOf(repeat)).toBe("too_busy");
});

test("a claim reads no more rows for the slots that have worked before", async () => {
  const { world, admin, take } = await fleet();
  await admin.runs.create(many(25));
  const turn = async (slot) => (await take({ slot })).submit();
  const cost = async () => {
    await world.settle();
    return rowsRead(world, () => turn("a"));
  };
  await turn("a");
  const before = await cost();
  for (const n of range(20)) await turn(`s${n}`);
  expect(await cost()).toBeLessThan(before + 20);
});

test("a task that is assigned to a slot waits for that one", async () => {
  const { admin, ask, take } = await fleet();
  await admin.tasks.create({ title: "One" });
  await (await take({ slot: "a" })).submit();
  const { id } = await admin.tasks.create({ title: "Two", assignee: "fleet-a" });
  expect((await ask({ slot: "b" })).attempt).toBeNull();
  expect((await take({ slot: "a" })).task.id).toBe(id);
});

describe("a hint", () => {
  test("is dropped though its world has forgotten it", async () => {
    const { admin, ask, waiting, world } = await fleet();
    await admin.tasks.create({ title: "Count", role: "worker" });
    await waiting(1);
    await admin.pools.create({ name: "fleet", roles: ["verifier"] });
    await expect.poll(() => world.query("SELECT 1 FROM pool_hints")).toEqual([]);
    expect((await ask()).attempt).toBeNull();
    await waiting(0);
  });

  test("that is lost is sent again", async () => {
    const { world, admin, ask, waiting, stub } = await fleet();
    await admin.tasks.create({ title: "Count" });
    await waiting(1);
    await queryIn(stub, "DELETE FROM hints");
    expect((await ask()).attempt).toBeNull();
    await world.passAll("31s");
    expect((await ask()).world).toBe("main");
  });

  test("that is stale is dropped, with its timer", async () => {
    const { world, admin, ask, waiting } = await fleet();
    const { id } = await admin.tasks.create({ title: "Count" });
    await waiting(1);
    await admin.tasks.cancel({ id });
    expect((await ask()).attempt).toBeNull();
    await waiting(0);
    expect(await world.query("SELECT * FROM timers WHERE kind = 'pool'")).toEqual([]);
  });

  test("follows a cap and a stop", async () => {
    const { admin, ask, take } = await fleet({}, { concurrency: { world: 1 } });
    await admin.runs.create(many(2));
    const first = await take();
    expect((await ask()).attempt).toBeNull();
    await first.submit();
    await admin.worlds.stop({});
    expect((await ask()).attempt).toBeNull();
    const taking = take();
    await admin.worlds.resume({});
    expect((await taking).task.key).toBe("t1");
  });
});

test("rotating ends the token and its waiting claims, and deleting frees the pool's tasks", async () => {
  const { world, admin, ask, take, pool } = await fleet();
  const { id } = await admin.tasks.create({ title: "Count" });
  const { client, attempt } = await take();
  const waiting = codeOf(ask({ wait: "20s" }));
  const { token } = await admin.pools.rotate({ name: "fleet" });
  expect(await waiting).toBe("token_revoked");
  await client.attempts.heartbeat({ id: attempt.id });
  expect(await codeOf(pool.with({ token }).pools.claim({ name: "flee" }))).toBe("not_found");

  await admin.pools.delete({ name: "fleet" });
  await expect.poll(() => world.stateOf(id)).toBe("ready");
  await admin.pools.create({ name: "fleet", roles: ["worker"] });
  expect(await codeOf(pool.with({ token }).pools.claim({ name: "fleet" }))).toBe("token_revoked");
});

test("the worker loop serves every world, each job with a client for its own", async () => {
  const { admin, other } = await fleet();
  const runs = [
    await admin.runs.create(planOf({ a: [], b: ["a"] })),
    await other.tasks.create({ title: "One" }),
  ];
  const stop = new AbortController();
  const working = admin.work(
    { pool: "fleet", concurrency: 2, signal: stop.signal },
    async ({ client, task }) => {
      await client.artifacts.put({ path: `shared/${task.id}`, body: "x" });
      return client.world;
    },
  );
  expect((await admin.runs.wait({ id: runs[0].id })).state).toBe("completed");
  expect((await other.runs.wait({ id: runs[1].id })).result.summary).toBe("other");
  stop.abort();
  await working;
});

test("a world that is near its rate limit is passed over, until it has rested", async () => {
  const { world, admin, other, ask, take, waiting } = await fleet();
  await admin.worlds.setQuotas({ name: "main", requestsPerMinute: 4 });
  for (const _ of range(3)) await admin.tasks.create({ title: "Limited" });
  await other.tasks.create({ title: "Free" });
  await waiting(2);
  expect((await take()).world).toBe("other");
  expect((await ask()).attempt).toBeNull();
  skip("20s");
  await ringDue(world.stub);
  expect((await take()).world).toBe("main");
});

test("a pool's claims count for its tenant's rate, though nothing else calls", async () => {
  const { world, other, take, ask, waiting } = await fleet();
  await other.runs.create(many(5));
  await waiting(1);
  await operator.tenants.setQuotas({ name: world.tenant.name, requestsPerMinute: 2 });
  for (const _ of range(3)) await take();
  expect(await codeOf(ask())).toBe("rate_limited");
});
