import { clearTimer } from "../../kernel/timers.ts";
import type { EventType } from "../../protocol/records/events.ts";
import {
  type FinalState,
  isFinal,
  type StopReason,
  type TaskState,
} from "../../protocol/records/tasks.ts";
import { releasePaths } from "../artifacts/task-paths.ts";
import { because, type Emitted, type World } from "../context.ts";
import { emit } from "../log/append.ts";
import { recount } from "./counts.ts";
import { groupEnding } from "./groups.ts";
import { wakeQueue } from "./queues.ts";
import { type TaskRow, taskRow } from "./rows.ts";

/** The one transition table. A group goes from `waiting` straight to its end. */
const NEXT: Record<TaskState, readonly TaskState[]> = {
  waiting: ["ready", "completed", "partial", "failed", "cancelled", "skipped"],
  ready: ["waiting", "running", "failed", "cancelled"],
  running: ["waiting", "ready", "completed", "partial", "failed", "cancelled"],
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
}

/** Woken whenever the task changes state. */
export const taskTopic = (id: string) => `task:${id}`;

/** Moves a task that no attempt holds any longer to the state that its row calls for. */
export function settle(world: World, id: string): void {
  const task = taskRow(world, id);
  if (isFinal(task.state)) return;
  if (task.open_children === 0) {
    const ending = decidedEnding(task) ?? (task.kind === "group" ? groupEnding(world, task) : null);
    if (ending) {
      end(world, task, ending);
      return;
    }
  }
  const isHeldBack = task.open_children + task.open_dependencies > 0 || task.not_before !== null;
  const state = isHeldBack ? "waiting" : "ready";
  if (state === task.state) return;
  world.sql.run("UPDATE tasks SET state = ?, attempt = NULL WHERE id = ?", state, id);
  record(world, task, state);
  if (state === "ready") wakeQueue(world, task.queue);
}

/** As `settle`, for a task that may be running: its attempt's end will settle it then. */
export function settleUnlessHeld(world: World, id: string): void {
  if (taskRow(world, id).attempt === null) settle(world, id);
}

export function start(world: World, task: TaskRow, attempt: string): void {
  const number = task.attempts + 1;
  const query = "UPDATE tasks SET state = 'running', attempt = ?, attempts = ? WHERE id = ?";
  world.sql.run(query, attempt, number, task.id);
  record(world, task, "running", { attempt, number });
}

/** Ends a task that has no live attempt and no open children. Its dependants hear by reaction. */
export function end(world: World, task: TaskRow, { state, reason, detail }: Ending): void {
  world.sql.run(
    `UPDATE tasks SET state = ?1, stop_state = ?1, stop_reason = ?2, stop_detail = ?3, ended_at = ?4,
       attempt = NULL, not_before = NULL WHERE id = ?5`,
    state,
    reason,
    detail,
    world.now,
    task.id,
  );
  releasePaths(world, task.id);
  if (task.deadline !== null) clearTimer(world, "deadline", task.id);
  if (task.not_before !== null) clearTimer(world, "retry", task.id);
  const data = { stopReason: reason, attempt: task.attempt ?? undefined };
  const event = record(world, task, state, data);

  const next = event ? because(world, event) : world;
  if (task.parent === null) {
    emit(next, "run.ended", task.id, { run: task.id, data: { state, stopReason: reason } });
    return;
  }
  const { open } = world.sql.one<{ open: number }>(
    "UPDATE tasks SET open_children = open_children - 1 WHERE id = ? RETURNING open_children AS open",
    task.parent,
  );
  if (open === 0) settleUnlessHeld(next, task.parent);
}

function decidedEnding({ stop_state, stop_reason, stop_detail }: TaskRow): Ending | null {
  return (
    stop_state && stop_reason && { state: stop_state, reason: stop_reason, detail: stop_detail }
  );
}

/** The root of a plan is not listed as a task, and the log too knows it only as its run. */
function record(
  world: World,
  task: TaskRow,
  to: TaskState,
  data: object = {},
): Emitted | undefined {
  if (!NEXT[task.state].includes(to))
    throw new Error(`${task.id} cannot go from ${task.state} to ${to}.`);
  world.wake(taskTopic(task.id));
  if (task.kind === "group") return undefined;
  recount(world, task.run, task.state, to);
  const type: EventType = to === "running" ? "task.claimed" : `task.${to}`;
  return emit(world, type, task.id, {
    run: task.run,
    data: { key: task.key, from: task.state, ...data },
  });
}
