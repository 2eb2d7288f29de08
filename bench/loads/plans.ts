// Loads that are one large run.
import assert from "node:assert/strict";
import { type Client, isRefusal } from "../../src/client/index.ts";
import { allOf } from "../../src/client/pages.ts";
import { limits } from "../../src/protocol/limits.ts";
import type { WorldEvent } from "../../src/protocol/records/events.ts";
import { range } from "../scale/figures.ts";
import { type Load, ofType, until } from "./scene.ts";

const TASKS = limits.tasksPerRun;
const HALF = TASKS / 2;
const PARENTS = 5000;
const WORKERS = 50;

/** A call's batch of a cascade and a timer's, with room for the others who share their commit. */
const IN_BATCHES = { events: 3 * limits.cascadeBatch, rowsWritten: 30_000, rowsRead: 100_000 };

const planOf = (count: number, dependenciesOf: (task: number) => number[]) => ({
  tasks: range(count).map((task) => ({
    key: `t${task}`,
    role: "worker",
    title: `Reconcile account ${task}`,
    dependsOn: dependenciesOf(task).map((on) => `t${on}`),
  })),
});

/**
 * Half of its tasks are ready, and the others have as many edges as a run may. All of those lead
 * to the first batch that a cancel reaches, so that its many cascades fall due together.
 */
const largest = () =>
  planOf(TASKS, (task) =>
    task < HALF
      ? []
      : range(limits.edgesPerRun / HALF).map((n) => (task + 7 * n) % limits.cascadeBatch),
  );
const chain = () => planOf(TASKS, (task) => (task > 0 ? [task - 1] : []));

const ofRun = (log: WorldEvent[], id: string) => log.filter(({ run }) => run === id);
const keysOf = (events: WorldEvent[]) => events.map(({ data }) => data.key);

async function endOf(admin: Client, id: string) {
  await until("the run has ended", async () => {
    return (await admin.runs.get({ id, wait: "30s" })).endedAt !== null;
  });
  return admin.runs.get({ id });
}

async function claimBy(worker: Client | undefined) {
  const attempt = (await worker?.claims.create({}))?.attempt;
  assert(attempt, "A ready task was not given.");
  return attempt;
}

/** Works until it is given nothing, or a task that it is to leave. */
async function drain(worker: Client, leave?: string): Promise<string | undefined> {
  let { attempt } = await worker.claims.create({});
  while (attempt && attempt.task !== leave) {
    const done = { id: attempt.id, summary: "Done.", output: attempt.task, next: {} };
    attempt = (await worker.attempts.submit(done)).next?.attempt ?? null;
  }
  return attempt?.id;
}

export const store: Load = {
  name: "store",
  label: "Storing 10,000 tasks and 50,000 edges",
  // A plan is stored whole, so this is the largest commit that there is.
  ceilings: { events: TASKS + 100, rowsWritten: 400_000, rowsRead: 400_000 },
  async prepare({ admin, bystander }) {
    const plan = largest();
    return async () => {
      const { id, counts } = await admin.runs.create(plan);
      assert.deepEqual([counts.ready, counts.waiting], [HALF, HALF]);
      await bystander.lap();
      await admin.tasks.pause({ id });
      return (log) => ofRun(log, id);
    };
  },
};

export const cancel: Load = {
  name: "cancel",
  label: "Cancelling that run, as 50 workers claim",
  ceilings: IN_BATCHES,
  async prepare({ admin, workers }) {
    const crew = await workers(WORKERS);
    const { id } = await admin.runs.create(largest());
    const held = await Promise.all(crew.map(claimBy));
    return async () => {
      assert((await admin.tasks.cancel({ id })).stopping);
      const stopping = crew.map(async (worker, n) => {
        await worker.attempts.release({ id: held[n]?.id ?? "" });
        assert.equal((await worker.claims.create({})).attempt, null);
      });
      await Promise.all(stopping);
      const { state, counts } = await endOf(admin, id);
      assert.deepEqual([state, counts.cancelled], ["cancelled", TASKS]);
      return (log) => {
        const cancelled = ofType(log, "task.cancelled");
        assert.equal(cancelled.length, TASKS);
        assert.equal(new Set(keysOf(cancelled)).size, TASKS);
        assert.equal(ofType(ofRun(log, id), "task.claimed").length, WORKERS);
        assert.equal(ofRun(log, id).at(-1)?.type, "run.ended");
        return cancelled;
      };
    };
  },
};

