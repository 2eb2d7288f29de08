import type { Call } from "../../kernel/call.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { clearTimer } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import type { Usage } from "../../protocol/records/results.ts";
import type { AttemptOutcome } from "../../protocol/records/tasks.ts";
import type { Caller, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { nameOf } from "../members/directory.ts";
import { type AttemptRow, findAttempt, namedRun, type TaskRow, taskRow } from "./rows.ts";

/** Puts the caller within the attempt that its call names. An ended attempt can do nothing. */
export function fence(step: Step, caller: Caller, call: Call): Caller {
  if (call.attempt === undefined) return caller;
  const attempt =
    findAttempt(step, call.attempt) ??
    refuse("not_found", `There is no attempt ${quote(call.attempt)}. A claim gives its id.`);
  const { id, task } = attempt;
  if (caller.kind === "tenant" || attempt.member !== caller.id) {
    const detail = `The attempt ${id} is ${quote(nameOf(step, attempt.member))}'s. Claim a task of your own.`;
    refuse("not_holder", detail, { holder: attempt.member, task });
  }
  // The alarm may be late, so the time is checked here as well.
  if (attempt.outcome !== null || attempt.expires_at <= step.now) {
    const outcome = attempt.outcome ?? "lease_expired";
    const detail = `The attempt ${id} has ended (${outcome}), and can change nothing. Stop this work, and claim again.`;
    refuse("attempt_ended", detail, { outcome, reason: attempt.reason, task });
  }
  return { ...caller, attempt: { id, task, run: taskRow(step, task).run } };
}

/** Ends an attempt. Its task must be settled or ended next. */
export function endAttempt(
  world: World,
  task: TaskRow,
  outcome: AttemptOutcome,
  reason: string | null,
): void {
  if (task.attempt === null) throw new Error(`${task.id} has no live attempt.`);
  const query = "UPDATE attempts SET ended_at = ?, outcome = ?, reason = ? WHERE id = ?";
  world.sql.run(query, world.now, outcome, reason, task.attempt);
  clearTimer(world, "lease", task.attempt);
  if (outcome === "submitted") return;
  const data = { task: task.id, key: task.key, outcome };
  emit(world, "attempt.ended", task.attempt, { run: task.run, data });
}

/** Usage is cumulative for an attempt, so a report that is repeated or overtaken adds nothing. */
export function recordUsage(
  world: World,
  run: string,
  attempt: AttemptRow,
  usage: Usage = {},
): void {
  const own = new Map<string, number>(Object.entries(JSON.parse(attempt.usage)));
  const grown = Object.entries(usage).filter(([unit, amount]) => amount > (own.get(unit) ?? 0));
  if (grown.length === 0) return;

  const total = new Map<string, number>(Object.entries(JSON.parse(namedRun(world, run).usage)));
  for (const [unit, amount] of grown) {
    // A report is never refused over its usage, since that would cost the lease or the result.
    if (!total.has(unit) && total.size >= limits.usageUnits) continue;
    total.set(unit, (total.get(unit) ?? 0) + amount - (own.get(unit) ?? 0));
    own.set(unit, amount);
  }
  const asJson = (amounts: Map<string, number>) => JSON.stringify(Object.fromEntries(amounts));
  world.sql.run("UPDATE attempts SET usage = ? WHERE id = ?", asJson(own), attempt.id);
  world.sql.run("UPDATE runs SET usage = ? WHERE id = ?", asJson(total), run);
}
