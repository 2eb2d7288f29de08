import type { Step } from "../../kernel/step.ts";
import { limits } from "../../protocol/limits.ts";
import type { FinalState, Gap } from "../../protocol/records/tasks.ts";
import { sealedPanelOf } from "../seals.ts";
import type { TaskRow } from "./rows.ts";
import { mayHaveEdges } from "./run-rows.ts";

const GAPS_NAMED = 5;
const GAP_DETAIL_CHARS = 300;

interface Shortcoming {
  key: string;
  state: FinalState;
  /** Its policy is to continue, so it can make its parent `partial` and no worse. */
  is_tolerated: number;
  /** No task depends on it. */
  is_last: number;
}

/**
 * The best state that a task's children, which have all ended, leave open to it. A failure is fatal
 * only where it reaches a task that nothing depends on; one that an optional edge absorbed is a gap.
 */
export function childrenAllow(
  step: Step,
  parent: TaskRow,
): { state: FinalState; detail: string | null } {
  if (parent.children === 0) return { state: "completed", detail: null };
  const short = step.sql.all<Shortcoming>(
    `SELECT key, state, policy ->> 'onFailure' IS 'continue' AS is_tolerated,
       NOT EXISTS (SELECT 1 FROM edges WHERE dependency = id) AS is_last
     FROM tasks INDEXED BY tasks_children
     WHERE parent = ? AND state != 'completed' AND errand IS NULL AND replaced_by IS NULL AND NOT optional
     ORDER BY state = 'skipped', seq`,
    parent.id,
  );
  if (short.length === 0) return { state: "completed", detail: null };

  const named = short.slice(0, GAPS_NAMED).map(({ key, state }) => `${key} (${state})`);
  const more = short.length > GAPS_NAMED ? ` and ${short.length - GAPS_NAMED} more` : "";
  return {
    state: stateWith(step, parent, short),
    detail: `Not completed: ${named.join(", ")}${more}.`,
  };
}

function stateWith(step: Step, parent: TaskRow, short: Shortcoming[]): FinalState {
  const hasFailure = short.some((one) => one.state === "failed");
  const isFatal = (one: Shortcoming) =>
    one.is_last && !one.is_tolerated && (one.state === "failed" || one.state === "skipped");
  if (hasFailure && short.some(isFatal)) return "failed";
  // A task's own result makes up for what a group, which has none, would lack.
  const hasResult =
    parent.kind !== "group" ||
    step.sql.first(
      `SELECT 1 FROM tasks INDEXED BY tasks_children
       WHERE parent = ? AND state IN ('completed', 'partial') AND errand IS NULL LIMIT 1`,
      parent.id,
    );
  if (hasResult) return "partial";
  return hasFailure ? "failed" : "cancelled";
}

/** The children and dependencies that a task, as it ends, has had to do without. */
export function gapsOf(step: Step, task: TaskRow): Gap[] {
  if (task.children === 0 && (task.attempts === 0 || !hasOptionalEdge(step, task))) return [];
  const gaps = step.sql.all<Gap>(
    `SELECT id, key, state, substr(stop_detail, 1, ?3) AS detail FROM tasks
     WHERE id IN (SELECT id FROM tasks INDEXED BY tasks_children
                  WHERE parent = ?1 AND errand IS NULL AND replaced_by IS NULL
                  UNION ALL SELECT dependency FROM edges WHERE dependant = ?1 AND optional)
       AND +state != 'completed'
     ORDER BY state = 'skipped', seq LIMIT +?2`,
    task.id,
    limits.problemItems,
    GAP_DETAIL_CHARS,
  );
  return gaps.map((gap) => (sealedPanelOf(step, gap.id) ? { ...gap, detail: null } : gap));
}

function hasOptionalEdge(step: Step, task: TaskRow): boolean {
  const query = "SELECT 1 FROM edges WHERE dependant = ? AND optional LIMIT 1";
  return mayHaveEdges(step, task) && step.sql.first(query, task.id) !== undefined;
}
