import type { Call } from "../../kernel/call.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { AttemptOutcome } from "../../protocol/records/tasks.ts";
import type { Caller, MemberCaller, World } from "../context.ts";
import { actingAs } from "../members/callers.ts";
import { nameOf } from "../members/directory.ts";
import { sealOf } from "../seals.ts";
import { emitOn } from "./announcing.ts";
import { type AttemptRow, attemptRow, findAttempt } from "./attempt-rows.ts";
import { lineageOf } from "./lineage.ts";
import { wakeSlots } from "./queues.ts";
import { originOf, type TaskRow, taskRow } from "./rows.ts";
import { namedRun } from "./run-rows.ts";
import { recordUsage } from "./usage.ts";

/** Puts the caller within the attempt that its call names. An ended attempt can do nothing. */
export function fence(step: Step, caller: Caller, call: Call): Caller {
  if (call.attempt === undefined) return caller;
  const attempt =
    findAttempt(step, call.attempt) ??
    refuse("not_found", `There is no attempt ${quote(call.attempt)}. A claim gives its id.`);
  const { id, task } = attempt;
  if (caller.kind === "tenant" || ![attempt.member, attempt.executor].includes(caller.id)) {
    const detail = `The attempt ${id} is ${quote(nameOf(step, attempt.member))}'s. Claim a task of your own.`;
    refuse("not_holder", detail, { holder: attempt.member, task });
  }
  // The alarm may be late, so the time is checked here as well.
  if (attempt.outcome !== null || attempt.expires_at <= step.now) {
    const outcome = attempt.outcome ?? "lease_expired";
    const detail = `The attempt ${id} has ended (${outcome}), and can change nothing. Stop this work, and claim again.`;
    refuse("attempt_ended", detail, { outcome, reason: attempt.reason, task });
  }
  return within(step, caller, attempt);
}

/** Whoever runs a sub-agent's task is that sub-agent for as long as it acts within the attempt. */
export function within(step: Step, caller: MemberCaller, attempt: AttemptRow): MemberCaller {
  const task = taskRow(step, attempt.task);
  const lineage = lineageOf(step, task);
  const above = lineage.filter((one) => one !== task && one.kind !== "group");
  const judges = task.errand === "gate" ? task.parent : null;
  const place = {
    id: attempt.id,
    task: task.id,
    run: task.run,
    firstRun: originOf(lineage.at(-1) ?? task),
    judges,
    above: above.map((one) => one.id),
    seal: sealOf(task),
  };
  return {
    ...(attempt.member === caller.id ? caller : actingAs(step, caller, attempt.member)),
    attempt: place,
    confinedTo: namedRun(step, task.run).partner === null ? undefined : place.firstRun,
  };
}

/** Ends an attempt. Its task must be settled or ended next. */
export function endAttempt(
  world: World,
  task: TaskRow,
  outcome: AttemptOutcome,
  reason: string | null,
): void {
  if (task.attempt === null) throw new Error(`${task.id} has no live attempt.`);
  if (task.budgeted) recordUsage(world, task, attemptRow(world, task.attempt));
  world.sql.update("attempts", task.attempt, { ended_at: world.now, outcome, reason });
  wakeSlots(world);
  if (outcome === "submitted") return;
  emitOn(world, task, "attempt.ended", { task: task.id, outcome }, task.attempt);
}
