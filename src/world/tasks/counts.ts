import type { Step } from "../../kernel/step.ts";
import { type Run, type TaskState, taskState } from "../../protocol/records/tasks.ts";
import type { TaskRow } from "./rows.ts";
import { changeRun, namedRun, type RunRow } from "./run-rows.ts";

type Counts = Partial<Record<TaskState, number>>;

/** Counts a task of a run as in the state `to`. A new task comes from no state. A root's own row says where it counts. */
export function recount(step: Step, task: TaskRow, from: TaskState | null, to: TaskState): void {
  if (task.parent === null) return;
  const counts: Counts = JSON.parse(namedRun(step, task.run).counts);
  if (from !== null) counts[from] = (counts[from] ?? 0) - 1;
  counts[to] = (counts[to] ?? 0) + 1;
  changeRun(step, task.run, { counts: JSON.stringify(counts) });
}

export function countsOf(run: RunRow, root: TaskRow): Run["counts"] {
  const stored: Counts = JSON.parse(run.counts);
  if (root.kind !== "group") stored[root.state] = (stored[root.state] ?? 0) + 1;
  const counts = taskState.options.map((state) => [state, stored[state] ?? 0] as const);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return { total, ...(Object.fromEntries(counts) as Record<TaskState, number>) };
}
