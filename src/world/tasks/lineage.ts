import type { Step } from "../../kernel/step.ts";
import type { Payer } from "../budgets/standing.ts";
import { isPartnerId } from "../members/directory.ts";
import { type TaskRow, taskRow } from "./rows.ts";
import { namedRun } from "./run-rows.ts";

/** A task, its parent, and so on up to the root of its run. */
export function lineageOf(step: Step, task: TaskRow): TaskRow[] {
  return task.parent === null ? [task] : [task, ...lineageOf(step, taskRow(step, task.parent))];
}

/** Reviews, arbitrations and questions are charged to the run that they serve, and a cue as its room is. */
export function payerOf(step: Step, task: TaskRow): Payer {
  if (task.errand === "cue" && task.parent !== null)
    return payerOf(step, taskRow(step, task.parent));
  const isErrand = task.errand !== null;
  const lineage = isErrand ? [task.run] : lineageOf(step, task).map((one) => one.id);
  const { partner } = namedRun(step, task.run);
  return { lineage, partner, isErrand, mayUseReserve: task.may_use_reserve === 1 };
}

/** A person's or a partner's answer costs nothing, so no budget keeps it out or stops it. */
export function isHeldToBudget(task: TaskRow): boolean {
  return task.budgeted === 1 && task.needs !== "person" && !isPartnerId(task.assignee);
}

/** When a task fails if it has not ended: the earliest deadline of its lineage. */
export function deadlineOver(step: Step, task: TaskRow): number {
  return Math.min(...lineageOf(step, task).map((one) => one.deadline ?? Infinity));
}
