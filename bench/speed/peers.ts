// Two job queues on PostgreSQL, each in the settings that are quickest for each workload.
import { Logger, run, type Task } from "graphile-worker";
import { PgBoss } from "pg-boss";
import { z } from "zod";
import { abandon, atEnd } from "../../examples/setup/lifetime.ts";
import type { Postgres } from "./postgres.ts";
import { PAYLOAD, SLOTS, type System, started, until } from "./workloads.ts";

const jobInput = z.object({ left: z.number().default(1) });

async function handle(id: string, input: unknown, add: (left: number) => Promise<unknown>) {
  started(id);
  const { left } = jobInput.parse(input);
  if (left > 1) await add(left - 1);
}

/** Polling is its quickest at volume, but makes a chain wait half a second a link. */
async function pgBoss(postgres: Postgres, notify: boolean): Promise<System> {
  const { url, findsNothing } = await postgres.database(notify ? "boss_notify" : "boss_polling");
  const boss = new PgBoss({ connectionString: url, max: SLOTS + 1, useListenNotify: true });
  await boss.on("error", abandon).start();
  atEnd(() => boss.stop({ graceful: false }));
  await boss.createQueue("task", { notify });
  const add = (left?: number) => boss.send("task", { payload: PAYLOAD, left });
  const pace = { pollingIntervalSeconds: 0.5, notifyPollingIntervalSeconds: 0.5 };
  await boss.work("task", { ...pace, batchSize: SLOTS, burstWhenBatchFull: true }, async (jobs) => {
    for (const { id, data } of jobs) await handle(id, data, add);
  });
  const unfinished = "SELECT FROM pgboss.job WHERE state <> 'completed' LIMIT 1";
  return {
    name: `pg-boss, ${notify ? "with NOTIFY" : "polling"}`,
    isPeer: true,
    create: () => add(),
    ...(notify && { chain: add }),
    settled: () => until(() => findsNothing(unfinished)),
  };
}

async function graphileWorker(postgres: Postgres, isBatched: boolean): Promise<System> {
  const { url, findsNothing } = await postgres.database(isBatched ? "gw_batched" : "gw_plain");
  const task: Task = (input, { job, addJob }) =>
    handle(job.id, input, (left) => addJob("task", { payload: PAYLOAD, left }));
  const batching = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  const worker = { connectionString: url, concurrentJobs: SLOTS, maxPoolSize: SLOTS + 1 };
  const runner = await run({
    taskList: { task },
    preset: { worker: { ...worker, ...(isBatched && batching) } },
    crontab: "",
    noHandleSignals: true,
    logger: new Logger(() => () => {}),
  });
  atEnd(() => runner.stop());
  const add = (left?: number) => runner.addJob("task", { payload: PAYLOAD, left });
  return {
    name: `graphile-worker${isBatched ? ", batched" : ""}`,
    isPeer: true,
    create: () => add(),
    chain: add,
    settled: () => until(() => findsNothing("SELECT FROM graphile_worker._private_jobs LIMIT 1")),
  };
}

export async function startPeers(postgres: Postgres): Promise<System[]> {
  return [
    await pgBoss(postgres, false),
    await pgBoss(postgres, true),
    await graphileWorker(postgres, false),
    await graphileWorker(postgres, true),
  ];
}
