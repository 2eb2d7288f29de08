import type { Client } from "../../src/client/index.ts";
import { check, range, written } from "./figures.ts";
import { multiply } from "./multiplying.ts";
import type { Server } from "./server.ts";

/** One stretch of a world's past has so many finished tasks, and so many events. */
const STRETCH = { tasks: 100, events: 1000 };

const PLANS = 5;
const PLAN_TASKS = 10;
const TEXT = "Compare the invoices with the ledger, and list each that differs.";

export interface Past {
  world: string;
  /** The tokens of its two workers. */
  ann: string;
  bob: string;
  events: number;
}

/** A world that has lived through one stretch by real calls, which is then copied to make `stretches`. */
export async function worldWithPast(
  server: Server,
  world: string,
  stretches: number,
): Promise<Past> {
  const admin = await server.newWorld(world);
  const { token: ann } = await admin.agents.create({ name: "ann", role: "worker" });
  const { token: bob } = await admin.agents.create({ name: "bob", role: "worker" });
  await live(admin, admin.with({ token: ann }), admin.with({ token: bob }));
  const file = await server.databaseOf(world);
  const { events, tasks, bytes } = await server.whileStopped(() => multiply(file, stretches - 1));
  check(tasks === stretches * STRETCH.tasks, "every task was copied");
  await checkWhole(server.client(world), events);
  console.error(
    `The ${world} world has ${written(events)} events and ${written(tasks)} finished tasks, in ${written(bytes / 2 ** 20)} MB.`,
  );
  return { world, ann, bob, events };
}

/** Half of the tasks are in chains and half are runs of their own. Mail and entries make up the events. */
async function live(admin: Client, ann: Client, bob: Client): Promise<void> {
  const start = await lastSeq(admin);
  // A run's number is its root task's. Copies keep that so, as the first and last tasks here are roots.
  const task = { title: "Reconcile an account", description: TEXT };
  for (const _ of range(PLANS)) {
    const link = (n: number) => ({ ...task, key: `t${n}`, dependsOn: n > 0 ? [`t${n - 1}`] : [] });
    await admin.runs.create({ tasks: range(PLAN_TASKS).map(link) });
  }
  for (const _ of range(STRETCH.tasks - PLANS * PLAN_TASKS)) await admin.tasks.create(task);

  const done: string[] = [];
  for (const _ of range(STRETCH.tasks)) {
    const { attempt, task } = await ann.claims.create({});
    check(attempt && task, "a task was ready");
    await ann.attempts.submit({ id: attempt.id, summary: TEXT });
    const { id } = await ann.messages.send({ to: "bob", type: "progress", content: TEXT });
    await bob.messages.ack({ id });
    done.push(task.id);
  }
  const missing = start + STRETCH.events - (await lastSeq(admin));
  const entries = range(missing).map((n) => ({
    key: `notes/${done[n % done.length]}/${n}`,
    value: TEXT,
  }));
  for (let at = 0; at < missing; at += 4)
    await ann.state.commit({ entries: entries.slice(at, at + 4) });
  // These bring the search index and the usage up to date, as they are in a world that has rested.
  await admin.records.search({ query: "ledger" });
  await admin.worlds.usage({});
}

async function lastSeq(client: Client): Promise<number> {
  return (await client.events.latest({ limit: 1 })).items[0]?.seq ?? 0;
}

/** The service must take the last copy for its own. */
async function checkWhole(admin: Client, events: number): Promise<void> {
  check((await lastSeq(admin)) === events, "the log ends with the last copy");
  const [ended] = (await admin.events.latest({ types: ["task.completed"], limit: 1 })).items;
  check(ended?.run, "the last copy has a completed task");
  const task = await admin.tasks.get({ id: ended.subject });
  check(task.result?.summary === TEXT, "a copied task has its result");
  const { items } = await admin.events.list({ run: ended.run, limit: 1 });
  check(items[0]?.type === "run.started", "a copied run has its events");
}
