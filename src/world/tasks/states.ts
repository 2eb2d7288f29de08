import { clearTimer, earliest } from "../../kernel/timers.ts";
import {
  type BlockReason,
  type FinalState,
  isFinal,
  type StopReason,
  type TaskState,
} from "../../protocol/records/tasks.ts";
import { releasePaths } from "../artifacts/task-paths.ts";
import { returnUnspent } from "../budgets/accounts.ts";
import { because, type Emitted, type World } from "../context.ts";
import { type EventData, emit } from "../log/append.ts";
import { announce, emitOn } from "./announcing.ts";
import type { AttemptRow } from "./attempt-rows.ts";
import { gapsOf } from "./children.ts";
import { recount } from "./counts.ts";
import { payerOf } from "./lineage.ts";
import { callForTakers, offerOf, wakeBarred } from "./queues.ts";
import { changeTask, policyOf, type TaskRow, taskRow } from "./rows.ts";

const UNDONE = ["failed", "cancelled", "skipped"] as const;

/** The one transition table. Only a group is accepted, or verified, straight from `waiting`. */
const NEXT: Record<TaskState, readonly TaskState[]> = {
  waiting: ["ready", "verifying", "blocked", "completed", "partial", ...UNDONE],
  ready: ["waiting", "running", "blocked", ...UNDONE],
  running: ["waiting", "ready", "verifying", "blocked", "completed", "partial", ...UNDONE],
  verifying: ["waiting", "ready", "blocked", "completed", "partial", ...UNDONE],
  blocked: ["waiting", "ready", "verifying", ...UNDONE],
  completed: [],
  partial: [],
  failed: [],
  cancelled: [],
  skipped: [],
};

export interface Ending {
  state: FinalState;
  reason: StopReason;
  detail: string | null;
  /** An accepted result, as JSON. */
  result?: string | undefined;
}

/** Woken whenever the task changes state. */
export const taskTopic = (id: string) => `task:${id}`;

/**
 * Moves a task that no attempt holds any longer to the state that its row calls for. Where a CHECK
 * needs the state to move before the row is changed, the caller gives the row as it is about to be.
 */
export function settle(world: World, id: string, task = taskRow(world, id)): void {
  if (isFinal(task.state)) return;
  const { stop_state, stop_reason, stop_detail } = task;
  if (stop_state && stop_reason && task.open_children === 0) {
    end(world, task, { state: stop_state, reason: stop_reason, detail: stop_detail });
    return;
  }
  const state = stateFor(task);
  if (state === task.state) return;
  const offer = state === "ready" && offerOf(world, task);
  changeTask(world, id, { state, attempt: null, held: null, ...offer });
  record(world, task, state, { reason: state === "blocked" ? task.block_reason : undefined });
  if (state === "ready") callForTakers(world, task);
}

function stateFor(task: TaskRow): TaskState {
  if (task.block_reason !== null) return "blocked";
  if (task.submission !== null && task.errand === null) return "verifying";
  const waits = task.open_children + task.open_dependencies > 0 || task.not_before !== null;
  return waits || task.kind === "group" ? "waiting" : "ready";
}

/** As `settle`, for a task that may be running: its attempt's end will settle it then. */
export function settleUnlessHeld(world: World, id: string): void {
  if (taskRow(world, id).attempt === null) settle(world, id);
}

/** Has a task be `blocked` from the next time that it is settled. The first reason stands. */
export function markBlocked(world: World, id: string, reason: BlockReason, detail: string): void {
  const query =
    "UPDATE tasks SET block_reason = ?, block_detail = ? WHERE id = ? AND block_reason IS NULL";
  world.sql.run(query, reason, detail, id);
}

export function start(world: World, task: TaskRow, attempt: AttemptRow): void {
  const { id, number } = attempt;
  const due_at = earliest([task.deadline, attempt.expires_at]);
  changeTask(world, task.id, {
    state: "running",
    held: null,
    attempt: id,
    attempts: number,
    due_at,
  });
  record(world, task, "running", { attempt: id, number });
}

/** Ends a task with no live attempt and no open children. Its parent and dependants hear by reaction. */
export function end(world: World, task: TaskRow, ending: Ending, data: EventData = {}): void {
  const { state, reason, detail } = ending;
  const gaps = gapsOf(world, task);
  changeTask(world, task.id, {
    state,
    stop_state: state,
    stop_reason: reason,
    stop_detail: detail,
    ended_at: world.now,
    gaps: gaps.length > 0 ? JSON.stringify(gaps) : null,
    result: ending.result ?? null,
    attempt: null,
    not_before: null,
    held: null,
    block_reason: null,
    due_at: null,
  });
  releasePaths(world, task.id);
  wakeBarred(world, task);
  if (task.budgeted && task.errand === null) returnUnspent(world, payerOf(world, task).lineage);
  if (task.not_before !== null) clearTimer(world, "retry", task.id);
  if (policyOf(task).preempt) clearTimer(world, "preempt", task.id);
  const event = record(world, task, state, { stopReason: reason, ...data });
  if (task.parent !== null) return;
  const outcome = { state, stopReason: reason };
  emit(event ? because(world, event) : world, "run.ended", task.id, {
    run: task.id,
    data: outcome,
  });
}

function record(world: World, task: TaskRow, to: TaskState, data: EventData): Emitted | undefined {
  if (!NEXT[task.state].includes(to))
    throw new Error(`${task.id} cannot go from ${task.state} to ${to}.`);
  world.wake(taskTopic(task.id));
  if (task.kind === "group") {
    if (to === "verifying" || to === "blocked") announce(world, task, to, data);
    return undefined;
  }
  recount(world, task, task.state, to);
  const type = to === "running" ? "task.claimed" : (`task.${to}` as const);
  return emitOn(world, task, type, { from: task.state, ...data });
}
