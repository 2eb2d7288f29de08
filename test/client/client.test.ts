import { expect, test } from "vitest";
import { createClient, TaskFailure, UnreachableError } from "../../src/client/index.ts";
import { toMs } from "../../src/protocol/durations.ts";
import { problemOf, refusals } from "../../src/protocol/refusals.ts";
import { alarmOf, codeOf, fetchService, newWorld, planOf, range, refusal } from "../harness.ts";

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

test("a loop that is stopped while its service is gone gives up promptly", async () => {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "x" });
  const [stop, reports] = [new AbortController(), []];
  const fetch = (url, init) =>
    stop.signal.aborted ? Promise.reject(new TypeError("Refused.")) : fetchService(url, init);
  const client = (await world.agent("a")).with({ fetch, retryFor: "forever" });
  const options = { signal: stop.signal, onAttempt: ({ outcome }) => reports.push(outcome) };
  await client.work(options, (job) => Promise.all([stop.abort(), job.brief()]));
  expect(reports).toEqual(["lost"]);
  await client.work(options, () => "It never starts.");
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

test.each([
  ["too_busy", "released"],
  ["unavailable", "released"],
  ["internal_error", "failed"],
])("after a submit that keeps meeting %s, the attempt is %s", async (code, outcome) => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x" });
  const fetch = async (url, init) =>
    url.endsWith("/submit")
      ? Response.json(problemOf(code, "Not now."), { status: refusals[code][0] })
      : fetchService(url, init);
  const stop = new AbortController();
  const options = { signal: stop.signal, onAttempt: () => stop.abort() };
  await world.admin.with({ fetch }).work(options, () => "Done.");
  expect((await world.task(id)).lastAttempt).toMatchObject({ outcome, reason: "Not now." });
});

test("a task whose handler meets a quota waits, and uses up no attempt", async () => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x", maxAttempts: 1 });
  await world.admin.worlds.setQuotas({ name: "main", perMonth: { runs: 1 } });
  const stop = new AbortController();
  const options = { signal: stop.signal, onAttempt: () => stop.abort() };
  await world.admin.work(options, () => world.admin.tasks.create({ title: "Another" }));
  expect(await world.task(id)).toMatchObject({
    state: "waiting",
    lastAttempt: { outcome: "provider_paused" },
  });
});

test.each([
  [new Error("The disk is full."), "The disk is full."],
  [undefined, "The worker is shutting down."],
])("a loop that is stopped with %s records why", async (cause, reason) => {
  const world = await newWorld();
  const { id } = await world.admin.tasks.create({ title: "x" });
  const stop = new AbortController();
  await world.admin.work({ signal: stop.signal }, ({ signal }) =>
    Promise.all([aborted(signal), stop.abort(cause)]),
  );
  expect((await world.task(id)).lastAttempt).toMatchObject({ outcome: "released", reason });
});

test("twenty-two agents face an empty board for eight hours, and no handler is called (G12)", async () => {
  const world = await newWorld();
  const [stop, handled] = [new AbortController(), []];
  const { promise: enrolled, resolve: onStart } = Promise.withResolvers();
  const options = { concurrency: 22, agentPerSlot: true, signal: stop.signal, onStart };
  const working = world.admin.work(options, ({ task }) => String(handled.push(task.key)));
  await enrolled;
  await world.waiting(22);
  const before = await world.events();
  for (const _ of range(8)) await world.pass("1h");
  expect([handled, await alarmOf(world.stub), await world.events()]).toEqual([[], null, before]);
  expect((await world.admin.agents.list()).items).toHaveLength(22);

  await world.admin.runs.wait(await world.admin.runs.create(planOf({ a: [] })));
  stop.abort();
  await working;
  expect(handled).toEqual(["a"]);
});

test("with no idle time, spare slots wait for a busy one, and then share its dependants", async () => {
  const world = await newWorld();
  const run = await world.admin.runs.create(planOf({ a: [], b: ["a"], c: ["a"] }));
  const [spareHeardNo, both] = [Promise.withResolvers(), Promise.withResolvers()];
  let claims = 0;
  // The slot that gets nothing hears first, while the loop still looks idle.
  const fetch = async (url, init) => {
    const reply = await fetchService(url, init);
    if (!url.endsWith("/claims")) return reply;
    claims++;
    if ((await reply.clone().json()).attempt) await spareHeardNo.promise;
    else setTimeout(spareHeardNo.resolve);
    return reply;
  };
  let [claimsWhileBusy, running] = [0, 0];
  await world.admin.with({ fetch }).work({ concurrency: 2, exitWhenIdle: "0s" }, async (job) => {
    if (job.task.key === "a") {
      await world.waiting(1);
      claimsWhileBusy = claims;
    } else {
      if (++running === 2) both.resolve();
      await both.promise;
    }
    return "Done.";
  });
  expect([claimsWhileBusy, await world.stateOf(run.id)]).toEqual([2, "completed"]);
});

