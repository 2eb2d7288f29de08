import { quote } from "../../kernel/suggestions.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import type { Result } from "../../protocol/records/results.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { cut } from "../../protocol/text.ts";
import type { World } from "../context.ts";
import { fail } from "../tasks/failing.ts";
import { contractOf, resultOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { markBlocked, settle } from "../tasks/states.ts";
import { atOnce, stop, stopOver } from "../tasks/stopping.ts";
import { type Submission, submissionOf } from "../tasks/submissions.ts";
import { lastHolderOf } from "../tasks/views.ts";
import { withdraw } from "./accepting.ts";
import { mergesTried, recordMerge } from "./commits.ts";
import { moveToGate, passGate, seatsNeeded, seatsOf } from "./gates.ts";
import { reasonsIn } from "./verdicts.ts";

/** Acts on the end of a review, check, approval or arbitration, if its subject still waits for it. */
export function hearVerdict(world: World, seat: TaskRow): void {
  if (seat.errand !== "gate" || seat.parent === null) return;
  const task = taskRow(world, seat.parent);
  if (task.submission === null || task.submission !== seat.submission || stopOver(world, task))
    return;
  const submission = submissionOf(world, task.id, task.submission);
  if (submission.gate !== seat.kind) return;

  const result = resultOf(world, seat.id);
  if (!result) lackVerdict(world, task, seat);
  else if (seat.kind === "arbitration")
    arbitrate(world, task, submission, result, rejectionBy(world, seat, result));
  else if (result.verdict === "reject")
    reject(world, task, submission, rejectionBy(world, seat, result));
  else if (result.commit)
    passGate(world, task, recordMerge(world, task, submission, result.commit.hash), "merge");
  else if (isPassed(world, task, submission)) passGate(world, task, submission, submission.gate);
}

function isPassed(world: World, task: TaskRow, submission: Submission): boolean {
  const approvals = seatsOf(world, task.id, submission).filter(
    (seat) => seat.state === "completed",
  );
  return approvals.length >= seatsNeeded(contractOf(world, task.id), submission.gate);
}

function rejectionBy(world: World, seat: TaskRow, result: Result): string {
  return `The ${seat.kind} by ${quote(lastHolderOf(world, seat.id))} rejected it: ${reasonsIn(result)}`;
}

/** No verdict is never a pass. */
function lackVerdict(world: World, task: TaskRow, seat: TaskRow): void {
  const detail = `Its ${seat.kind} ended as ${seat.state}, with no verdict: ${seat.stop_detail ?? seat.stop_reason}`;
  if (seat.stop_reason === "budget_spent") {
    stop(world, task.id, atOnce(world, { state: "failed", reason: "budget_spent", detail }));
  } else {
    markBlocked(world, task.id, "verification_failed", detail);
    settle(world, task.id);
  }
}

/** One rejection ends the round. A run has no author to return to, so it has only one. */
function reject(world: World, task: TaskRow, submission: Submission, reasons: string): void {
  // A conflict is seldom the author's fault, so merges have rounds of their own, and more of them.
  const isMerge = submission.gate === "merge";
  const rejections = task.rejections + (isMerge ? 0 : 1);
  world.sql.run(
    "UPDATE tasks SET rejections = ?, block_reason = NULL WHERE id = ?",
    rejections,
    task.id,
  );
  const detail = "Another verdict had already rejected the work.";
  for (const seat of seatsOf(world, task.id, submission).filter(({ state }) => !isFinal(state))) {
    stop(world, seat.id, atOnce(world, { state: "cancelled", reason: "withdrawn", detail }));
  }

  const { rounds, arbiter } = contractOf(world, task.id);
  const hasRoundsLeft = isMerge
    ? mergesTried(world, task) < (rounds ?? defaults.mergeRounds)
    : rejections < (rounds ?? defaults.rounds);
  const isRun = task.kind === "group";
  if (!isRun && hasRoundsLeft) {
    withdraw(world, task, submission.attempt, "rejected", reasons);
  } else if (!isRun || (arbiter && submission.gate === "review")) {
    moveToGate(world, task, submission, "arbitration");
    settle(world, task.id);
  } else {
    failRejected(world, task, submission, reasons);
  }
}

function arbitrate(
  world: World,
  task: TaskRow,
  submission: Submission,
  result: Result,
  reasons: string,
): void {
  if (result.verdict === "reject") {
    failRejected(world, task, submission, reasons);
  } else if (submission.disputed === "review") {
    passGate(world, task, submission, "review");
  } else {
    const advice = `Its ${submission.disputed} rejected it, and an arbiter gave it one more round: ${result.summary}`;
    withdraw(world, task, submission.attempt, "rejected", advice);
  }
}

function failRejected(world: World, task: TaskRow, submission: Submission, reasons: string): void {
  withdraw(world, task, submission.attempt, "rejected", reasons);
  fail(world, task, "rejected", cut(reasons, limits.noteChars));
}
