import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { EventType } from "../../protocol/records/events.ts";
import type { Finding, FindingStatus, Judgement } from "../../protocol/records/findings.ts";
import type { Evidence } from "../../protocol/records/results.ts";
import { findingRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { type EventData, emit } from "../log/append.ts";
import { actorOf } from "../members/directory.ts";
import { familyOf } from "../members/sub-agents.ts";
import { staleView } from "../reads/stale.ts";
import type { Use } from "../reads/uses.ts";
import { isSealed, sealOf } from "../seals.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { type Audience, canSee, type Scope, scopesOf } from "../visibility.ts";

export type Standing = Exclude<FindingStatus, "disputed">;

export interface FindingRow
  extends Pick<Finding, "kind" | "severity" | "confidence" | "statement"> {
  seq: number;
  id: string;
  version: number;
  standing: Standing;
  dismissed: number;
  dispute: string | null;
  disputed: number;
  heard_by: string | null;
  superseded_by: string | null;
  scope: Scope;
  seal: string | null;
  author: string;
  task: string | null;
  attempt: string | null;
  run: string | null;
  series: string | null;
  fingerprint: string | null;
  wording: string;
  gist: string;
  subject_key: string | null;
  valid_from: number | null;
  valid_until: number | null;
  created_at: number;
  published_at: number | null;
  subject: string | null;
  answer: string | null;
  source: string | null;
  full_text: string | null;
  supersedes: string;
  rests_on: string;
  evidence: string;
  judgements: string;
}

const BY_ID = "SELECT * FROM findings WHERE id = ?";

/** For an id that the world itself holds. */
export const findingRow = (world: World, id: string) => world.sql.one<FindingRow>(BY_ID, id);

export function visibleFinding(world: World, caller: Caller, id: string): FindingRow | undefined {
  const row = world.sql.first<FindingRow>(BY_ID, id);
  return row && canSee(world, caller, audienceOfFinding(row)) ? row : undefined;
}

/** For an id or a reference that a caller gave. */
export function namedFinding(world: World, caller: Caller, text: string, field = "id"): FindingRow {
  return (
    visibleFinding(world, caller, text.replace(findingRef(""), "")) ??
    refuseField("not_found", field, `${quote(text)} is no finding that you may read`)
  );
}

export function audienceOfFinding(
  row: Pick<FindingRow, "scope" | "author" | "seal" | "heard_by">,
): Audience {
  const scopes = scopesOf(row.scope, row.author);
  if (row.heard_by !== null) scopes?.push(`task:${row.heard_by}`);
  return { scopes, seal: sealOf(row) };
}

export function emitOnFinding(
  world: World,
  row: FindingRow,
  type: EventType,
  data: EventData = {},
) {
  emit(world, type, row.id, { data, run: row.run ?? undefined, audience: audienceOfFinding(row) });
}

/** Changes some of a finding's columns, as its next version. */
export function revise(world: World, { id }: FindingRow, changes: Partial<FindingRow>): FindingRow {
  const columns = Object.keys(changes).map((column) => `${column} = ?`);
  const query = `UPDATE findings SET version = version + 1, ${columns.join(", ")} WHERE id = ? RETURNING *`;
  return world.sql.one<FindingRow>(query, ...Object.values(changes), id);
}

export const statusOf = (row: FindingRow): FindingStatus =>
  row.disputed ? "disputed" : row.standing;
export const isLive = ({ standing }: FindingRow) =>
  standing !== "rejected" && standing !== "superseded";
export const isTrusted = (row: FindingRow) => ["verified", "accepted"].includes(statusOf(row));
export const hasExpired = (world: World, row: FindingRow) =>
  (row.valid_until ?? Infinity) <= world.now;
export const judgementsOf = (row: FindingRow): Judgement[] => JSON.parse(row.judgements);
export const ownEvidenceOf = (row: FindingRow): Evidence[] => JSON.parse(row.evidence);
export const answerOf = (row: FindingRow): Finding["answer"] => JSON.parse(row.answer ?? "null");

const plain = (text: string) => foldName(text).trim().replace(/\s+/g, " ");

const CLOSING_PUNCTUATION = /(?<![ .,:;?!…。，：；？！])[ .,:;?!…。，：；？！]+$/;
const TRUTHS = new Map([
  ...["true", "yes", "是"].map((word) => [word, "true"] as const),
  ...["false", "no", "否"].map((word) => [word, "false"] as const),
]);

/** Subjects match whatever their case, spacing and closing punctuation. The key is stored. */
export const subjectKeyOf = (subject: string) =>
  plain(subject).replace(CLOSING_PUNCTUATION, "") || plain(subject);

export function answerKeyOf(row: FindingRow): string | null {
  const answer = answerOf(row);
  if (answer === null) return null;
  const text = plain(String(answer));
  return TRUTHS.get(text.replace(CLOSING_PUNCTUATION, "")) ?? text;
}

/** Findings of one form say the same thing, about the same subject. */
export const formOf = (row: FindingRow) => `${row.wording} ${row.subject_key} ${answerKeyOf(row)}`;

export function answersDiffer(one: FindingRow, other: FindingRow): boolean {
  const isSameQuestion =
    one.subject_key === other.subject_key && one.answer !== null && other.answer !== null;
  const overlap =
    (one.valid_from ?? -Infinity) < (other.valid_until ?? Infinity) &&
    (other.valid_from ?? -Infinity) < (one.valid_until ?? Infinity);
  return isSameQuestion && overlap && answerKeyOf(one) !== answerKeyOf(other);
}

/** The verifications and acceptances that stand. A rejection voids those before it. */
export function approvalsOf(row: FindingRow): Judgement[] {
  const all = judgementsOf(row);
  return all.slice(all.findLastIndex(({ verb }) => verb === "reject") + 1);
}

export const isConfirmedByPerson = (row: FindingRow) =>
  isLive(row) && approvalsOf(row).some(({ by }) => by.kind === "person");

/** Whether a person or a tenant key has approved it, which no agent may overrule. */
export const hasFinalApproval = (row: FindingRow) =>
  approvalsOf(row).some(({ by }) => by.kind === "person" || by.kind === "tenant");

/** Its author, those who spawned the author, and whoever ran the author's attempt. */
export function makersOf(world: World, { author, attempt }: FindingRow): string[] {
  const executor = attempt === null ? [] : [attemptRow(world, attempt).executor];
  return [...new Set([...familyOf(world, author), ...executor])];
}

/** The other findings of its dispute, on any side, while that is not settled. */
export function disputedWith(world: World, row: FindingRow): FindingRow[] {
  if (!row.disputed) return [];
  const query = `SELECT findings.* FROM disputes, json_tree(sides) AS side
    CROSS JOIN findings ON findings.id = side.atom WHERE disputes.id = ? AND findings.id != ?`;
  return world.sql.all<FindingRow>(query, row.dispute, row.id);
}

/** A reader is shown a finding's status, so it rests only on one that was sound when it read it. */
export function useOfFinding(
  { id, version, status, stale }: Pick<Finding, "id" | "version" | "status" | "stale">,
  how: Use["how"],
): Use {
  const isWatched = !stale && status !== "rejected" && status !== "superseded";
  return { source: findingRef(id), version, how, isWatched };
}

export function findingView(world: World, caller: Caller, row: FindingRow): Finding {
  const { id, version, kind, statement, confidence, severity, source, subject, fingerprint } = row;
  const { scope, task, attempt, run, dispute } = row;
  return {
    ...{ id, ref: findingRef(id), version, status: statusOf(row), kind, statement },
    fullText: row.full_text,
    evidence: ownEvidenceOf(row),
    ...{ confidence, severity, source, subject, answer: answerOf(row), fingerprint },
    validFrom: toTime(row.valid_from),
    validUntil: toTime(row.valid_until),
    scope,
    sealed: isSealed(world, row),
    author: actorOf(world, row.author),
    ...{ task, attempt, run },
    restsOn: JSON.parse(row.rests_on),
    supersedes: JSON.parse(row.supersedes),
    supersededBy: row.superseded_by,
    dispute,
    judgements: judgementsOf(row),
    confirmedByPerson: isConfirmedByPerson(row),
    dismissed: row.dismissed === 1,
    ...staleView(world, caller, findingRef(id)),
    createdAt: toTime(row.created_at),
  };
}
