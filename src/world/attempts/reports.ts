import { refuse } from "../../kernel/refusal.ts";
import { toDuration, toMs, toTime } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import type { Usage } from "../../protocol/records/results.ts";
import type { BlockReason } from "../../protocol/records/tasks.ts";
import { overdraftOf } from "../budgets/standing.ts";
import type { Rule, World } from "../context.ts";
import { type AttemptRow, attemptRow } from "../tasks/attempt-rows.ts";
import { expireBy, interrupt, interruptionOf } from "../tasks/interrupting.ts";
import { isHeldToBudget, payerOf } from "../tasks/lineage.ts";
import { guardsOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { markBlocked } from "../tasks/states.ts";
import { type Stop, stopOver } from "../tasks/stopping.ts";
import { recordUsage } from "../tasks/usage.ts";

interface Report {
  id: string;
  usage?: Usage | undefined;
  progress?: string | undefined;
}

/** Takes in the usage and progress that a call on an attempt reports, and gives the attempt's task. */
export function takeReport(world: World, { id, usage, progress }: Report): TaskRow {
  const attempt = attemptRow(world, id);
  const task = taskRow(world, attempt.task);
  const hasUsed = recordUsage(world, task, attempt, usage);
  // A cue's progress may repeat what was said in its room.
  if (hasUsed || (progress !== undefined && progress !== attempt.progress))
    noteProgress(world, id, task.errand === "cue" ? undefined : progress);
  return taskRow(world, attempt.task);
}

export function noteProgress(world: World, attempt: string, progress?: string): void {
  const query =
    "UPDATE attempts SET progressed_at = ?, progress = coalesce(?, progress) WHERE id = ?";
  world.sql.run(query, world.now, progress ?? null, attempt);
}

const noticeOf = ({ detail, reason, by }: Stop) => ({ reason: detail ?? reason, by });

/** Refuses anything but letting go from an attempt whose task was told to stop. */
export function checkNotStopping(world: World, task: TaskRow, what: string): void {
  const halt = stopOver(world, task);
  if (!halt) return;
  const stop = noticeOf(halt);
  refuse("wrong_state", `The task was told to stop, and takes no ${what}. Release the attempt.`, {
    stop,
  });
}

/** Writes no event unless it must say stop. The next look at the task's clocks finds the new time. */
export function renew(world: World, input: Report) {
  const task = takeReport(world, input);
  const halt = stopOver(world, task);
  if (!halt) watch(world, task, attemptRow(world, input.id));
  const attempt = attemptRow(world, input.id);
  const interruption = interruptionOf(attempt);

  const expiresAt = Math.min(
    world.now + attempt.lease_ms,
    halt?.at ?? Infinity,
    interruption?.at ?? Infinity,
  );
  if (expiresAt < attempt.expires_at) expireBy(world, attempt, expiresAt);
  else world.sql.update("attempts", input.id, { expires_at: expiresAt });
  const told = halt ? noticeOf(halt) : interruption;
  return { expiresAt: toTime(expiresAt), stop: told ? { reason: told.reason, by: told.by } : null };
}

export const heartbeat: Rule<"attempts.heartbeat"> = (world, _, input) => renew(world, input);

/** Interrupts an attempt that is over its budget or going nowhere. */
function watch(world: World, task: TaskRow, attempt: AttemptRow): void {
  const stopping = { by: "world", at: world.now + toMs(defaults.grace) };
  const overdraft = isHeldToBudget(task) ? overdraftOf(world, payerOf(world, task)) : undefined;
  if (overdraft) {
    interrupt(world, task, { ...stopping, outcome: "over_budget", reason: overdraft });
    return;
  }
  const [reason, detail] = tooManySteps(world, task) ?? stall(world, task, attempt) ?? [];
  if (reason === undefined || detail === undefined) return;
  markBlocked(world, task.id, reason, detail);
  interrupt(world, task, { ...stopping, outcome: "interrupted", reason: detail });
}

export function tooManySteps(world: World, task: TaskRow): [BlockReason, string] | undefined {
  const { maxSteps = Infinity } = guardsOf(world, task);
  if (task.steps <= maxSteps) return undefined;
  return ["too_many_steps", `It has taken ${task.steps} steps, and may take ${maxSteps}.`];
}

function stall(
  world: World,
  task: TaskRow,
  attempt: AttemptRow,
): [BlockReason, string] | undefined {
  const limitMs = toMs(guardsOf(world, task).stalledFor);
  if (world.now - attempt.progressed_at < limitMs) return undefined;
  return ["stalled", `Its heartbeats brought no new progress or usage for ${toDuration(limitMs)}.`];
}
