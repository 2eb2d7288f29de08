import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { Evidence } from "../../protocol/records/results.ts";
import { findingRef } from "../../protocol/references.ts";
import { checkUnconfined } from "../confinement.ts";
import { type Caller, hasFinalSay, type Rule, type World } from "../context.ts";
import { actorOf } from "../members/directory.ts";
import { scopeToWrite } from "../members/scopes.ts";
import { inheritChanges } from "../reads/uses.ts";
import { checkUnseated, sealOf } from "../seals.ts";
import { rescope } from "../sharing/long-text.ts";
import { isOwnRun, isWorldWide, type Scope } from "../visibility.ts";
import { asEvidence, resolveAll } from "./evidence.ts";
import { noteCitations } from "./proposing.ts";
import {
  audienceOfFinding,
  emitOnFinding,
  type FindingRow,
  findingRow,
  findingView,
  isLive,
  makersOf,
  namedFinding,
  ownEvidenceOf,
  revise,
  statusOf,
} from "./rows.ts";
import { checkConfident, shareDrafts } from "./sharing.ts";
import { supersedeWhatItMay } from "./standing.ts";

/** A finding that the caller is about to change. Blind work changes only its own. */
export function changeable(world: World, caller: Caller, id: string, verb: string): FindingRow {
  const row = namedFinding(world, caller, id);
  if (!isOwnRun(world, caller, [row.scope]))
    checkUnconfined(caller, `${verb} a finding from outside it`);
  checkUnseated(world, caller, `${verb} a finding from outside it`, sealOf(row));
  return row;
}

export function refuseStatus(row: FindingRow, advice: string): never {
  const status = statusOf(row);
  refuse("wrong_state", `The finding is ${status}. ${advice}`, { findingStatus: status });
}

/** The finding as it stands once all that follows from a change has. */
export function afterwards(world: World, caller: Caller, { id }: FindingRow) {
  world.react();
  return findingView(world, caller, findingRow(world, id));
}

/** Whoever takes a task over has its findings too. */
function own(world: World, caller: Caller, id: string, verb: string): FindingRow {
  const row = changeable(world, caller, id, verb);
  const isOwn = makersOf(world, row).includes(caller.id) || row.task === caller.attempt?.task;
  if (!isOwn && !hasFinalSay(caller)) {
    const author = actorOf(world, row.author);
    refuse("not_owner", `The finding is ${quote(author.name)}'s. Propose one of your own.`, {
      author,
    });
  }
  if (!isLive(row)) refuseStatus(row, "Propose a new one.");
  return row;
}

/** A run's scope and a role's are as wide as each other. */
function widthOf(scope: Scope): number {
  if (isWorldWide(scope)) return scope === "shareable" ? 3 : 2;
  return scope.startsWith("task:") ? 0 : 1;
}

export const publishFinding: Rule<"findings.publish"> = (world, caller, input) => {
  const row = own(world, caller, input.id, "publish");
  const scope = scopeToWrite(world, caller, input.scope, { place: row });
  if (scope === row.scope) return findingView(world, caller, row);
  if (widthOf(scope) <= widthOf(row.scope))
    refuseField("unacceptable", "scope", `must be wider than ${row.scope}`);
  if (row.disputed) refuseStatus(row, "Publish it once that is settled.");
  const confidence = input.confidence ?? row.confidence;
  checkConfident(caller, confidence);

  const published = revise(world, row, { scope, confidence, published_at: world.now });
  if (row.full_text !== null) rescope(world, row.full_text, audienceOfFinding(published).scopes);
  emitOnFinding(world, published, "finding.published", { scope });
  shareDrafts(world, published);
  supersedeWhatItMay(world, published);
  return afterwards(world, caller, row);
};

export const citeFinding: Rule<"findings.cite"> = (world, caller, input) => {
  const row = own(world, caller, input.id, "add evidence to");
  const cited = resolveAll(world, caller, input.evidence, "evidence");
  if (!addEvidence(world, row, cited.map(asEvidence))) {
    const message = `would be over ${limits.listItems} references in all; cite one artifact that lists them`;
    refuseField("limit_reached", "evidence", message, overLimit("listItems"));
  }
  noteCitations(world, row, cited);
  inheritChanges(world, findingRef(row.id), null);
  return afterwards(world, caller, row);
};

/** Adds as much as there is room for, and says whether that was all. */
export function addEvidence(world: World, row: FindingRow, more: Evidence[]): boolean {
  const all = [...new Map([...ownEvidenceOf(row), ...more].map((one) => [one.ref, one])).values()];
  const cited = revise(world, row, { evidence: JSON.stringify(all.slice(0, limits.listItems)) });
  emitOnFinding(world, cited, "finding.cited");
  shareDrafts(world, cited);
  return all.length <= limits.listItems;
}
