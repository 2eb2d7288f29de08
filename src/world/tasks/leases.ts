import { backoffMs } from "../../kernel/backoff.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toDuration, toMoment, toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Usage } from "../../protocol/records/results.ts";
import type { AttemptOutcome, StopReason } from "../../protocol/records/tasks.ts";
import type { Rule, World } from "../context.ts";
import { nameOf } from "../members/directory.ts";
import { endAttempt, recordUsage } from "./attempts.ts";
import { attemptRow, liveAttemptsOf, type TaskRow, taskRow } from "./rows.ts";
import { settle } from "./states.ts";
import { atOnce, stop, stopOver } from "./stopping.ts";
import { taskView } from "./views.ts";

/** Takes in the usage that a call on an attempt reports, and gives the attempt's task. */
export function takeReport(
  world: World,
  report: { id: string; usage?: Usage | undefined },
): TaskRow {
  const attempt = attemptRow(world, report.id);
  const task = taskRow(world, attempt.task);
  recordUsage(world, task.run, attempt, report.usage);
  return task;
}

/** Writes one row and no event. The lease's timer is left to find the new time when it fires. */
export const heartbeat: Rule<"attempts.heartbeat"> = (world, _, input) => {
  const task = takeReport(world, input);
  const halt = stopOver(world, task);
  const expiresAt = Math.min(world.now + task.lease_ms, halt?.at ?? Infinity);
  const query = "UPDATE attempts SET expires_at = ?, progress = coalesce(?, progress) WHERE id = ?";
  world.sql.run(query, expiresAt, input.progress ?? null, input.id);
  const told = halt && { reason: halt.detail ?? halt.reason, by: halt.by };
  return { expiresAt: toTime(expiresAt), stop: told ?? null };
};

export const failAttempt: Rule<"attempts.fail"> = (world, _, input) => {
  const task = takeReport(world, input);
  const { reason, retry } = input;
  const failures = task.failures + 1;
  const retryAt = input.retryAt
    ? toMoment(input.retryAt, world.now)
    : world.now + backoffMs(failures, task.backoff_ms);
  if (retryAt > world.now + limits.deadlineMaxMs) {
    refuseField("unacceptable", "retryAt", `must be within ${toDuration(limits.deadlineMaxMs)}`);
  }

  if (!stopOver(world, task)) {
    const isRetried = retry && failures < task.max_attempts;
    const notBefore = isRetried && retryAt > world.now ? retryAt : null;
    world.sql.run(
      "UPDATE tasks SET failures = ?, not_before = ? WHERE id = ?",
      failures,
      notBefore,
      task.id,
    );
    if (notBefore !== null) setTimer(world, "retry", task.id, notBefore);
    const lastly = retry ? "attempts_exhausted" : "gave_up";
    takeBack(world, task, "failed", reason, isRetried ? undefined : lastly);
  } else {
    takeBack(world, task, "stopped", reason);
  }
  world.react();
  return taskView(world, task.id);
};

export const releaseAttempt: Rule<"attempts.release"> = (world, _, input) => {
  const task = takeReport(world, input);
  takeBack(world, task, "released", input.reason ?? "The worker gave the task back.");
  return taskView(world, task.id);
};

export function endBackoff(world: World, id: string): void {
  world.sql.run("UPDATE tasks SET not_before = NULL WHERE id = ?", id);
  settle(world, id);
}

export function expireLease(world: World, id: string): void {
  const attempt = attemptRow(world, id);
  if (attempt.expires_at > world.now) {
    setTimer(world, "lease", id, attempt.expires_at);
    return;
  }
  const task = taskRow(world, attempt.task);
  const lost = task.lost_leases + 1;
  world.sql.run("UPDATE tasks SET lost_leases = ? WHERE id = ?", lost, task.id);
  const holder = quote(nameOf(world, attempt.member));
  const reason = `The lease of ${toDuration(task.lease_ms)} ran out with no word from ${holder}.`;
  takeBack(
    world,
    task,
    "lease_expired",
    reason,
    lost >= limits.lostLeases ? "leases_lost" : undefined,
  );
}

/** Frees the tasks of a member that can no longer call. Any beyond one batch lose their leases. */
export function freeTasksOf(world: World, member: string): void {
  const reason = `${quote(nameOf(world, member))} was revoked or retired.`;
  for (const attempt of liveAttemptsOf(world, member, limits.cascadeBatch)) {
    takeBack(world, taskRow(world, attempt.task), "revoked", reason);
  }
}

/** Ends an attempt that gave no result. The task is tried again, unless it is to stop or fail. */
export function takeBack(
  world: World,
  task: TaskRow,
  outcome: AttemptOutcome,
  reason: string,
  failsFor?: StopReason,
): void {
  const halt = stopOver(world, task);
  endAttempt(world, task, halt ? "stopped" : outcome, reason);
  const decision =
    halt ?? (failsFor && atOnce(world, { state: "failed", reason: failsFor, detail: reason }));
  if (decision) stop(world, task.id, decision);
  settle(world, task.id);
}
