import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { severity, severityRank } from "../../protocol/records/findings.ts";
import type { Task } from "../../protocol/records/tasks.ts";
import { findingRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { evidenceFor } from "../disputes/ranking.ts";
import { disputeRow, liveSidesOf } from "../disputes/rows.ts";
import {
  answerOf,
  approvalsOf,
  audienceOfFinding,
  type FindingRow,
  hasExpired,
  isConfirmedByPerson,
  isLive,
  isTrusted,
} from "../findings/rows.ts";
import { actorOf } from "../members/directory.ts";
import { callerMay } from "../members/roles.ts";
import { merged } from "../report/merging.ts";
import { isSealed } from "../seals.ts";
import { knownFinding } from "../search/records.ts";
import { policyOf, taskRow } from "../tasks/rows.ts";
import { canSee } from "../visibility.ts";
import { type Item, labelled, nameOf, type Part, whyStale } from "./items.ts";
import { scopesFor } from "./scopes.ts";

const EVIDENCE_SHOWN = 3;

/** The findings that a task has by its links, and not by its words. */
export function findingParts(world: World, caller: Caller, task: Task, most: number): Part[] {
  const dispute = policyOf(taskRow(world, task.id)).dispute?.id;
  const sides = dispute === undefined ? [] : liveSidesOf(world, disputeRow(world, dispute)).flat();
  const query = "SELECT * FROM findings WHERE task = ? ORDER BY seq DESC LIMIT ?";
  const own = world.sql
    .all<FindingRow>(query, task.id, limits.pageItems)
    .filter((row) => isLive(row) && !hasExpired(world, row));
  const listed = (rows: FindingRow[], count: number) => {
    const shown = rows.filter((row) => isShown(world, caller, row));
    const items = shown.slice(0, count).map((row) => findingItem(world, caller, row));
    return { operation: "findings.list", items, more: shown.length - items.length } as const;
  };
  return [
    { layer: "upstream", section: "sides", ...listed(sides, sides.length) },
    ...(task.subject ? [] : [upstreamPart(world, caller, task, most)]),
    { layer: "attempt", section: "ownFindings", ...listed(own, most) },
  ];
}

const UPSTREAM = `SELECT findings.* FROM (
    SELECT dependency AS id FROM edges WHERE dependant = ?1
    UNION SELECT id FROM tasks INDEXED BY tasks_children
      WHERE parent = ?1 AND errand IS NULL AND replaced_by IS NULL
  ) AS upstream CROSS JOIN findings ON findings.task = upstream.id
  WHERE standing NOT IN ('rejected', 'superseded') AND (valid_until IS NULL OR valid_until > ?2)
  ORDER BY instr(?3, severity) NULLS LAST, findings.seq LIMIT ?4`;

const bySeverity = (one: FindingRow, other: FindingRow) =>
  severityRank(one.severity) - severityRank(other.severity) ||
  Number(isTrusted(other)) - Number(isTrusted(one)) ||
  one.seq - other.seq;

function upstreamPart(world: World, caller: Caller, task: Task, most: number): Part {
  const scopes = scopesFor(caller, task);
  const rows = world.sql
    .all<FindingRow>(UPSTREAM, task.id, world.now, severity.options.join(), limits.pageItems)
    .filter((row) => isShown(world, caller, row))
    .filter((row) => caller.kind === "member" || scopes.includes(row.scope));
  const groups = merged(rows)
    .map((group) => group.sort(bySeverity))
    .sort(([one], [other]) => bySeverity(one, other));
  const items = groups.slice(0, most).map(([row, ...others]) => ({
    ...findingItem(world, caller, row),
    duplicates: others.map(({ id }) => findingRef(id)),
  }));
  const more = groups.length - items.length;
  return { layer: "upstream", section: "upstreamFindings", operation: "runs.report", items, more };
}

export function isShown(world: World, caller: Caller, row: FindingRow): boolean {
  if (caller.kind === "tenant" && isSealed(world, row)) return false;
  return callerMay(caller, "findings.get") && canSee(world, caller, audienceOfFinding(row));
}

export function findingItem(world: World, caller: Caller, row: FindingRow): Item {
  const { ref, stale, glance, ...known } = knownFinding(world, row);
  const status = [
    known.status,
    isConfirmedByPerson(row) && "confirmed by a person",
    stale && "stale",
  ];
  const judges = new Set(approvalsOf(row).map(({ by }) => nameOf(by)));
  const body = labelled({
    "": row.statement,
    Subject: row.subject,
    Answer: answerOf(row),
    Source: row.source,
    Evidence:
      evidenceFor(row)
        .slice(0, EVIDENCE_SHOWN)
        .map((one) => one.ref)
        .join(", ") || null,
  });
  const marks = {
    kind: row.kind === "claim" ? undefined : row.kind,
    severity: row.severity ?? undefined,
    validFrom: toTime(row.valid_from) ?? undefined,
    validUntil: toTime(row.valid_until) ?? undefined,
    staleBecause: stale ? whyStale(world, caller, ref) : undefined,
    from: nameOf(actorOf(world, row.author)),
    approvedBy: [...judges].slice(0, EVIDENCE_SHOWN).join(", "),
  };
  return { ref, fence: "data", status: status.filter(Boolean).join(", "), body, marks, glance };
}
