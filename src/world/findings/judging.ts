import { refuse, refuseField } from "../../kernel/refusal.ts";
import { findingRef } from "../../protocol/references.ts";
import { type Caller, hasFinalSay, type Rule, type World } from "../context.ts";
import { callerMay } from "../members/roles.ts";
import { familyOf } from "../members/sub-agents.ts";
import { stopWatching } from "../reads/uses.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { hasHeld } from "../tasks/authors.ts";
import { afterwards, changeable, refuseStatus } from "./amending.ts";
import { asEvidence, resolveAll } from "./evidence.ts";
import { noteCitations } from "./proposing.ts";
import { disputedWith, type FindingRow, hasFinalApproval, isLive, makersOf } from "./rows.ts";
import { markAccepted, markRejected, markVerified } from "./standing.ts";
import { dismiss, liftDismissal } from "./twins.ts";

export const verifyFinding: Rule<"findings.verify"> = (world, caller, { id, reason, ...input }) => {
  const row = approvable(world, caller, id, "verify");
  if (hadAHandIn(world, caller, row)) {
    const detail =
      "You made this finding, worked on its task, or are kin to its author. Another member must verify it.";
    refuse("not_independent", detail);
  }
  checkNoParty(world, caller, row);
  const cited = resolveAll(world, caller, input.evidence, "evidence");
  if (cited.every(({ ref }) => ref === findingRef(row.id)))
    refuseField("unacceptable", "evidence", "must cite something other than the finding itself");
  noteCitations(
    world,
    row,
    cited.filter(({ use }) => !use?.change),
  );
  markVerified(world, row, { by: caller.id, reason, evidence: cited.map(asEvidence) });
  return afterwards(world, caller, row);
};

export const acceptFinding: Rule<"findings.accept"> = (world, caller, { id, reason }) => {
  const row = approvable(world, caller, id, "accept");
  if (row.disputed) refuseStatus(row, `It can be accepted once ${row.dispute} is settled.`);
  markAccepted(world, row, { by: caller.id, reason });
  return afterwards(world, caller, row);
};

/** Only a person or a tenant key brings back a finding that was rejected. */
function approvable(world: World, caller: Caller, id: string, verb: string): FindingRow {
  const row = changeable(world, caller, id, verb);
  if (row.standing === "superseded") refuseStatus(row, `Judge ${row.superseded_by} instead.`);
  if (row.standing === "rejected" && !hasFinalSay(caller))
    refuseStatus(row, "Only a person can bring it back.");
  if (row.dismissed) liftDismissal(world, row);
  return row;
}

export function hadAHandIn(world: World, caller: Caller, row: FindingRow): boolean {
  const executor = caller.attempt ? [attemptRow(world, caller.attempt.id).executor] : [];
  const makers = makersOf(world, row);
  return [...familyOf(world, caller.id), ...executor].some(
    (id) => makers.includes(id) || (row.task !== null && hasHeld(world, row.task, id)),
  );
}

export const rejectFinding: Rule<"findings.reject"> = (world, caller, { id, reason, ...input }) => {
  const row = changeable(world, caller, id, "reject");
  checkMayReject(world, caller, row);
  const evidence = resolveAll(world, caller, input.evidence, "evidence").map(asEvidence);
  const ruling = { by: caller.id, reason, evidence };
  const isDismissal = hasFinalSay(caller) && row.author !== caller.id;
  if (row.standing === "superseded" && !isDismissal) refuseStatus(row, "Nothing rests on it now.");

  stopWatching(world, caller.attempt?.id, findingRef(row.id));
  if (isDismissal && !row.dismissed) dismiss(world, row, ruling);
  else if (isLive(row)) markRejected(world, row, ruling);
  return afterwards(world, caller, row);
};

function checkMayReject(world: World, caller: Caller, row: FindingRow): void {
  if (hasFinalApproval(row) && !hasFinalSay(caller))
    refuse("not_permitted", "A person or a tenant key approved this finding. Dispute it instead.");
  if (makersOf(world, row).includes(caller.id) || row.task === caller.attempt?.task) return;
  const isJudge = callerMay(caller, "findings.verify") || callerMay(caller, "findings.accept");
  if (!isJudge && !hasFinalSay(caller))
    refuse(
      "not_permitted",
      "Your role may withdraw only its own findings. Dispute this one instead.",
    );
  checkNoParty(world, caller, row);
}

function checkNoParty(world: World, caller: Caller, row: FindingRow): void {
  if (caller.kind === "tenant") return;
  if (disputedWith(world, row).some((one) => hadAHandIn(world, caller, one)))
    refuse("not_independent", `You are a party to ${row.dispute}, so another must settle it.`);
}
