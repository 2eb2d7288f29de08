import type { FinalState, StopReason } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import type { TaskRow } from "./rows.ts";

const GAPS_NAMED = 5;

interface Gap {
  key: string;
  state: FinalState;
  is_last: number;
}

/**
 * How a group ends once its children all have. A failure fails it only by reaching a task that
 * nothing depends on; one that an optional edge absorbed leaves it `partial`.
 */
export function groupEnding(
  world: World,
  group: TaskRow,
): { state: FinalState; reason: StopReason; detail: string | null } {
  const gaps = world.sql.all<Gap>(
    `SELECT key, state, NOT EXISTS (SELECT 1 FROM edges WHERE dependency = id) AS is_last
     FROM tasks INDEXED BY tasks_run WHERE run = ? AND parent = ? AND state != 'completed'
     ORDER BY state = 'skipped', seq`,
    group.run,
    group.id,
  );
  if (gaps.length === 0) return { state: "completed", reason: "children_completed", detail: null };

  const named = gaps.slice(0, GAPS_NAMED).map(({ key, state }) => `${key} (${state})`);
  const more = gaps.length > GAPS_NAMED ? ` and ${gaps.length - GAPS_NAMED} more` : "";
  const detail = `Not completed: ${named.join(", ")}${more}.`;
  return { state: stateWith(world, group, gaps), reason: "children_incomplete", detail };
}

function stateWith(world: World, group: TaskRow, gaps: Gap[]): FinalState {
  const hasFailure = gaps.some((gap) => gap.state === "failed");
  const reachesTheEnd = gaps.some(
    (gap) => gap.is_last && ["failed", "skipped"].includes(gap.state),
  );
  if (hasFailure && reachesTheEnd) return "failed";
  const hasResult = world.sql.first(
    `SELECT 1 FROM tasks INDEXED BY tasks_run
     WHERE run = ? AND parent = ? AND state IN ('completed', 'partial') LIMIT 1`,
    group.run,
    group.id,
  );
  if (hasResult) return "partial";
  return hasFailure ? "failed" : "cancelled";
}
