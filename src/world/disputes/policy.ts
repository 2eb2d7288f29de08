import { defaults } from "../../protocol/limits.ts";
import type { DisputeStep, EvidenceRank } from "../../protocol/records/disputes.ts";
import type { Result } from "../../protocol/records/results.ts";
import { findingRef, taskRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { addEvidence } from "../findings/amending.ts";
import { hadAHandIn } from "../findings/judging.ts";
import type { FindingRow } from "../findings/rows.ts";
import { copyCitations } from "../reads/uses.ts";
import { policyOf, resultOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { lastAttemptOf, wholeTask } from "../tasks/views.ts";
import { charterSteps, disputeSteps } from "../topology/conflicts.ts";
import { recommend } from "../topology/rule.ts";
import { situationOf } from "../topology/situation.ts";
import { ask, metAllSides } from "./asking.ts";
import { strongest } from "./ranking.ts";
import { type DisputeRow, disputeRow, emitOnDispute, liveSidesOf, tasksOf } from "./rows.ts";
import { settle } from "./settling.ts";

/** A judgement is small. The task keeps the whole result. */
const EVIDENCE_KEPT = 5;

/** A room that the charter did not ask for is opened only if the topology rule calls for one. */
function isSpared(world: World, { run }: DisputeRow, step: DisputeStep): boolean {
  if (run === null || charterSteps(world).includes(step)) return false;
  const hasEnded = taskRow(world, run).ended_at !== null;
  return hasEnded || recommend(situationOf(world, run)).topology !== "join";
}

/** Takes the charter's next steps, until one settles the dispute or must wait for somebody. */
export function advance(world: World, dispute: DisputeRow): void {
  const mostRounds = world.info.charter.disputes?.rounds ?? defaults.rounds;
  for (const [index, step] of disputeSteps(world, dispute.run).entries()) {
    if (index < dispute.next_step || isSpared(world, dispute, step)) continue;
    if (step === "evidence" && settleByEvidence(world, dispute, "resolvable", step)) return;
    const tasks =
      step === "evidence" || dispute.rounds >= mostRounds ? [] : ask(world, dispute, step);
    if (tasks.length === 0) continue;
    world.sql.run(
      "UPDATE disputes SET step = ?, next_step = ?, rounds = rounds + 1, tasks = ? WHERE id = ?",
      ...[step, index + 1, JSON.stringify(tasks), dispute.id],
    );
    emitOnDispute(world, dispute, "dispute.escalated", { step, round: dispute.rounds + 1 });
    return;
  }
  world.sql.run("UPDATE disputes SET state = 'unresolved', step = NULL WHERE id = ?", dispute.id);
  emitOnDispute(world, dispute, "dispute.unresolved");
}

function settleByEvidence(
  world: World,
  dispute: DisputeRow,
  least: EvidenceRank,
  how: DisputeStep,
) {
  const sides = liveSidesOf(world, dispute);
  const leader = strongest(world, sides, least);
  // Anyone can cite something, so that alone does not undo what was adopted as a basis for work.
  const unseats = (side: FindingRow[]) =>
    side.some((one) => one.standing === "accepted") && !side.some((one) => one === leader);
  const upheld = sides.some(unseats) ? strongest(world, sides, "verified") : leader;
  const reason = "Its evidence outranks that of every other side.";
  return upheld !== undefined && settle(world, dispute, { upheld, how, by: "world", reason });
}

/** One of its findings has changed. After a tie it takes a verification to win, and not just being first to cite more. */
export function reconsider(world: World, dispute: DisputeRow): void {
  const sides = liveSidesOf(world, dispute);
  if (sides.length < 2) {
    const reason = "No other side is left.";
    settle(world, dispute, { upheld: sides[0]?.[0], how: "withdrawal", by: "world", reason });
  } else if (charterSteps(world).includes("evidence")) {
    settleByEvidence(world, dispute, "verified", "evidence");
  }
}

/** What is wrong with a result's `upholds`, if anything. */
export function upholdsFault(
  world: World,
  caller: Caller,
  task: TaskRow,
  { upholds, verdict }: Pick<Result, "upholds" | "verdict">,
) {
  const id = task.kind === "question" ? undefined : policyOf(task).dispute?.id;
  if (id === undefined)
    return upholds === undefined
      ? undefined
      : "is only for a dispute's check or arbitration; leave it out";
  if (verdict === "reject")
    return upholds === undefined ? undefined : "cannot go with the verdict reject";
  const findings = liveSidesOf(world, disputeRow(world, id)).flat();
  if (findings.some((one) => hadAHandIn(world, caller, one)))
    return "is not yours to say, since you had a hand in one of the sides; release the task";
  if (findings.some((one) => one.id === upholds)) return undefined;
  return `must name the finding that holds: ${findings.map((one) => one.id).join(", ")}`;
}

/** Acts on the end of a dispute's task, if the dispute still waits for it. */
export function hearRound(world: World, task: TaskRow): void {
  const id = task.errand === "dispute" ? policyOf(task).dispute?.id : undefined;
  const dispute = id === undefined ? undefined : disputeRow(world, id);
  if (!dispute?.step || !tasksOf(dispute).includes(task.id)) return;
  const result = resultOf(world, task.id);
  const findings = liveSidesOf(world, dispute).flat();

  if (dispute.step === "more") {
    const asked: { finding: string } = JSON.parse(wholeTask(world, task.id).input ?? "{}");
    const finding = findings.find((one) => one.id === asked.finding);
    if (finding && result?.evidence.length) {
      addEvidence(world, finding, result.evidence);
      copyCitations(world, lastAttemptOf(world, task.id).id, findingRef(finding.id));
    }
    if (tasksOf(dispute).some((other) => taskRow(world, other).ended_at === null)) return;
    if (settleByEvidence(world, dispute, "resolvable", "more")) return;
  }
  const upheld = findings.find((one) => one.id === result?.upholds);
  if (upheld && result && (dispute.step !== "room" || metAllSides(world, dispute, task))) {
    // A check is its own evidence.
    const ofCheck = dispute.step === "check" ? [{ ref: taskRef(task.id), checked: true }] : [];
    // The sides' own agreement verifies nothing.
    const cited = dispute.step === "room" ? [] : result.evidence;
    const evidence = [...ofCheck, ...cited].slice(0, EVIDENCE_KEPT);
    const by = lastAttemptOf(world, task.id).member;
    if (settle(world, dispute, { upheld, how: dispute.step, by, reason: result.summary, evidence }))
      return;
  }
  advance(world, dispute);
}
