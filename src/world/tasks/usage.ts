import { limits } from "../../protocol/limits.ts";
import type { Usage } from "../../protocol/records/results.ts";
import { charge, SECONDS } from "../budgets/accounts.ts";
import { chainsFor } from "../budgets/standing.ts";
import type { World } from "../context.ts";
import { countReported } from "../usage/quotas.ts";
import type { AttemptRow } from "./attempt-rows.ts";
import { payerOf } from "./lineage.ts";
import type { TaskRow } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";

const amountsIn = (json: string) => new Map<string, number>(Object.entries(JSON.parse(json)));
const asJson = (amounts: Map<string, number>) => JSON.stringify(Object.fromEntries(amounts));

/**
 * Usage is cumulative for an attempt, so a report that is repeated or overtaken adds nothing. It is
 * never refused, since that would cost the lease or the result. Says whether the report had news.
 */
export function recordUsage(
  world: World,
  task: TaskRow,
  attempt: AttemptRow,
  reported: Usage = {},
): boolean {
  const drawnOn = task.budgeted ? chainsFor(world, payerOf(world, task)) : [];
  const chains = Map.groupBy(drawnOn, (chain) => chain[0]?.unit);
  const heldFor = Math.floor((Math.min(world.now, attempt.expires_at) - attempt.started_at) / 1000);
  const usage = chains.has(SECONDS) ? { ...reported, [SECONDS]: heldFor } : reported;
  const own = amountsIn(attempt.usage);
  const grown = Object.entries(usage).filter(([unit, amount]) => amount > (own.get(unit) ?? 0));
  if (grown.length === 0) return false;

  const total = amountsIn(namedRun(world, task.run).usage);
  const hasRoom = (amounts: Map<string, number>, unit: string) =>
    amounts.has(unit) || amounts.size < limits.usageUnits;
  const news = new Map<string, number>();
  for (const [unit, amount] of grown) {
    if (!chains.has(unit) && !hasRoom(total, unit)) continue;
    const more = amount - (own.get(unit) ?? 0);
    own.set(unit, amount);
    if (unit !== SECONDS || !chains.has(SECONDS)) news.set(unit, more);
    if (hasRoom(total, unit)) total.set(unit, (total.get(unit) ?? 0) + more);
    for (const chain of chains.get(unit) ?? []) charge(world, chain, more);
    if (unit === "steps")
      world.sql.run("UPDATE tasks SET steps = steps + ? WHERE id = ?", more, task.id);
  }
  world.sql.run("UPDATE attempts SET usage = ? WHERE id = ?", asJson(own), attempt.id);
  changeRun(world, task.run, { usage: asJson(total) });
  countReported(world, attempt.executor, Object.fromEntries(news));
  return grown.some(([unit]) => unit !== SECONDS && own.has(unit));
}
