import { backoffMs } from "../../kernel/backoff.ts";
import { fingerprint } from "../../kernel/fingerprint.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toDuration, toMoment } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Rule, World } from "../context.ts";
import { memberById } from "../members/directory.ts";
import { holdRole } from "../scheduling/slots.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { guardsOf, type TaskRow } from "../tasks/rows.ts";
import { markBlocked, settle } from "../tasks/states.ts";
import { taskView } from "../tasks/views.ts";
import { letGo, takeBack, wasToldToStop } from "./leases.ts";
import { takeReport } from "./reports.ts";

export const failAttempt: Rule<"attempts.fail"> = (world, caller, input) => {
  const { id, reason, retry, holds } = input;
  const retryAt = input.retryAt === undefined ? undefined : toMoment(input.retryAt, world.now);
  if (retryAt !== undefined && retryAt > world.now + limits.roleHoldMaxMs) {
    refuseField("unacceptable", "retryAt", `must be within ${toDuration(limits.roleHoldMaxMs)}`);
  }
  const task = takeReport(world, input);

  if (wasToldToStop(world, task)) {
    letGo(world, task, "failed", reason);
  } else if (!retry) {
    takeBack(world, task, "failed", reason, "gave_up");
  } else if (retryAt !== undefined && retryAt > world.now) {
    const role = memberById(world, attemptRow(world, id).executor)?.role;
    if (holds === "role" && role !== undefined) holdRole(world, role, retryAt);
    waitUntil(world, task, retryAt);
    takeBack(world, task, "provider_paused", reason);
  } else {
    countFailure(world, task, reason);
  }
  world.react();
  return taskView(world, caller, task.id);
};

function countFailure(world: World, task: TaskRow, reason: string): void {
  // Times, ports and request ids differ between two reports of the same error.
  const print = fingerprint(reason.replace(/[\da-f]+/gi, (run) => (/\d/.test(run) ? "0" : run)));
  const failures = task.failures + 1;
  const repeats = print === task.error_print ? task.same_errors + 1 : 1;
  world.sql.run(
    "UPDATE tasks SET failures = ?, error_print = ?, same_errors = ?, may_use_reserve = 1 WHERE id = ?",
    failures,
    print,
    repeats,
    task.id,
  );
  if (failures >= task.max_attempts) {
    takeBack(world, task, "failed", reason, "attempts_exhausted");
    return;
  }
  if (repeats >= guardsOf(world, task).sameErrors) {
    markBlocked(
      world,
      task.id,
      "same_error",
      `It failed ${repeats} times in a row in the same way: ${reason}`,
    );
  } else {
    waitUntil(world, task, world.now + backoffMs(failures, task.backoff_ms));
  }
  takeBack(world, task, "failed", reason);
}

function waitUntil(world: World, task: TaskRow, at: number): void {
  if (at <= world.now) return;
  world.sql.run("UPDATE tasks SET not_before = ? WHERE id = ?", at, task.id);
  setTimer(world, "retry", task.id, at);
}

export function endBackoff(world: World, id: string): void {
  world.sql.run("UPDATE tasks SET not_before = NULL WHERE id = ?", id);
  settle(world, id);
}
