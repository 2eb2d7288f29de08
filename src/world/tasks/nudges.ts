import { backoffMs } from "../../kernel/backoff.ts";
import { clearTimer, setTimer, setTimerBy } from "../../kernel/timers.ts";
import type { World } from "../context.ts";
import { wakeQueue } from "./queues.ts";
import { type TaskRow, taskRow } from "./rows.ts";

// A task that has woken someone wakes nobody else while it has a `nudge` timer. It wakes the same
// member again only after a rest that doubles, since each wake may cost a call to a model.

const NUDGE_MS = 30_000;

export const NUDGED = "SELECT 1 FROM timers WHERE kind = 'nudge' AND subject";

export function nudgeOf(world: World, task: string, member: string) {
  const query = "SELECT count, rests_until FROM nudges WHERE task = ? AND member = ?";
  return world.sql.first<{ count: number; rests_until: number }>(query, task, member);
}

export function mayNudge(world: World, task: string, member: string): boolean {
  if (world.sql.first(`${NUDGED} = ?`, task)) return false;
  return (nudgeOf(world, task, member)?.rests_until ?? 0) <= world.now;
}

export function nudge(world: World, task: string, member: string): void {
  const count = (nudgeOf(world, task, member)?.count ?? 0) + 1;
  const until = world.now + backoffMs(count, NUDGE_MS);
  world.sql.run("INSERT OR REPLACE INTO nudges VALUES (?, ?, ?, ?)", task, member, count, until);
  setTimer(world, "nudge", task, world.now + NUDGE_MS);
}

/** Notes that the member was told of the task, and starts no rest. */
export function noteTold(world: World, task: string, member: string): void {
  world.sql.run("INSERT OR IGNORE INTO nudges VALUES (?, ?, 0, 0)", task, member);
}

/** Whoever was woken for the task has not come for it. */
export function endNudge(world: World, id: string): void {
  const task = taskRow(world, id);
  if (task.state !== "ready") return;
  wakeQueue(world, task.queue);
  const query = "SELECT min(rests_until) AS at FROM nudges WHERE task = ? AND rests_until > ?";
  const { at } = world.sql.one<{ at: number | null }>(query, id, world.now);
  if (at !== null) setTimerBy(world, "rest", id, at);
}

export function forgetNudges(world: World, { id }: TaskRow): void {
  if (world.sql.isEmpty("nudges")) return;
  if (!world.sql.first("DELETE FROM nudges WHERE task = ? RETURNING 1", id)) return;
  clearTimer(world, "nudge", id);
  clearTimer(world, "rest", id);
}