test("a misspelt option or field is refused, with the right names", async () => {
  const { admin } = await newWorld();
  const detailOf = async (call) => (await refusal(call)).detail;
  expect(() => createClient({ wrold: "x" })).toThrow(/`wrold` is not an option.* world,/);
  expect(() => admin.with({ tokn: "x" })).toThrow(/`tokn` is not an option.* token,/);
  expect(() => new TaskFailure("x", { retries: false })).toThrow(
    /^retries .* retry, reject, retryAt/,
  );
  expect(await detailOf(admin.work({ roles: ["a"] }, () => "x"))).toMatch(/^roles .* role,/);
  expect(await detailOf(admin.tasks.list({}, { timeout: 1 }))).toBe(
    "timeout is not an option; the options are idempotencyKey, signal, retryFor, keepDozing, traceparent, tracestate.",
  );
  expect(await detailOf(admin.agents.revoke({ id: "a" }))).toMatch(
    /^id is not a known field; the fields are agent/,
  );
});

test("a body that is not text or bytes is refused, and nothing is stored", async () => {
  const { admin } = await newWorld();
  const put = (body) => admin.artifacts.put({ path: "shared/a", body });
  for (const body of [{ a: 1 }, undefined, null, 7, ["a"]]) {
    expect((await refusal(put(body))).detail).toMatch(/^body must be text, bytes/);
  }
  expect((await admin.artifacts.list()).items).toEqual([]);
  for (const body of ["ab", new Uint8Array(2), new ArrayBuffer(2), new Blob(["ab"])]) {
    expect((await put(body)).size).toBe(2);
  }
});

test("lines that start past the end are refused, with how many there are", async () => {
  const { artifacts } = (await newWorld()).admin;
  await artifacts.put({ path: "shared/two", body: "one\ntwo\n" });
  await artifacts.put({ path: "shared/none", body: "" });
  expect(await artifacts.text("shared/two#L2-L9")).toBe("two\n");
  expect(await refusal(artifacts.text("shared/two#L3"))).toMatchObject({
    code: "range_unsatisfiable",
    detail: "There is no line 3 in shared/two, which has 2 lines.",
  });
  expect((await refusal(artifacts.text("shared/none#L1"))).lines).toBe(0);
});

test("one loop runs a task, its children and its sub-agent, and merges them", async () => {
  const world = await newWorld();
  const run = await world.admin.tasks.create({ key: "top", title: "x", maxAttempts: 1 });
  const outcomes = [];
  const onAttempt = ({ outcome }) => outcomes.push(outcome);
  const ended = await workThrough(world, run, { onAttempt }, async (job) => {
    if (job.task.key !== "top") return (await job.client.me.get()).name;
    await job.spawn({ name: "scout", task: { key: "sub", title: "x" } });
    const children = await job.delegate([{ key: "plain", title: "x" }]);
    return { summary: "Merged.", output: children.map((child) => child.result.summary) };
  });
  expect(ended.result.output).toEqual(["scout", expect.stringMatching(/^worker-/)]);
  expect(outcomes.slice(0, 3)).toEqual(["parked", "submitted", "submitted"]);
});

test("a handler that is run again gets its answers, and does each effect once", async () => {
  const world = await newWorld({ actions: { deploy: {} } });
  const person = await world.agent("pat", "worker", { kind: "person" });
  const run = await world.admin.tasks.create({ title: "x", maxAttempts: 1 });
  const done = [];
  const answering = workThrough(
    world,
    run,
    { kinds: ["question", "approval"] },
    ({ task }) => ({
      summary: "eu",
      verdict: task.kind === "approval" ? "approve" : undefined,
    }),
    person,
  );
  const ended = await workThrough(world, run, {}, async (job) => {
    const comment = await job.effect("comment", () => done.push("comment"));
    const { answer } = await job.ask("Which region?");
    return {
      summary: "Out.",
      output: [comment, await job.effect("deploy", () => done.push(answer), { details: answer })],
    };
  });
  await answering;
  expect([done, ended.result.output]).toEqual([
    ["comment", "eu"],
    [1, 2],
  ]);
});

test("an effect whose result cannot be recorded is still recorded as done", async () => {
  const world = await newWorld();
  const run = await world.admin.tasks.create({ title: "x" });
  const ended = await workThrough(world, run, {}, (job) =>
    job.effect("big", () => "x".repeat(20_000)),
  );
  expect(ended.stopDetail).toContain("cannot be recorded");
  expect((await world.admin.effects.list({ id: run.id })).items).toMatchObject([{ state: "done" }]);
});

test("a null in a query is a field left out, as in a frame, and a key must be text by either route", async () => {
  const { admin } = await newWorld();
  await admin.state.set({ key: "a", value: 1 });
  expect((await admin.state.list({ prefix: null, cursor: null })).items).toHaveLength(1);
  const numbered = admin.tasks.create({ title: "x" }, { idempotencyKey: 5 });
  expect((await refusal(numbered)).detail).toContain("must be text");
});

test("a slot that waited through another's task then waits only for what is left of exitWhenIdle", async () => {
  const world = await newWorld();
  const agent = await world.agent("a");
  const waits = [];
  const fetch = (url, init) => {
    if (url.endsWith("/claims")) waits.push(toMs(JSON.parse(init.body).wait));
    return fetchService(url, init);
  };
  const working = agent.with({ fetch }).work({ concurrency: 2, exitWhenIdle: "2s" }, () => "Done.");
  await world.waiting(2);
  await world.admin.tasks.create({ title: "x" });
  await working;
  expect(waits).toHaveLength(4);
  expect(waits.at(-1)).toBeLessThan(2000);
});
