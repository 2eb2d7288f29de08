import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Judgement } from "../../protocol/records/findings.ts";
import type { Evidence } from "../../protocol/records/results.ts";
import { findingRef } from "../../protocol/references.ts";
import type { World } from "../context.ts";
import { actorOf, memberById } from "../members/directory.ts";
import { mayCall } from "../members/roles.ts";
import { reachOf } from "../members/sub-agents.ts";
import { markChanged } from "../reads/changes.ts";
import { isStale } from "../reads/stale.ts";
import { sealOf, stillSealed } from "../seals.ts";
import {
  audienceOfFinding,
  disputedWith,
  emitOnFinding,
  type FindingRow,
  findingRow,
  hasExpired,
  hasFinalApproval,
  isLive,
  judgementsOf,
  makersOf,
  revise,
} from "./rows.ts";

export interface Ruling {
  /** The id of a member or tenant key, or `world`. */
  by: string;
  reason?: string | null | undefined;
  evidence?: Evidence[] | undefined;
}

export function markVerified(world: World, row: FindingRow, ruling: Ruling): void {
  const standing = row.standing === "accepted" ? "accepted" : "verified";
  const judgements = withJudgement(world, row, "verify", ruling);
  const verified = revise(world, row, { standing, dismissed: 0, judgements });
  emitOnFinding(world, verified, "finding.verified");
  supersedeWhatItMay(world, verified);
}

export function markAccepted(world: World, row: FindingRow, ruling: Ruling): void {
  const judgements = withJudgement(world, row, "accept", ruling);
  const accepted = revise(world, row, { standing: "accepted", dismissed: 0, judgements });
  emitOnFinding(world, accepted, "finding.accepted");
  supersedeWhatItMay(world, accepted);
}

export function markRejected(
  world: World,
  row: FindingRow,
  ruling: Ruling,
  dismissed = false,
): void {
  const judgements = withJudgement(world, row, "reject", ruling);
  revise(world, row, {
    standing: "rejected",
    disputed: 0,
    dismissed: Number(dismissed),
    judgements,
  });
  emitOnFinding(world, row, "finding.rejected", { dismissed });
  unsettleUsers(world, row, "rejected", ruling.by);
}

function unsettleUsers(
  world: World,
  row: FindingRow,
  change: "rejected" | "superseded",
  by: string,
) {
  const audience = audienceOfFinding(row);
  markChanged(world, findingRef(row.id), { change, by: actorOf(world, by).name, audience });
}

/** A judge's word replaces its last of the same kind. Over the limit, the oldest approval by an agent goes. */
function withJudgement(
  world: World,
  row: FindingRow,
  verb: Judgement["verb"],
  ruling: Ruling,
): string {
  const { by, reason = null, evidence = [] } = ruling;
  const kept = judgementsOf(row).filter((one) => one.by.id !== by || one.verb !== verb);
  if (kept.length >= limits.judgements) {
    const least = kept.findIndex((one) => one.by.kind === "agent" && one.verb !== "reject");
    kept.splice(Math.max(least, 0), 1);
  }
  return JSON.stringify([
    ...kept,
    { verb, by: actorOf(world, by), at: toTime(world.now), reason, evidence },
  ]);
}

/**
 * A finding takes another's place only once it reaches the same readers and carries as much weight,
 * so that an unchecked claim cannot push out a checked one.
 */
export function supersedeWhatItMay(world: World, row: FindingRow): void {
  const ids: string[] = JSON.parse(row.supersedes);
  if (ids.length === 0 || !isLive(row)) return;
  const makers = makersOf(world, row);
  for (const old of ids.map((id) => findingRow(world, id)).filter(isLive)) {
    // A party does not settle its own dispute by rank.
    const isParty = disputedWith(world, old).some((one) => makers.includes(one.author));
    const weight = Math.max(weightOf(row), isParty ? 0 : weightOfAuthor(world, row));
    const isSpent = hasExpired(world, old) || isStale(world, findingRef(old.id));
    const needed = isSpent && !hasFinalApproval(old) ? 0 : Math.max(weightOf(old), old.disputed);
    if (weight < needed || !reaches(world, row, old)) continue;
    revise(world, old, { standing: "superseded", disputed: 0, superseded_by: row.id });
    emitOnFinding(world, old, "finding.superseded", { by: row.id });
    unsettleUsers(world, old, "superseded", row.author);
  }
}

function weightOf(row: FindingRow): number {
  return hasFinalApproval(row) ? 2 : Number(row.standing !== "proposed");
}

/** An author counts for as much as its acceptance would. */
function weightOfAuthor(world: World, { author }: FindingRow): number {
  const member = memberById(world, author);
  if (!member) return 2;
  if (!mayCall(reachOf(world, world.info.charter, member), "findings.accept")) return 0;
  return member.kind === "person" ? 2 : 1;
}

function reaches(world: World, row: FindingRow, old: FindingRow): boolean {
  const widest = old.scope === "shareable" ? [] : ["world", "shareable"];
  const isAsWide = [...widest, old.scope].includes(row.scope) || old.scope === `task:${row.task}`;
  return isAsWide && stillSealed(world, sealOf(row)).every((seat) => sealOf(old).includes(seat));
}
