import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Dispute, Side } from "../../protocol/records/disputes.ts";
import type { EventType } from "../../protocol/records/events.ts";
import type { Caller, World } from "../context.ts";
import {
  answerOf,
  audienceOfFinding,
  type FindingRow,
  findingRow,
  isLive,
  statusOf,
} from "../findings/rows.ts";
import { type EventData, emit } from "../log/append.ts";
import { actorOf } from "../members/directory.ts";
import { type Audience, canSee, isWorldWide, type Scope } from "../visibility.ts";
import { evidenceFor, rankOf } from "./ranking.ts";

export interface DisputeRow
  extends Pick<Dispute, "id" | "state" | "run" | "step" | "rounds" | "upheld" | "reason"> {
  seq: number;
  scope: Scope;
  sides: string;
  next_step: number;
  tasks: string;
  settled_by: Dispute["settledBy"];
  opened_by: string;
  created_at: number;
  settled_at: number | null;
}

const BY_ID = "SELECT * FROM disputes WHERE id = ?";

export const disputeRow = (world: World, id: string) => world.sql.one<DisputeRow>(BY_ID, id);

export function namedDispute(world: World, caller: Caller, id: string): DisputeRow {
  const row = world.sql.first<DisputeRow>(BY_ID, id);
  if (row && canSee(world, caller, audienceOfDispute(world, row))) return row;
  refuse("not_found", `There is no dispute ${quote(id)} that you may read.`);
}

export function sidesOf(world: World, row: DisputeRow): FindingRow[][] {
  const sides: string[][] = JSON.parse(row.sides);
  return sides.map((side) => side.map((id) => findingRow(world, id)));
}

export function liveSidesOf(world: World, row: DisputeRow): FindingRow[][] {
  return sidesOf(world, row)
    .map((side) => side.filter((one) => isLive(one) && one.dispute === row.id))
    .filter((side) => side.length > 0);
}

export const tasksOf = (row: DisputeRow): string[] => JSON.parse(row.tasks);

/** A dispute is among findings of one scope, and is not shareable though its findings may be. */
export const arenaOf = ({ scope }: FindingRow): Scope => (isWorldWide(scope) ? "world" : scope);

/** Whoever may read one of its findings may know of it. */
export function audienceOfDispute(world: World, row: DisputeRow): Audience {
  if (row.scope === "world") return {};
  const scopes = sidesOf(world, row).flatMap((side) =>
    side.flatMap((one) => audienceOfFinding(one).scopes ?? []),
  );
  return { scopes: [...new Set(scopes)] };
}

export function emitOnDispute(
  world: World,
  row: DisputeRow,
  type: EventType,
  data: EventData = {},
) {
  emit(world, type, row.id, {
    data,
    run: row.run ?? undefined,
    audience: audienceOfDispute(world, row),
  });
}

export function sideView(world: World, side: FindingRow[]): Side {
  return {
    answer: side[0] ? answerOf(side[0]) : null,
    rank: rankOf(world, side),
    findings: side.map((one) => ({
      id: one.id,
      statement: one.statement,
      status: statusOf(one),
      author: actorOf(world, one.author),
      confidence: one.confidence,
      evidence: evidenceFor(one).map(({ ref }) => ref),
    })),
  };
}

export function disputeView(world: World, caller: Caller, row: DisputeRow): Dispute {
  const { id, state, scope, run, step, rounds, upheld, reason } = row;
  const sides = sidesOf(world, row)
    .map((side) => side.filter((one) => canSee(world, caller, audienceOfFinding(one))))
    .filter((side) => side.length > 0);
  return {
    ...{ id, state, subject: sides[0]?.[0]?.subject ?? null, scope, run },
    sides: sides.map((side) => sideView(world, side)),
    ...{ step, rounds, tasks: tasksOf(row), upheld, settledBy: row.settled_by, reason },
    openedBy: actorOf(world, row.opened_by),
    createdAt: toTime(row.created_at),
    settledAt: toTime(row.settled_at),
  };
}
