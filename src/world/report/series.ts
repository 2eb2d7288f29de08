import { limits } from "../../protocol/limits.ts";
import type { Caller, World } from "../context.ts";
import { audienceOfFinding, type FindingRow } from "../findings/rows.ts";
import { alikeBefore, isTwin } from "../findings/twins.ts";
import { isSealed } from "../seals.ts";
import { taskRow } from "../tasks/rows.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { canSee } from "../visibility.ts";
import type { Group } from "./merging.ts";

/** A run and those that it is a retry of, oldest first. Each kept the work of the one before. */
export function lineOf(world: World, run: string): string[] {
  const line = [run];
  for (const id of line) {
    const earlier = taskRow(world, id).retry_of;
    if (earlier !== null) line.push(earlier);
  }
  return line.reverse();
}

/** Nothing sealed is merged or compared, whoever asks. */
const isReported = (world: World, caller: Caller, row: FindingRow) =>
  !isSealed(world, row) && canSee(world, caller, audienceOfFinding(row));

export function findingsIn(world: World, caller: Caller, line: string[]) {
  const rows = world.sql.all<FindingRow>(
    "SELECT * FROM findings WHERE run IN (SELECT value FROM json_each(?)) ORDER BY seq LIMIT ?",
    JSON.stringify(line),
    limits.findingsPerReport + 1,
  );
  const read = rows.slice(0, limits.findingsPerReport);
  return {
    rows: read.filter((row) => isReported(world, caller, row)),
    isWhole: read.length === rows.length,
  };
}

export function wasFoundBefore(
  world: World,
  caller: Caller,
  line: string[],
  group: Group,
): boolean {
  const { series, events_after } = namedRun(world, line[0] ?? "");
  if (series === null) return false;
  return group
    .slice(0, limits.problemItems)
    .some((row) =>
      alikeBefore(world, row, false, events_after + 1).some(
        (other) => isReported(world, caller, other) && isTwin(world, row, other),
      ),
    );
}

/** The findings of the last run of the series that did its work, and that these do not repeat. */
export function notFoundAgain(
  world: World,
  caller: Caller,
  line: string[],
  rows: FindingRow[],
): FindingRow[] {
  const { folded_series, seq } = namedRun(world, line[0] ?? "");
  const last = world.sql.first<{ id: string }>(
    `SELECT id FROM runs INDEXED BY runs_series CROSS JOIN tasks USING (id)
     WHERE folded_series = ? AND runs.seq < ? AND state IN ('completed', 'partial') ORDER BY runs.seq DESC LIMIT 1`,
    folded_series,
    seq,
  );
  if (!last) return [];
  const byGist = Map.groupBy(rows, (row) => row.gist);
  const byPrint = Map.groupBy(rows, (row) => row.fingerprint ?? row.id);
  return findingsIn(world, caller, lineOf(world, last.id)).rows.filter((old) => {
    const alike = [byGist.get(old.gist), byPrint.get(old.fingerprint ?? "")];
    return !alike.some((some) =>
      some?.slice(0, limits.listItems).some((row) => isTwin(world, row, old)),
    );
  });
}
