import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toMs, toTime } from "../../protocol/durations.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import type { Rule, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { checkSteers } from "./addressing.ts";
import { endAttempt } from "./attempts.ts";
import { attemptRow, namedTask, type TaskRow, taskRow } from "./rows.ts";
import { type Ending, settle } from "./states.ts";
import { taskView } from "./views.ts";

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
  if (hasGrace || task.open_children > 0) {
    const data = { stopReason: reason };
    const { run, key } = task;
    if (task.kind === "group") emit(world, "run.stopping", id, { run, data });
    else emit(world, "task.stopping", id, { run, data: { key, ...data } });
  }
  if (hasGrace) {
    const expiresAt = Math.min(attempt.expires_at, at);
    world.sql.run("UPDATE attempts SET expires_at = ? WHERE id = ?", expiresAt, attempt.id);
    setTimer(world, "lease", attempt.id, expiresAt);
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

export function missDeadline(world: World, id: string): void {
  stop(world, id, overdue(world, taskRow(world, id).deadline ?? world.now));
}

export const cancelTask: Rule<"tasks.cancel"> = (world, caller, { id, reason, grace }) => {
  const task = namedTask(world, id);
  checkSteers(world, caller, task, "cancel");
  if (isFinal(task.state) && task.state !== "cancelled") {
    const detail = `The task has already ended as ${task.state}, so there is nothing to cancel.`;
    refuse("wrong_state", detail, { state: task.state });
  }
  const detail =
    reason ?? `Cancelled by ${caller.kind === "member" ? caller.member.name : "the tenant"}.`;
  const at = world.now + toMs(grace);
  stop(world, id, { state: "cancelled", reason: "cancelled", detail, by: caller.id, at });
  world.react();
  return taskView(world, id);
};
