import { partnerRunQuery } from "../confinement.ts";
import type { World } from "../context.ts";
import { type Change, spreadSoon } from "./uses.ts";

/** A task, all that it builds on, and the tasks above it with what those depend on. */
const UPSTREAM = `WITH RECURSIVE
  above (id) AS (SELECT ?3 UNION SELECT parent FROM above JOIN tasks USING (id) WHERE parent IS NOT NULL),
  upstream (id) AS (
    SELECT ?3
    UNION SELECT dependency FROM above CROSS JOIN edges ON dependant = above.id
    UNION SELECT dependency FROM upstream CROSS JOIN edges ON dependant = upstream.id
    UNION SELECT t.id FROM upstream CROSS JOIN tasks AS t INDEXED BY tasks_children ON t.parent = upstream.id)`;

interface Extent {
  from?: number;
  to?: number;
  /** The partner's run that made the change, which is none for other partners' runs. */
  partnerRun?: string | undefined;
}

/** Marks every watched use of a source, or of those of its versions that lie in a range. */
export function markChanged(
  world: World,
  source: string,
  change: Change,
  { from = 0, to = Number.MAX_SAFE_INTEGER, partnerRun }: Extent = {},
): void {
  const watched = "source = ?1 AND watched = 1 AND version BETWEEN ?2 AND ?3";
  if (!world.sql.first(`SELECT 1 FROM uses WHERE ${watched} LIMIT 1`, source, from, to)) return;
  world.sql.run(
    `UPDATE uses SET watched = ?5, pending = 1, change = ?4 WHERE ${watched}
     AND (?6 IS NULL OR coalesce((${partnerRunQuery("uses.task")}), ?6) = ?6)`,
    source,
    from,
    to,
    JSON.stringify(change),
    Number(change.change === "stale"),
    partnerRun ?? null,
  );
  spreadSoon(world);
}

/**
 * An artifact or entry has a new version. Revising what earlier steps read is what a plan is for,
 * so the task that wrote it makes neither itself stale, nor the work that it builds on.
 */
export function markReplaced(
  world: World,
  source: string,
  writer: string | null,
  change: Omit<Change, "change"> & { currentVersion: number },
  partnerRun?: string,
): void {
  const values = [source, change.currentVersion, writer];
  const older = "source = ?1 AND watched = 1 AND version < ?2";
  if (writer !== null) {
    world.sql.run(`UPDATE uses SET watched = 0 WHERE ${older} AND task = ?3`, ...values);
    const inItsRun = `SELECT 1 FROM uses CROSS JOIN tasks ON id = task
      WHERE ${older} AND run = (SELECT run FROM tasks WHERE id = ?3) LIMIT 1`;
    if (world.sql.first(inItsRun, ...values)) {
      const query = `${UPSTREAM} UPDATE uses SET watched = 0
        WHERE ${older} AND (task IN upstream OR task IN above)`;
      world.sql.run(query, ...values);
    }
  }
  markChanged(
    world,
    source,
    { ...change, change: "changed" },
    { to: change.currentVersion - 1, partnerRun },
  );
}
