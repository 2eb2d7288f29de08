import { expect, test } from "vitest";
import { TaskFailure, UnreachableError } from "../../src/client/index.ts";
import { codeOf, fetchService, newWorld, planOf, range } from "../harness.ts";

/** Runs a worker loop until the run has ended. */
async function workThrough(world, run, options, handler, client = world.admin) {
  const stop = new AbortController();
  const working = client.work({ ...options, signal: stop.signal }, handler);
  const ended = await Promise.race([world.admin.runs.wait(run), working]);
  stop.abort();
  await working;
  return ended;
}

const aborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

/** Every write reaches the service, and the first reply to each is lost. */
function losingReplies() {
  const seen = new Set();
  return async (url, init) => {
    const reply = await fetchService(url, init);
    const key = init.headers.get("idempotency-key");
    if (key === null || seen.has(key)) return reply;
    seen.add(key);
    await reply.text();
    throw new TypeError("The connection was reset.");
  };
}

test("lost replies are retried, and nothing happens twice (G2)", async () => {
  const world = await newWorld();
  const client = world.admin.with({ fetch: losingReplies(), retryFor: "30s" });
  const run = await client.runs.create(planOf({ a: [], b: ["a"] }));
  const handler = async ({ client, task }) =>
    (await client.artifacts.put({ path: `shared/${task.key}`, body: "x" })).ref;
  expect((await workThrough(world, run, {}, handler, client)).result.summary).toBe(
    "artifact://shared/b@1",
  );
  expect(await world.events({ types: ["run.started", "task.claimed"] })).toHaveLength(3);
});

test("a refusal is not retried, and silence ends in an error that holds no token", async () => {
  const world = await newWorld();
  let calls = 0;
  const counting = (url, init) => ++calls && fetchService(url, init);
  expect(
    await codeOf(world.admin.with({ fetch: counting, retryFor: "30s" }).tasks.get({ id: "x" })),
  ).toBe("not_found");
  expect(calls).toBe(1);

  const down = world.admin.with({ fetch: () => Promise.reject(new TypeError("down")) });
  const error = await down.worlds.get().catch((error) => error);
  expect(error).toBeInstanceOf(UnreachableError);
  expect(error.message).not.toContain("sw_");
});

test("a path with .. is refused before a URL can resolve it", async () => {
  const { admin } = await newWorld();
  expect(await codeOf(admin.artifacts.put({ path: "shared/a/../b", body: "x" }))).toBe(
    "invalid_input",
  );
});

test("the loop runs as many handlers at once as it is told to, and joins their results", async () => {
  const world = await newWorld();
  const parts = range(6).map((n) => `p${n}`);
  const run = await world.admin.runs.create(
    planOf({ ...Object.fromEntries(parts.map((key) => [key, []])), sum: parts }),
  );
  const full = Promise.withResolvers();
  let [running, most] = [0, 0];
  const ended = await workThrough(world, run, { concurrency: 3 }, async (job) => {
    most = Math.max(most, ++running);
    if (running === 3) full.resolve();
    await full.promise;
    job.use({ steps: 1 });
    const output = (await job.dependencies()).reduce((sum, one) => sum + one.result.output, 1);
    running--;
    return { summary: "Counted.", output };
  });
  expect([most, ended.result.output, ended.usage]).toEqual([3, 7, { steps: 7 }]);
  expect((await world.admin.agents.list()).items).toEqual([]);
});

test("a throw or an unmet contract fails the attempt, and the next one is told why", async () => {
  const world = await newWorld();
  const run = await world.admin.tasks.create({
    title: "x",
    backoff: "0s",
    maxAttempts: 9,
    contract: { evidence: true },
  });
  const told = [];
  const ended = await workThrough(world, run, {}, ({ task, attempt }) => {
    told.push(task.lastAttempt?.reason);
    if (attempt.number === 1) throw new Error("Out of cheese.");
    if (attempt.number === 2) return "No evidence.";
    throw new TaskFailure("Hopeless.", { retry: false });
  });
  expect(told).toEqual([undefined, "Out of cheese.", expect.stringContaining("evidence has 0")]);
  expect(ended).toMatchObject({ state: "failed", stopReason: "gave_up", stopDetail: "Hopeless." });
});

test("a cancel reaches the handler as an abort", async () => {
  const world = await newWorld();
  const run = await world.admin.tasks.create({ title: "x", lease: "3s" });
  await workThrough(world, run, {}, ({ signal }) =>
    Promise.all([
      aborted(signal),
      world.admin.tasks.cancel({ id: run.id, reason: "Enough.", grace: "10m" }),
    ]),
  );
  expect((await world.task(run.id)).lastAttempt).toMatchObject({
    outcome: "stopped",
    reason: expect.stringContaining("Enough."),
  });
});

test("stopping the loop gives its task back without using an attempt", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x", maxAttempts: 1 });
  const stop = new AbortController();
  await (await world.agent("a")).work({ signal: stop.signal }, ({ signal }) =>
    Promise.all([aborted(signal), stop.abort()]),
  );
  expect(await world.task(id)).toMatchObject({
    state: "ready",
    lastAttempt: { outcome: "released" },
  });
});

test("the loop rejects when its token is revoked, or is not of the role asked for", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  await expect(agent.work({ role: "verifier" }, () => "x")).rejects.toThrow("has the role worker");
  const working = codeOf(agent.work({}, () => "x"));
  await world.waiting(1);
  await world.admin.agents.revoke({ agent: "a" });
  expect(await working).toBe("token_revoked");
});
