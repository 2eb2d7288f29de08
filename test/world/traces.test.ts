import { expect, test } from "vitest";
import { traceOf } from "../../src/protocol/traces.ts";
import { messageOf, published } from "../a2a.ts";
import { hosted, SUBMIT } from "../agent/hosting.ts";
import { claim, fetchService, finish, newWorld, planOf, range, URL } from "../harness.ts";
import { BUSY, routeOutbound, scripted } from "../remotes.ts";

const IDS = "0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331";
const traceparent = `00-${IDS}-01`;
const trace = { traceparent, tracestate: "rojo=00f067aa,congo=t61rcWkgMzE" };
const other = { traceparent: `00-${"1".repeat(32)}-${"2".repeat(16)}-00` };
const plan = planOf({ a: [] });

const traceOfNext = async (agent, request) => traceOf(await claim(agent, request));

/** Records the trace of whatever goes out. */
function receiving() {
  const got = [];
  routeOutbound(({ headers }) => {
    got.push(traceOf(Object.fromEntries(headers)));
    return new Response(null, { status: 204 });
  });
  return got;
}

test("every attempt in a run has the trace that started it, and another run's has none", async () => {
  const world = await newWorld();
  const [ann, vic] = [await world.agent("ann"), await world.agent("vic", "verifier")];
  await world.admin.runs.create(planOf({ a: { contract: { review: true } } }), trace);
  const first = await claim(ann.with(other));
  expect(first).toMatchObject(trace);
  await first.release();
  await finish(ann);
  expect(await traceOfNext(vic, { kinds: ["review"] })).toEqual(trace);

  await world.admin.runs.create(plan);
  expect(await traceOfNext(ann)).toBeUndefined();
});

test("a repeat keeps the first trace, and a retry or a run started from an attempt inherits it", async () => {
  const world = await newWorld();
  const lead = await world.agent("lead", "coordinator");
  for (const one of [trace, other])
    await world.admin.tasks.create({ title: "x" }, { idempotencyKey: "k", ...one });
  const attempt = await claim(lead);
  await attempt.client.runs.create(plan);
  expect(await traceOfNext(lead)).toEqual(trace);
  await attempt.client.runs.create(plan, other);
  expect(await traceOfNext(lead)).toEqual(other);
  await attempt.fail({ retry: false });
  await world.admin.tasks.retry({ id: attempt.task.id });
  expect(await traceOfNext(lead)).toEqual(trace);
});

test.each([{ role: "worker" }, { pool: "fleet" }])(
  "the job of a loop for %j has it",
  async (terms) => {
    const { admin } = await newWorld();
    await admin.pools.create({ name: "fleet", roles: ["worker"] });
    const stop = new AbortController();
    const working = admin.work({ ...terms, signal: stop.signal }, (job) => ({
      summary: "Done.",
      output: { traceparent: job.traceparent, tracestate: job.tracestate },
    }));
    expect((await admin.run(plan, trace)).result.output).toEqual(trace);
    stop.abort();
    await working;
  },
);

test("a trigger's delivery and an MCP call, by header or by _meta, start a run in theirs", async () => {
  const world = await newWorld();
  const lead = await world.agent("lead", "coordinator");
  const ann = await world.agent("ann");
  await world.admin.plans.put({ name: "p", ...plan });
  const { url } = await world.admin.triggers.put({ name: "t", plan: "p", signature: "none" });
  await fetchService(url, { method: "POST", headers: { "idempotency-key": "1", ...trace } });
  expect(await traceOfNext(ann)).toEqual(trace);

  for (const [headers, _meta] of [
    [trace, undefined],
    [other, trace],
  ]) {
    const params = { name: "start_run", arguments: { plan: "p" }, _meta };
    const reply = await fetchService(`${URL}/mcp`, {
      method: "POST",
      headers: {
        ...{ authorization: `Bearer ${lead.token}`, ...headers },
        ...{ "content-type": "application/json", accept: "application/json, text/event-stream" },
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    expect(await reply.text()).toContain('"isError":false');
    expect(await traceOfNext(ann)).toEqual(trace);
  }
});

test("a partner's trace reaches the attempt, and comes back with its pushes", async () => {
  const got = receiving();
  const { world, worker, partner } = await published();
  const configuration = {
    returnImmediately: true,
    taskPushNotificationConfig: { url: "https://hooks.example.com/in" },
  };
  await partner.call("SendMessage", { message: messageOf("Go."), configuration }, trace);
  expect(await traceOfNext(worker)).toEqual(trace);
  await world.settle();
  expect(got.at(-1)).toEqual(trace);
});

test("a webhook's delivery has the trace of its event's run", async () => {
  const got = receiving();
  const world = await newWorld();
  const ann = await world.agent("ann");
  const url = "https://hooks.example.com/in";
  await world.admin.webhooks.put({ name: "h", url, events: ["run.ended"] });
  for (const options of [trace, {}]) {
    await world.admin.runs.create(plan, options);
    await finish(ann.with(other));
    await world.settle();
  }
  expect(got).toEqual([trace, undefined]);
});

test("a hosted agent calls its model in each task's trace", async () => {
  const got = [];
  const { world, give, reaches } = await hosted(() => SUBMIT, {
    other: ({ headers }) => void got.push(traceOf(Object.fromEntries(headers))),
  });
  await reaches((await world.admin.tasks.create({ title: "x" }, trace)).id, "completed");
  await reaches(await give(), "completed");
  expect(got).toEqual([trace, undefined]);
});

test("a remote agent is sent, asked about and told to cancel a task in its trace", async () => {
  const { world, made, until } = await scripted(BUSY);
  const { id } = await world.admin.tasks.create({ title: "x", role: "outside" }, trace);
  await until(() => made("GetTask").length).toBeGreaterThan(0);
  await world.admin.tasks.cancel({ id });
  await until(() => made("CancelTask").length).toBe(1);
  for (const method of Object.keys(BUSY)) expect(made(method)[0].headers).toMatchObject(trace);
});

test("a malformed traceparent is ignored with its tracestate, and the run starts", async () => {
  const world = await newWorld();
  const headers = { ...trace, traceparent: "nonsense" };
  expect((await world.http("POST", "/runs", { body: plan, headers })).status).toBe(201);
  const attempt = await claim(await world.agent("ann"));
  expect([attempt.traceparent, attempt.tracestate]).toEqual([undefined, undefined]);
});

test("traceparent and tracestate are read by the W3C's rules", () => {
  const malformed = [
    `ff-${IDS}-01`,
    `00-${IDS}-01-more`,
    `00-${IDS}-1`,
    `01-${IDS}-01more`,
    traceparent.toUpperCase(),
    `00-${"0".repeat(32)}-${"2".repeat(16)}-01`,
    `00-${"1".repeat(32)}-${"0".repeat(16)}-01`,
    `${traceparent}, ${traceparent}`,
  ];
  expect(malformed.filter((one) => traceOf({ traceparent: one }))).toEqual([]);
  expect(traceOf({ traceparent: `cc-${IDS}-09-later` })).toEqual({ traceparent });

  const stateOf = (tracestate) => traceOf({ traceparent, tracestate }).tracestate;
  expect(stateOf(" a=1 ,, b@c=2")).toBe("a=1,b@c=2");
  for (const bad of [
    "A=1",
    "a=1,b",
    "a=é",
    range(33)
      .map((n) => `k${n}=1`)
      .join(),
  ])
    expect(stateOf(bad)).toBeUndefined();
  const long = ["a", "b", "c"].map((key) => `${key}=${"v".repeat(250)}`);
  expect(stateOf(long.join())).toBe(long.slice(0, 2).join());
});
