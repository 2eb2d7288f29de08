import { limits } from "../../protocol/limits.ts";
import type { Measures } from "../../protocol/records/measures.ts";
import type { Usage } from "../../protocol/records/results.ts";
import { SECONDS } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import type { RunRow } from "../tasks/run-rows.ts";
import { atMost, type Extent } from "./extent.ts";
import { rounded, sum } from "./numbers.ts";

type Totals = Pick<RunRow, "usage">;

export function costIn(world: World, { run, tasks, attempts, cut }: Extent): Measures["cost"] {
  const rows = world.sql.all<Totals>(
    `SELECT usage FROM runs WHERE ${run ? "seq = ?1" : "?1 IS NULL"} ORDER BY seq DESC LIMIT ?2`,
    run?.seq ?? null,
    limits.measuredTasks + 1,
  );
  const runs = atMost(rows, limits.measuredTasks, cut, "runs");
  const usage = usageOf(runs);
  const completed = tasks.filter(isDoneWork).length;
  const isDivisible = usage.length > 0 && completed > 0 && !cut.has("tasks");
  const each = usage.map(([unit, amount]) => [unit, rounded(amount / completed)] as const);
  const held = attempts.flatMap(({ started_at, ended_at, expires_at }) =>
    ended_at === null ? [] : Math.min(ended_at, expires_at) - started_at,
  );
  return {
    usage: usage.length > 0 ? Object.fromEntries(usage) : null,
    completed,
    perCompleted: isDivisible ? Object.fromEntries(each) : null,
    attempts: attempts.length,
    reporting: attempts.filter((attempt) => hasReported(JSON.parse(attempt.usage))).length,
    heldMs: held.length > 0 ? sum(held) : null,
    elapsedMs: run?.ended_at ? run.ended_at - run.created_at : null,
  };
}

/** Reviews, questions and talk are what the work costs, and no part of what it yields. */
const isDoneWork = ({ state, kind, errand }: Extent["tasks"][number]) =>
  state === "completed" && errand === null && kind !== "group" && kind !== "room";

/** The world counts seconds itself. */
const hasReported = (usage: Usage) => Object.keys(usage).some((unit) => unit !== SECONDS);

/** Each run may name units of its own, so only the first that are met are kept. */
function usageOf(runs: Totals[]): [unit: string, amount: number][] {
  const totals = new Map<string, number>();
  for (const run of runs) {
    for (const [unit, amount] of Object.entries<number>(JSON.parse(run.usage))) {
      if (totals.has(unit) || totals.size < limits.listItems)
        totals.set(unit, (totals.get(unit) ?? 0) + amount);
    }
  }
  return [...totals];
}
