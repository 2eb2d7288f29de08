import type { World } from "../context.ts";
import { wakeTakers } from "./queues.ts";
import type { TaskRow } from "./rows.ts";

// A ready task that may not start yet is held: it sits outside the index that claims read, under
// the name of what holds it, until that changes.

export const pauseHold = (task: string) => `pause:${task}`;
export const seriesHold = (run: string) => `series:${run}`;
export const keyHold = (key: string) => `key:${key}`;
export const pathHold = (repository: string, prefix: string) =>
  `path:${JSON.stringify(repository)}${prefix}`;
export const fundsHold = (account: string) => `funds:${account}`;
export const stopHold = (task: string) => `stop:${task}`;

export function hold(world: World, task: string, under: string | null): void {
  world.sql.run("UPDATE tasks SET held = ? WHERE id = ?", under, task);
}

export function holdChildren(world: World, parent: string, under: string): void {
  world.sql.run(
    `UPDATE tasks INDEXED BY tasks_open_children SET held = ?
     WHERE parent = ? AND ended_at IS NULL AND state = 'ready' AND held IS NULL`,
    under,
    parent,
  );
}

/** Puts every task under a hold back in its queue. The next claim judges each afresh. */
export function releaseAll(world: World, under: string): void {
  const query = "UPDATE tasks SET held = NULL WHERE held = ? RETURNING queue, runs_as";
  for (const task of world.sql.all<Pick<TaskRow, "queue" | "runs_as">>(query, under))
    wakeTakers(world, task);
}

/** The holds in use whose names lie strictly between two others. */
export function* holdsBetween(world: World, after: string, before: string): Generator<string> {
  const query =
    "SELECT held FROM tasks INDEXED BY tasks_held WHERE held > ? AND held < ? ORDER BY held LIMIT 1";
  const next = (last: string) => world.sql.first<{ held: string }>(query, last, before)?.held;
  for (let under = next(after); under !== undefined; under = next(under)) yield under;
}

/** The first queue after `after` that has a task under a hold. */
export function nextHeldQueue(world: World, under: string, after: string): string | undefined {
  const query =
    "SELECT queue FROM tasks INDEXED BY tasks_held WHERE held = ? AND queue > ? ORDER BY queue LIMIT 1";
  return world.sql.first<{ queue: string }>(query, under, after)?.queue;
}

/** The most urgent task of a queue under a hold, past the first `skip`. */
export function firstHeld(
  world: World,
  under: string,
  queue: string,
  skip: number,
): string | undefined {
  return world.sql.first<{ id: string }>(
    `SELECT id FROM tasks INDEXED BY tasks_held WHERE held = ? AND queue = ?
     ORDER BY priority DESC, seq LIMIT 1 OFFSET ?`,
    under,
    queue,
    skip,
  )?.id;
}
