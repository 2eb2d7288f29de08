import type { AttemptOutcome } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { emitOn } from "./announcing.ts";
import { type AttemptRow, attemptRow } from "./attempt-rows.ts";
import type { TaskRow } from "./rows.ts";

/** An attempt was told to give its task back. The task goes on, and no attempt is used up. */
export interface Interruption {
  outcome: AttemptOutcome;
  reason: string;
  by: string;
  /** When it is ended by force. */
  at: number;
}

export function interruptionOf(attempt: AttemptRow): Interruption | undefined {
  return attempt.interruption === null ? undefined : JSON.parse(attempt.interruption);
}

/** Tells a task's live attempt, if it has one. The first interruption stands, unless this is sooner. */
export function interrupt(world: World, task: TaskRow, interruption: Interruption): void {
  if (task.attempt === null) return;
  const attempt = attemptRow(world, task.attempt);
  if ((interruptionOf(attempt)?.at ?? Infinity) <= interruption.at) return;
  world.sql.run(
    "UPDATE attempts SET interruption = ? WHERE id = ?",
    JSON.stringify(interruption),
    attempt.id,
  );
  expireBy(world, attempt, interruption.at);
  const data = { task: task.id, outcome: interruption.outcome };
  emitOn(world, task, "attempt.stopping", data, attempt.id);
}

export function expireBy(world: World, attempt: AttemptRow, at: number): void {
  const expiresAt = Math.min(attempt.expires_at, at);
  world.sql.run("UPDATE attempts SET expires_at = ? WHERE id = ?", expiresAt, attempt.id);
  const query = "UPDATE tasks SET due_at = min(coalesce(due_at, ?1), ?1) WHERE id = ?2";
  world.sql.run(query, expiresAt, attempt.task);
}
