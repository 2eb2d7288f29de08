import type { Step } from "../../kernel/step.ts";
import { type Run, type TaskState, taskState } from "../../protocol/records/tasks.ts";
import type { RunRow } from "./rows.ts";

const ADD = `UPDATE runs SET counts = json_set(counts, ?1, coalesce(counts ->> ?1, 0) + 1)
  WHERE id = ?2`;
const MOVE = `UPDATE runs SET counts = json_set(counts,
  ?1, coalesce(counts ->> ?1, 0) + 1, ?3, (counts ->> ?3) - 1) WHERE id = ?2`;

/** Counts a task of a run as in the state `to`. A new task comes from no state. */
export function recount(step: Step, run: string, from: TaskState | null, to: TaskState): void {
  if (from === null) step.sql.run(ADD, `$.${to}`, run);
  else step.sql.run(MOVE, `$.${to}`, run, `$.${from}`);
}

export function countsOf(run: RunRow): Run["counts"] {
  const stored: Partial<Record<TaskState, number>> = JSON.parse(run.counts);
  const counts = taskState.options.map((state) => [state, stored[state] ?? 0] as const);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return { total, ...(Object.fromEntries(counts) as Record<TaskState, number>) };
}
