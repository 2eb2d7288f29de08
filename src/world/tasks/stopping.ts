import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { announce } from "./announcing.ts";
import { attemptRow } from "./attempt-rows.ts";
import { endAttempt } from "./attempts.ts";
import { expireBy } from "./interrupting.ts";
import { type TaskRow, taskRow } from "./rows.ts";
import { type Ending, settle } from "./states.ts";

/** A decision that a task will not complete. */
export interface Stop extends Ending {
  by: string;
  /** When a live attempt is ended by force. */
  at: number;
}

/** The world's own decision, which gives no time to clean up. */
export function atOnce(world: World, ending: Ending): Stop {
  return { ...ending, by: "world", at: world.now };
}

/**
 * Decides a task's end. It ends now if nothing is in flight; otherwise it is `stopping` until its
 * attempt and its children have ended. The first decision stands, and a later one can only hurry it.
 */
export function stop(world: World, id: string, decision: Stop): void {
  const task = taskRow(world, id);
  if (isFinal(task.state) || (task.stop_at !== null && task.stop_at <= decision.at)) return;
  const { state, reason, detail, by, at } = {
    ...(ownStop(world, task) ?? decision),
    at: decision.at,
  };
  world.sql.run(
    `UPDATE tasks SET stop_state = ?, stop_reason = ?, stop_detail = ?, stop_by = ?, stop_at = ?
     WHERE id = ?`,
    state,
    reason,
    detail,
    by,
    at,
    id,
  );

  const attempt = task.attempt === null ? undefined : attemptRow(world, task.attempt);
  const isLive = attempt?.outcome === null;
  const hasGrace = isLive && at > world.now;
  if (hasGrace || task.open_children > 0) announce(world, task, "stopping", { stopReason: reason });
  if (hasGrace) {
    expireBy(world, attempt, at);
    return;
  }
  if (isLive) endAttempt(world, task, "stopped", detail);
  settle(world, id);
}

/**
 * The stop that holds for a task, its own or an ancestor's. A cascade drains in batches and an
 * alarm can be late, so a rule asks this and does not trust the task's own row.
 */
export function stopOver(world: World, task: TaskRow): Stop | undefined {
  const own = ownStop(world, task);
  if (own || task.parent === null) return own;
  const parent = taskRow(world, task.parent);
  const above = stopOver(world, parent);
  return above && handedDown(above, parent);
}

function ownStop(world: World, task: TaskRow): Stop | undefined {
  const { stop_state: state, stop_reason: reason, stop_by: by, stop_at: at, deadline } = task;
  if (state && reason && by && at !== null)
    return { state, reason, detail: task.stop_detail, by, at };
  return deadline !== null && deadline <= world.now ? overdue(world, deadline) : undefined;
}

function overdue(world: World, deadline: number): Stop {
  const detail = `The deadline passed at ${toTime(deadline)}.`;
  return atOnce(world, { state: "failed", reason: "deadline", detail });
}

function handedDown(above: Stop, parent: TaskRow): Stop {
  if (above.reason === "parent_stopped") return above;
  const what = parent.parent === null ? "Its run" : `Its parent ${quote(parent.key)}`;
  const detail = `${what} stopped: ${above.detail ?? above.reason}`;
  return { ...above, state: "cancelled", reason: "parent_stopped", detail };
}

/** What a stopping task hands to each of its children. */
export function stopForChildren(world: World, parent: TaskRow): Stop | undefined {
  const own = ownStop(world, parent);
  return own && handedDown(own, parent);
}

export function missDeadline(world: World, task: TaskRow): void {
  stop(world, task.id, overdue(world, task.deadline ?? world.now));
}
