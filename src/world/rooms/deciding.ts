import { fingerprint } from "../../kernel/fingerprint.ts";
import { Refusal, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { foldName } from "../../protocol/names.ts";
import type { Proposal } from "../../protocol/records/rooms.ts";
import { findingRef, taskRef } from "../../protocol/references.ts";
import { partnerRunOf } from "../confinement.ts";
import { authorityOf, type Caller, type World } from "../context.ts";
import { disputeRow, liveSidesOf, sidesOf } from "../disputes/rows.ts";
import { resolveAll } from "../findings/evidence.ts";
import { propose } from "../findings/proposing.ts";
import { type FindingRow, isLive } from "../findings/rows.ts";
import { standIn } from "../members/callers.ts";
import { actorOf } from "../members/directory.ts";
import { callerMay } from "../members/roles.ts";
import { orRefusal, rehearse } from "../rehearsal.ts";
import { close } from "./closing.ts";
import { type Backing, backingOf, deciderOf, type Meeting, roomAt, talkersIn } from "./rows.ts";

/** Refuses now a proposal that could not be published then. Its artifacts are pinned. */
export function backingFor(world: World, caller: Caller, room: Meeting, asked: Proposal): Backing {
  const own = standIn(world, caller.id) ?? caller;
  const refs = asked.artifacts.map((text) => (text.includes("://") ? text : `artifact://${text}`));
  const cited = resolveAll(world, own, refs, "artifacts");
  const other = cited.findIndex(({ version }) => !version);
  if (other >= 0)
    refuseField("unacceptable", `artifacts[${other}]`, "must be a published artifact");
  if (asked.findings.length > 0 && !callerMay(own, "findings.create"))
    refuseField("not_permitted", "findings", "needs a role that may call findings.create");
  rehearse(world, (stage) => publishFindings(stage, own, room, asked));

  const proposal = { ...asked, artifacts: cited.map(({ ref }) => ref) };
  const key =
    sideOf(world, room, proposal) ??
    fingerprint({ ...proposal, decision: wordsOf(proposal.decision) });
  return { seq: room.messages + 1, by: caller.id, key, proposal };
}

/** A vote is for the very words: "delete the log" is not "delete the logs". */
const wordsOf = (text: string) =>
  foldName(text)
    .trim()
    .replace(/\s+/g, " ")
    .replace(/[.。]$/, "");

/** In a dispute, all proposals for one side come to the same. */
function sideOf(world: World, { dispute }: Meeting, { upholds }: Proposal): string | undefined {
  if (dispute === undefined && upholds === undefined) return undefined;
  if (dispute === undefined) refuseField("unacceptable", "upholds", "is only for a dispute's room");
  const ids = liveSidesOf(world, disputeRow(world, dispute))
    .flat()
    .map(({ id }) => id);
  if (!ids.includes(upholds ?? ""))
    refuseField("unacceptable", "upholds", `must name the finding that holds: ${ids.join(", ")}`);
  return sideWith(world, dispute, upholds)[0]?.id;
}

/** With its withdrawn findings, so that a side stays the same while the room is open. */
function sideWith(world: World, dispute: string, finding: string | undefined): FindingRow[] {
  const sides = sidesOf(world, disputeRow(world, dispute));
  return sides.find((side) => side.some(({ id }) => id === finding)) ?? [];
}

/** If the finding has been withdrawn since it was named, another of its side stands for it. */
function upheldIn(world: World, { dispute }: Meeting, { upholds }: Proposal): string | null {
  const live = dispute === undefined ? [] : sideWith(world, dispute, upholds).filter(isLive);
  return (live.find(({ id }) => id === upholds) ?? live[0])?.id ?? upholds ?? null;
}

export function backingAt(world: World, room: Meeting, seq: number): Backing {
  const backed = talkersIn(world, room).flatMap((one) => backingOf(one) ?? []);
  const open = backed.map((one) => `${one.seq} (${quote(one.proposal.decision)})`);
  const fix =
    open.length > 0 ? `those are ${[...new Set(open)].slice(0, 5).join(", ")}` : "make one";
  return (
    backed.find((one) => one.seq === seq) ??
    refuseField(
      "unacceptable",
      "agree",
      `must be the seq of a proposal that somebody backs; ${fix}`,
    )
  );
}

/** Each cites the room, so provenance leads from it to the decision, and not to whatever task its author holds. */
function publishFindings(world: World, author: Caller, room: Meeting, { findings }: Proposal) {
  const agency = { ...world.agency, actor: author.id, authority: authorityOf(author) };
  const origin = { attempt: null, task: null, run: room.task.run };
  const partnerRun = partnerRunOf(world, room.id);
  return findings.map((finding) => {
    const evidence = [...finding.evidence, taskRef(room.id)];
    const input = {
      ...finding,
      evidence,
      supersedes: [],
      restsOn: [],
      scope: partnerRun ? `run:${partnerRun}` : "world",
    };
    return findingRef(propose({ ...world, agency }, author, input, origin).id);
  });
}

/** Closes the room if a proposal has the backing that it needs. Says whether it did. */
export function decideIfBacked(world: World, id: string): boolean {
  const room = roomAt(world, id);
  const talkers = talkersIn(world, room);
  const rule = deciderOf(room);
  for (const [key, backers] of Map.groupBy(talkers, (one) => backingOf(one)?.key)) {
    const ids = backers.map(({ member }) => member);
    const isEnough = {
      all: ids.length === talkers.length,
      majority: ids.length > talkers.length / 2,
      moderator: ids.includes(room.moderator ?? ""),
    }[rule];
    const [first] = backers.flatMap((one) => backingOf(one) ?? []).sort((a, b) => a.seq - b.seq);
    if (key === undefined || !first || !isEnough) continue;
    decide(world, room, first, ids);
    return true;
  }
  return false;
}

/** The decision stands though its findings no longer can, as when their proposer has gone. */
export function decide(world: World, room: Meeting, { by, proposal }: Backing, backers: string[]) {
  const author = standIn(world, by);
  const made = author && orRefusal(world, () => publishFindings(world, author, room, proposal));
  close(world, room.id, "decided", {
    decision: proposal.decision,
    upholds: upheldIn(world, room, proposal),
    by: backers.map((id) => actorOf(world, id).name),
    findings: made instanceof Refusal ? [] : (made ?? []),
    artifacts: proposal.artifacts,
  });
}
