import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { clientFor, codeOf, newWorld, planOf, queryIn, range, skip } from "../harness.ts";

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
  return { world, admin, other: admin.with({ world: "other" }), pool, ask, take, waiting, stub };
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

describe("a hint", () => {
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
