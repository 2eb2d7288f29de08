import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toDuration } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { AttemptOutcome, StopReason } from "../../protocol/records/tasks.ts";
import type { Rule, World } from "../context.ts";
import { blockIfUnconfirmed } from "../effects/effects.ts";
import { nameOf } from "../members/directory.ts";
import { claim } from "../scheduling/claims.ts";
import { attemptRow, liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { endAttempt } from "../tasks/attempts.ts";
import { fail } from "../tasks/failing.ts";
import { interruptionOf } from "../tasks/interrupting.ts";
import { namedTask, type TaskRow, taskRow } from "../tasks/rows.ts";
import { markBlocked, settle } from "../tasks/states.ts";
import { stop, stopOver } from "../tasks/stopping.ts";
import { taskView } from "../tasks/views.ts";
import { takeReport, tooManySteps } from "./reports.ts";

export const releaseAttempt: Rule<"attempts.release"> = (world, caller, input) => {
  const task = takeReport(world, input);
  letGo(world, task, "released", input.reason ?? "The worker gave the task back.");
  world.react();
  return taskView(world, caller, task.id);
};

/** A claim with `takeOver` first ends the caller's own attempt, which fences off a process that may yet be alive. */
export const claimOrTakeOver: Rule<"claims.create"> = (world, caller, input) => {
  if (!input.takeOver) return claim(world, caller, input);
  const task = namedTask(
    world,
    caller,
    input.task ??
      refuseField("invalid_input", "takeOver", "needs task, which says what to take over"),
  );
  if (task.attempt !== null && attemptRow(world, task.attempt).executor === caller.id) {
    letGo(world, task, "released", "Another process of the same agent took the task over.");
    world.react();
  }
  return claim(world, caller, input);
};

export function expireLease(world: World, task: TaskRow): void {
  const attempt = attemptRow(world, task.attempt ?? "");
  const holder = quote(nameOf(world, attempt.executor));
  const reason = `The lease of ${toDuration(attempt.lease_ms)} ran out with no word from ${holder}.`;
  if (wasToldToStop(world, task)) {
    letGo(world, task, "lease_expired", reason);
    return;
  }
  const lost = task.lost_leases + 1;
  world.sql.run(
    "UPDATE tasks SET lost_leases = ?, may_use_reserve = 1 WHERE id = ?",
    lost,
    task.id,
  );
  takeBack(
    world,
    task,
    "lease_expired",
    reason,
    lost >= limits.lostLeases ? "leases_lost" : undefined,
  );
}

/** Frees the tasks of a member that can no longer call, one batch of them. Gives their number. */
export function freeTasksOf(world: World, member: string): number {
  const reason = `${quote(nameOf(world, member))} was revoked or retired.`;
  const attempts = liveAttemptsOf(world, member, limits.cascadeBatch);
  for (const { task } of attempts) takeBack(world, taskRow(world, task), "revoked", reason);
  return attempts.length;
}

export function wasToldToStop(world: World, task: TaskRow): boolean {
  return Boolean(
    stopOver(world, task) ?? (task.attempt && interruptionOf(attemptRow(world, task.attempt))),
  );
}

/** Ends an attempt without counting it. If it was interrupted, that is why it ended. */
export function letGo(world: World, task: TaskRow, outcome: AttemptOutcome, reason: string): void {
  const interruption =
    task.attempt === null ? undefined : interruptionOf(attemptRow(world, task.attempt));
  takeBack(world, task, interruption?.outcome ?? outcome, interruption?.reason ?? reason);
}

/** Ends an attempt that gave no result. The task goes on, unless it is to stop, fail or be blocked. */
export function takeBack(
  world: World,
  task: TaskRow,
  outcome: AttemptOutcome,
  reason: string,
  failsFor?: StopReason,
): void {
  const halt = stopOver(world, task);
  endAttempt(world, task, halt ? "stopped" : outcome, reason);
  if (halt) stop(world, task.id, halt);
  else if (failsFor) fail(world, task, failsFor, reason);
  if (taskRow(world, task.id).stop_state === null) {
    blockIfUnconfirmed(world, task);
    const overrun = tooManySteps(world, task);
    if (overrun) markBlocked(world, task.id, ...overrun);
  }
  settle(world, task.id);
}
