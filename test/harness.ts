import { createExecutionContext, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect } from "vitest";
import { createClient, everyItem, isRefusal } from "../src/client/index.ts";
import worker from "../src/index.ts";
import { toMs } from "../src/protocol/durations.ts";

export const URL = "https://sharedworld.test";
// Called directly: the pool's own entry point gets slower with each request that it has served.
export const fetchService = async (url, init) =>
  worker.fetch(new Request(url, init), env, createExecutionContext());
export const clientFor = (token, world = "main") =>
  createClient({ url: URL, token, world, fetch: fetchService, retryFor: "0s" });
export const operator = clientFor(env.OPERATOR_TOKEN);

// The objects run in the tests' isolate, so they read this clock too.
const realNow = Date.now;
let skippedMs = 0;
Date.now = () => realNow() + skippedMs;

export function resetClock() {
  skippedMs = 0;
}

/** Moves the clock, and lets no alarm ring. */
export function skip(duration) {
  skippedMs += toMs(duration);
}

export const alarmOf = (stub) => runInDurableObject(stub, (_, state) => state.storage.getAlarm());

/** Rings an object's alarm for as long as it is due, as the runtime would. */
export async function ringDue(stub) {
  for (
    let at = await alarmOf(stub);
    at !== null && at <= Date.now() + 1;
    at = await alarmOf(stub)
  ) {
    await runDurableObjectAlarm(stub);
  }
}

export const queryIn = (stub, query, ...values) =>
  runInDurableObject(stub, (_, state) => state.storage.sql.exec(query, ...values).toArray());

/** Whether an object has a timer or an outbox row that is due, or a delivery in flight. */
const isBusy = (stub) =>
  runInDurableObject(stub, ({ host }, { storage: { sql } }) => {
    const hasRows = (query, ...values) => sql.exec(query, ...values).toArray().length > 0;
    const hasDue = (table) =>
      hasRows("SELECT 1 FROM pragma_table_info(?) WHERE name = 'due_at'", table) &&
      hasRows(`SELECT 1 FROM ${table} WHERE due_at <= ?`, Date.now());
    return host.delivering > 0 || ["timers", "outbox", "tasks"].some(hasDue);
  });

/** The problem that a call is refused with, less its request's id, so that two can be compared. */
export async function refusal(call) {
  const outcome = await call.then(
    (answer) => answer,
    (error) => error,
  );
  if (isRefusal(outcome)) {
    const { requestId: _, ...problem } = outcome.problem;
    return problem;
  }
  throw outcome instanceof Error ? outcome : new Error(`Not refused: ${JSON.stringify(outcome)}`);
}

export const codeOf = async (call) => (await refusal(call)).code;

export async function newTenant(name = crypto.randomUUID()) {
  const tenant = await operator.tenants.create({ name });
  return { ...tenant, stub: env.TENANTS.getByName(tenant.name), admin: clientFor(tenant.key) };
}

/** A world of a tenant of its own, unless one is given. */
export async function newWorld(charter = {}, owner = undefined) {
  const tenant = owner ?? (await newTenant());
  const { admin } = tenant;
  const { id } = await admin.worlds.create({ name: "main", ...charter });
  const stub = env.WORLDS.getByName(`${tenant.id}/main`);
  const query = (text, ...values) => queryIn(stub, text, ...values);

  const agentStub = (member) => env.AGENTS.getByName(`${id}/${member}`);

  /** Rings the alarms of the world and its agents, and waits for their messages, until nothing is due. */
  async function settle() {
    for (let wasBusy = true; wasBusy; ) {
      const members = await query("SELECT id FROM members WHERE has_object");
      wasBusy = false;
      for (const one of [stub, ...members.map((member) => agentStub(member.id))]) {
        if (!(await isBusy(one))) continue;
        wasBusy = true;
        await ringDue(one);
      }
    }
  }

  return {
    id,
    tenant,
    admin,
    stub,
    agentStub,
    query,
    settle,
    async agent(name, role = "worker", more = {}) {
      const { id, token } = await admin.agents.create({ name, role, ...more });
      return Object.assign(clientFor(token), { id, token });
    },
    /** Lets time pass with no request arriving. */
    async pass(duration) {
      skip(duration);
      await ringDue(stub);
    },
    /** As `pass`, for the world's agents and outboxes too. */
    async passAll(duration) {
      await settle();
      skip(duration);
      await settle();
    },
    events: (filter = {}, reader = admin) =>
      Array.fromAsync(everyItem(reader.events.list, { limit: 1000, ...filter })),
    task: (id) => admin.tasks.get({ id }),
    stateOf: async (id) => (await admin.tasks.get({ id })).state,
    /** Every row of every table, but for a word on usage that happens to be on its way to the tenant. */
    dump: () =>
      runInDurableObject(stub, (_, { storage: { sql } }) => {
        const tables = sql.exec(
          "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'",
        );
        const rowsOf = (name) =>
          sql
            .exec(`SELECT * FROM ${name} ${name === "outbox" ? "WHERE cause != 'usage'" : ""}`)
            .toArray();
        return Object.fromEntries(tables.toArray().map(({ name }) => [name, rowsOf(name)]));
      }),
    /** Resolves once so many calls are parked. */
    waiting: (count) =>
      expect.poll(() => runInDurableObject(stub, (world) => world.host.waiting)).toBe(count),
    /** A raw request below the world's route. */
    http(method, path, { token = tenant.key, body, headers } = {}) {
      const isJson = body?.constructor === Object;
      return fetchService(`${URL}/v1/worlds/main${path}`, {
        method,
        headers: { authorization: `Bearer ${token}`, ...headers },
        body: isJson ? JSON.stringify(body) : body,
      });
    },
  };
}

/** Claims a task, and gives the ways to act within that attempt. */
export async function claim(agent, request = {}) {
  const { attempt, task } = await agent.claims.create(request);
  if (!attempt) throw new Error("There was nothing to claim.");
  const { id } = attempt;
  const client = agent.with({ token: attempt.token });
  return {
    ...attempt,
    task,
    client,
    put: (path, body, more) => client.artifacts.put({ path, body, ...more }),
    heartbeat: (more) => client.attempts.heartbeat({ id, ...more }),
    submit: (result, options) =>
      client.attempts.submit({ id, summary: "Done.", ...result }, options),
    fail: (more) => client.attempts.fail({ id, reason: "It broke.", ...more }),
    release: () => client.attempts.release({ id }),
  };
}

export const finish = async (agent, request, result) =>
  (await claim(agent, request)).submit(result);

/** A plan from `{ key: dependsOn }`, or `{ key: fields }`. */
export function planOf(tasks, more = {}) {
  const fieldsOf = (value) => (Array.isArray(value) ? { dependsOn: value } : value);
  const list = Object.entries(tasks).map(([key, value]) => ({
    key,
    title: key,
    ...fieldsOf(value),
  }));
  return { tasks: list, ...more };
}

export const range = (count) => Array.from({ length: count }, (_, index) => index);
