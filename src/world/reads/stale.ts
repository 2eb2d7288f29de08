import { limits } from "../../protocol/limits.ts";
import type { StaleReason } from "../../protocol/records/staleness.ts";
import { atVersion } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { type Audience, canSee } from "../visibility.ts";
import type { Change } from "./uses.ts";

export interface Reason {
  source: string;
  version: number;
  change: string;
}

/** `record` is the reference of a task, a finding or an entry's version. */
export function isStale(world: World, record: string): boolean {
  return world.sql.first("SELECT 1 FROM stale WHERE record = ? LIMIT 1", record) !== undefined;
}

/** The same test within a query, of a row of `tasks`. */
export const IS_STALE = "EXISTS (SELECT 1 FROM stale WHERE record = 'task://' || tasks.id)";

/** What a record's staleness is to those who use it. */
export const staleness = (audience: Audience): Change => ({
  change: "stale",
  by: "world",
  audience,
});

export function staleView(world: World, caller: Caller, record: string) {
  const query = "SELECT * FROM stale WHERE record = ? ORDER BY source, version LIMIT +?";
  const reasons = world.sql.isEmpty("stale")
    ? []
    : world.sql.all<Reason>(query, record, limits.problemItems);
  return { stale: reasons.length > 0, staleBecause: reasonsFor(world, caller, reasons) };
}

export function reasonsFor(world: World, caller: Caller, reasons: Reason[]): StaleReason[] {
  return reasons.flatMap(({ source, version, change }) => {
    const { audience, ...told }: Change = JSON.parse(change);
    return canSee(world, caller, audience) ? { ref: atVersion(source, version), ...told } : [];
  });
}
