import { limits } from "../../protocol/limits.ts";
import { findingRef } from "../../protocol/references.ts";
import { partnerRunOf, partnerRunOfScope } from "../confinement.ts";
import type { World } from "../context.ts";
import {
  answerKeyOf,
  answersDiffer,
  emitOnFinding,
  type FindingRow,
  findingRow,
  hasExpired,
  isLive,
  revise,
} from "../findings/rows.ts";
import { notify } from "../mail/messages.ts";
import { stopWatching } from "../reads/uses.ts";
import { isSealed } from "../seals.ts";
import { isWorldWide } from "../visibility.ts";
import { advance, reconsider } from "./policy.ts";
import { arenaOf, type DisputeRow, disputeRow, emitOnDispute, sidesOf } from "./rows.ts";

/** Follows any change to a finding: its dispute is looked at again, or it may now be in one. */
export function weigh(world: World, id: string): void {
  const finding = findingRow(world, id);
  const dispute = finding.dispute === null ? undefined : disputeRow(world, finding.dispute);
  if (dispute && dispute.state !== "settled" && (finding.disputed || !isLive(finding))) {
    reconsider(world, dispute);
    return;
  }
  const peers = peersOf(world, finding);
  if (!peers.some((peer) => answersDiffer(finding, peer))) return;
  const sides = Map.groupBy([...peers.toReversed(), finding], answerKeyOf);
  oppose(world, [...sides.values()]);
}

/** A task may entertain rival guesses, and a later run of a series may find that things have changed. */
function peersOf(world: World, finding: FindingRow): FindingRow[] {
  const mayTakePart = (row: FindingRow) =>
    row.answer !== null && isLive(row) && !hasExpired(world, row) && !isSealed(world, row);
  if (!mayTakePart(finding) || finding.scope.startsWith("task:")) return [];
  // Subjects that differed only in what was redacted now read alike.
  if (finding.subject?.includes("[redacted")) return [];
  const most = limits.findingsPerDispute - 1;
  const scopes = isWorldWide(finding.scope) ? ["world", "shareable"] : [finding.scope];
  const newestIn = (scope: string) =>
    world.sql.all<FindingRow>(
      `SELECT * FROM findings INDEXED BY findings_subject
     WHERE subject_key = ? AND scope = ? AND standing NOT IN ('rejected', 'superseded') AND id != ?
     ORDER BY seq DESC LIMIT ?`,
      ...[finding.subject_key, scope, finding.id, most],
    );
  const rows = scopes
    .flatMap(newestIn)
    .sort((one, other) => other.seq - one.seq)
    .slice(0, most);
  const isOtherRun = (row: FindingRow) =>
    row.series !== null && row.series === finding.series && row.run !== finding.run;
  const isSuccession = (row: FindingRow) =>
    finding.supersedes.includes(row.id) || row.supersedes.includes(finding.id);
  const isOfItsTime = (row: FindingRow) =>
    answersDiffer(finding, row) || answerKeyOf(row) === answerKeyOf(finding);
  return rows.filter(
    (row) => mayTakePart(row) && isOfItsTime(row) && !isOtherRun(row) && !isSuccession(row),
  );
}

/** Sets sides against each other: in the dispute that one of them is in already, or else in a new one. */
export function oppose(world: World, opposed: FindingRow[][]): DisputeRow {
  const all = opposed.flat();
  const known = all.find((one) => one.disputed)?.dispute;
  const dispute = known ? disputeRow(world, known) : open(world, all);
  const sides = sidesOf(world, dispute);
  const room = limits.findingsPerDispute - sides.flat().length;
  const joining = all.filter((one) => !one.disputed).slice(0, room);
  for (const side of opposed) {
    const fresh = side.filter((one) => joining.includes(one));
    const home = sides.find((old) => old.some(({ id }) => side.some((one) => one.id === id)));
    if (home) home.push(...fresh.filter((one) => !home.some(({ id }) => id === one.id)));
    else if (fresh.length > 0) sides.push(fresh);
  }
  const stored = JSON.stringify(sides.map((side) => side.map(({ id }) => id)));
  world.sql.run("UPDATE disputes SET sides = ? WHERE id = ?", stored, dispute.id);

  const joined = { ...dispute, sides: stored };
  if (!known) emitOnDispute(world, joined, "dispute.opened");
  for (const finding of joining) enlist(world, dispute, finding, sides);
  if (known) reconsider(world, joined);
  else advance(world, joined);
  return disputeRow(world, dispute.id);
}

function open(world: World, findings: FindingRow[]): DisputeRow {
  const scope = findings[0] ? arenaOf(findings[0]) : "world";
  const run = findings.findLast((one) => one.run !== null)?.run ?? null;
  // Its judges read the findings, so a partner's run hears only disputes among its own.
  const isHeardThere =
    run !== null && [undefined, partnerRunOfScope(world, scope)].includes(partnerRunOf(world, run));
  return world.sql.one<DisputeRow>(
    `INSERT INTO disputes (id, state, scope, run, sides, opened_by, created_at)
     VALUES (?, 'open', ?, ?, '[]', ?, ?) RETURNING *`,
    world.newId("d"),
    scope,
    isHeardThere ? run : null,
    world.agency.actor,
    world.now,
  );
}

function enlist(
  world: World,
  dispute: DisputeRow,
  finding: FindingRow,
  sides: FindingRow[][],
): void {
  const ref = findingRef(finding.id);
  const heardBy = sides.flat().find((one) => one.disputed)?.heard_by ?? null;
  revise(world, finding, { dispute: dispute.id, disputed: 1, heard_by: heardBy });
  emitOnFinding(world, finding, "finding.disputed", { dispute: dispute.id });
  notify(world, finding.author, `Your finding ${finding.id} is disputed in ${dispute.id}.`, [ref]);
  const rivals = sides.filter((side) => !side.some(({ id }) => id === finding.id)).flat();
  for (const rival of rivals)
    for (const user of [ref, finding.attempt]) stopWatching(world, user, findingRef(rival.id));
}
