import { limits } from "../../protocol/limits.ts";
import { nature, type Situation } from "../../protocol/records/topology.ts";
import { chainsOf, unspent } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import { policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { conflictsIn } from "./conflicts.ts";

// Nothing here reads what is sealed: a run's own tasks, its disputes and its usage are all in the open.

/** The doubt in a finding that gives no confidence. */
const UNRATED = 0.5;

/** The run's own unfinished tasks that state a nature, and wait for no dependency. */
export function tasksAtHand(world: World, run: string): TaskRow[] {
  const rows = world.sql.all<{ id: string }>(
    `SELECT id FROM (SELECT id, open_dependencies, policy FROM tasks INDEXED BY tasks_open_children
                     WHERE parent = ?1 AND ended_at IS NULL ORDER BY seq LIMIT ?2)
     WHERE open_dependencies = 0 AND policy ->> 'nature' IS NOT NULL
     UNION ALL SELECT id FROM tasks WHERE id = ?1 AND ended_at IS NULL AND policy ->> 'nature' IS NOT NULL`,
    run,
    limits.topologyWindow,
  );
  return rows.map((row) => taskRow(world, row.id));
}

export function situationOf(
  world: World,
  run: string,
  atHand = tasksAtHand(world, run),
): Situation {
  const natures = new Set(atHand.map((task) => policyOf(task).nature));
  return {
    nature: nature.options.find((one) => natures.has(one)) ?? null,
    conflicts: conflictsIn(world, run).length,
    uncertainty: uncertaintyOf(world, run),
    budgetLeft: budgetLeftOf(world, run),
  };
}

/** A run that has found nothing knows nothing. */
function uncertaintyOf(world: World, run: string): number {
  const { doubt } = world.sql.one<{ doubt: number | null }>(
    `SELECT round(avg(doubt), 3) AS doubt FROM (
       SELECT CASE WHEN disputed THEN 1 WHEN standing != 'proposed' THEN 0
         ELSE coalesce(1 - confidence, ?2) END AS doubt
       FROM (SELECT standing, disputed, confidence, scope, seal FROM findings INDEXED BY findings_run
             WHERE run = ?1 ORDER BY seq DESC LIMIT ?3) AS latest
       WHERE standing NOT IN ('rejected', 'superseded') AND scope IN ('world', 'shareable', 'run:' || ?1)
         AND NOT EXISTS (SELECT 1 FROM json_each(latest.seal) AS seal
           CROSS JOIN seats ON seats.task = seal.value
           CROSS JOIN panels ON panels.id = seats.panel AND panels.sealed)
       LIMIT ?4)`,
    ...[run, UNRATED, limits.topologyScan, limits.topologyWindow],
  );
  return doubt ?? 1;
}

function budgetLeftOf(world: World, run: string): number | null {
  const accounts = [...chainsOf(world, [run]).values()].flat();
  if (accounts.length === 0) return null;
  return Math.min(...accounts.map((one) => (one.total > 0 ? unspent(one) / one.total : 0)));
}
