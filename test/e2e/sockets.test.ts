import { expect, onTestFinished, test, vi } from "vitest";
import {
  type AttemptReport,
  type Client,
  type Job,
  limits,
  RefusedError,
} from "../../src/client/index.ts";
import {
  admin,
  claimsByHttp,
  client,
  everyTask,
  hasDozed,
  holdSocket,
  planOf,
  range,
  relay,
  startWorker,
  watchFrames,
} from "./socket-scene.ts";

test("a worker does a chain on one socket, with one call for each task", async () => {
  const frames = watchFrames();
  const run = await admin.runs.create(planOf(30, true));
  const reports: AttemptReport[] = [];
  await client.work({ exitWhenIdle: "0s", onAttempt: (one) => reports.push(one) }, () => "Done.");

  expect((await admin.runs.get({ id: run.id })).state).toBe("completed");
  expect(relay.upgrades).toBe(1);
  expect(claimsByHttp()).toEqual([]);
  const operations = frames.sent.map((frame) => JSON.parse(frame).calls[0].operation);
  const submissions = range(30).map(() => "attempts.submit");
  expect(operations).toEqual(["claims.create", ...submissions, "claims.create"]);
  expect(JSON.stringify(reports)).not.toContain("sw_");
  await expect.poll(relay.open).toBe(0);
});

test("a socket that is cut with answers on their way loses and repeats nothing (G2, G3)", async () => {
  const run = await admin.runs.create(planOf(60));
  relay.cuts = () => relay.answered === 5;
  const done: string[] = [];
  const handler = async ({ task, client: own }: Job) => {
    done.push(task.id);
    await own.findings.create({ statement: `${task.id} is done.` });
    return "Done.";
  };
  await client.work({ concurrency: 8, exitWhenIdle: "0s" }, handler);

  expect(relay.requests.join()).toMatch(/findings|submit/);
  expect(done.toSorted()).toEqual(Object.values(run.tasks).toSorted());
  expect((await admin.runs.get({ id: run.id })).state).toBe("completed");
  expect((await admin.findings.list({ limit: 1000 })).items).toHaveLength(60);
  expect((await admin.events.list({ types: ["task.claimed"], limit: 1000 })).items).toHaveLength(
    60,
  );
});

test("calls of one tick share frames that fit, and an oversized one goes by HTTP", async () => {
  const frames = watchFrames();
  await holdSocket();
  frames.sent.length = 0;
  const count = limits.callsPerFrame + 1;
  await Promise.all(range(count).map((n) => client.tasks.create({ title: `t${n}` })));
  expect(frames.sent.map((frame) => JSON.parse(frame).calls.length)).toEqual([count - 1, 1]);

  const description = "語".repeat(limits.textChars);
  await Promise.all(range(20).map(() => client.tasks.create({ title: "Long", description })));
  expect(relay.requests).toEqual([]);
  const { tasks } = planOf(40);
  await client.runs.create({ tasks: tasks.map((task) => ({ ...task, description })) });
  expect(relay.requests).toEqual([`POST /v1/worlds/${client.world}/runs`]);
  expect(relay.upgrades).toBe(1);
});

test("a refusal is the same error on a socket as by HTTP", async () => {
  await holdSocket();
  const calls = (one: Client) => [
    one.tasks.get({ id: "t_missing" }),
    one.tasks.create({ title: "x", input: { big: 2 ** 60 } }),
    one.claims.create(),
    one.with({ token: "sw_forged" }).worlds.get(),
  ];
  const problemsOf = (one: Client) =>
    Promise.all(
      calls(one).map((call) =>
        call.catch((error) => error instanceof RefusedError && { ...error.problem, requestId: "" }),
      ),
    );
  const problems = await problemsOf(client);
  expect(problems).toEqual(await problemsOf(admin));
  expect(problems).toMatchObject([404, 400, 403, 401].map((status) => ({ status })));
  expect(relay.requests).toEqual([]);
});

test("a few calls open no socket; a busy caller gets one, which closes when it rests", async () => {
  for (const _ of range(5)) await client.worlds.get();
  expect(relay.upgrades).toBe(0);
  while (relay.sent === 0) await Promise.all(range(25).map(() => client.worlds.get()));
  await expect.poll(relay.open).toBe(0);
});

test.each([
  ["the option says so", () => client.with({ transport: "http" }), 0],
  ["fetch is given", () => client.with({ fetch }), 0],
  ["there is no WebSocket", () => vi.stubGlobal("WebSocket", undefined) && client, 0],
  ["sockets are refused", () => Object.assign(relay, { refusesSockets: true }) && client, 1],
])("a worker uses HTTP when %s", async (_, workerOf, upgrades) => {
  onTestFinished(() => void vi.unstubAllGlobals());
  await admin.runs.create(planOf(3));
  // With the clock stopped, no back-off can end.
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now());
  await workerOf()
    .work({ exitWhenIdle: "0s" }, () => "Done.")
    .finally(() => now.mockRestore());
  expect(claimsByHttp()).toHaveLength(5);
  expect(relay.upgrades).toBe(upgrades);
});

test("a dozing worker is woken by a task, and stopped by a revocation", async () => {
  const frames = watchFrames();
  const { token } = await admin.agents.create({ name: "a", role: "worker" });
  const { ended } = startWorker(() => "Done.", {}, client.with({ token }));
  const outcome = ended.catch((error) => error.code);
  await hasDozed(frames);
  expect((await admin.run(planOf(1))).state).toBe("completed");
  await hasDozed(frames, 2);
  const [first, again] = frames.sent.map((frame) => JSON.parse(frame).calls[0]);
  expect(again.idempotencyKey).toBe(first.idempotencyKey);

  await admin.agents.revoke({ agent: "a" });
  expect(await outcome).toBe("token_revoked");
  expect(claimsByHttp()).toEqual([]);
});

test("a claim that comes with a submission as the loop stops is given back", async () => {
  await admin.runs.create(planOf(2));
  const outcomes: string[] = [];
  const onAttempt = ({ outcome }: AttemptReport) => {
    outcomes.push(outcome);
    void worker.stop();
  };
  const handler = vi.fn(() => "Done.");
  const worker = startWorker(handler, { onAttempt });
  await worker.ended;
  expect(outcomes).toEqual(["submitted", "released"]);
  expect(handler).toHaveBeenCalledOnce();
  const states = (await everyTask())
    .filter(({ kind }) => kind === "work")
    .map(({ state }) => state);
  expect(states.toSorted()).toEqual(["completed", "ready"]);
});

test("the client acknowledges marks, and so may read any amount on one socket", async () => {
  const frames = watchFrames();
  const { id } = await admin.tasks.create({ title: "Long", input: "x".repeat(60_000) });
  await holdSocket();
  while (
    frames.received.reduce((chars, { length }) => chars + length, 0) <
    1.2 * limits.unreadChars
  ) {
    await Promise.all(range(20).map(() => client.tasks.get({ id })));
    expect(relay.requests).toEqual([]);
  }
  expect(relay.upgrades).toBe(1);
});