export const join: Load = {
  name: "join",
  label: "A join of 5,000 parents",
  ceilings: IN_BATCHES,
  async prepare({ admin, workers }) {
    const crew = await workers(WORKERS);
    const plan = planOf(PARENTS + 1, (task) => (task === PARENTS ? range(PARENTS) : []));
    const { id, tasks } = await admin.runs.create(plan);
    const joint = tasks[`t${PARENTS}`] ?? "";
    const parents = range(PARENTS).map((n) => tasks[`t${n}`]);
    return async () => {
      const joining = crew.map(async (worker) => {
        const attempt = await drain(worker, joint);
        if (attempt === undefined) return;
        const upstream = await allOf(worker.tasks.dependencies, joint);
        assert.deepEqual(
          upstream.map(({ result }) => result?.output),
          parents,
        );
        await worker.attempts.submit({ id: attempt, summary: "Joined." });
      });
      await Promise.all(joining);
      assert.equal((await endOf(admin, id)).state, "completed");
      return (log) => {
        const moves = ofRun(log, id).filter(({ type }) => /^task\.(ready|completed)$/.test(type));
        const readied = ofType(moves, "task.ready");
        assert.deepEqual(keysOf(readied), [`t${PARENTS}`]);
        assert.equal(moves[PARENTS], readied[0]);
        return moves;
      };
    };
  },
};

export const runChain: Load = {
  name: "chain",
  label: "A chain 10,000 deep, run to its end",
  ceilings: IN_BATCHES,
  async prepare({ admin, workers }) {
    const crew = await workers(1);
    const plan = chain();
    const { id } = await admin.runs.create(plan);
    return async () => {
      await Promise.all(crew.map((worker) => drain(worker)));
      assert.equal((await endOf(admin, id)).state, "completed");
      return async (log) => {
        const moves = ofRun(log, id).filter(({ type }) => /^task\.(claimed|completed)$/.test(type));
        assert.deepEqual(
          keysOf(moves),
          plan.tasks.flatMap(({ key }) => [key, key]),
        );
        assert.deepEqual((await admin.runs.report({ id })).gaps, []);
        return moves;
      };
    };
  },
};

export const skipChain: Load = {
  name: "skip",
  label: "That chain walked, and skipped from its head",
  // A walk reads the whole run.
  ceilings: { ...IN_BATCHES, rowsRead: 15 * TASKS },
  async prepare({ admin, workers }) {
    const [worker] = await workers(1);
    const plan = chain();
    const { id, tasks } = await admin.runs.create(plan);
    return async () => {
      await walk(admin, id, Object.values(tasks));
      const attempt = await claimBy(worker);
      await worker?.attempts.fail({ id: attempt.id, reason: "It broke.", retry: false });
      const { state, counts } = await endOf(admin, id);
      assert.deepEqual([state, counts.failed, counts.skipped], ["failed", 1, TASKS - 1]);
      assert((await admin.runs.report({ id })).gaps.length > 0);
      return (log) => {
        const skipped = ofType(log, "task.skipped");
        assert.deepEqual(
          keysOf(skipped),
          plan.tasks.slice(1).map(({ key }) => key),
        );
        return skipped;
      };
    };
  },
};

/** Makes each call that follows a chain from end to end. */
async function walk(admin: Client, run: string, ids: string[]): Promise<void> {
  const [head = "", tail = ""] = [ids[0], ids.at(-1)];
  const { path, causes } = await admin.tasks.why({ id: tail });
  assert.deepEqual([path[0]?.id, path.at(-1)?.id, causes.length], [tail, head, 1]);
  const links = (await allOf(admin.runs.graph, run)).filter(({ id }) => id !== run);
  assert.deepEqual(
    links.flatMap(({ dependsOn }) => dependsOn),
    ids.slice(0, -1),
  );
  const isCycle = (error: unknown) => isRefusal(error, "dependency_cycle");
  await assert.rejects(admin.tasks.link({ id: head, dependsOn: [tail] }), isCycle);
  await assert.rejects(admin.runs.create(planOf(TASKS, (task) => [(task + 1) % TASKS])), isCycle);
}
