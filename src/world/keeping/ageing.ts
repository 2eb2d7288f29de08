import { toMs } from "../../protocol/durations.ts";
import type { World } from "../context.ts";
import { movedThrough } from "../log/rows.ts";

const LONGEST_PERIOD_MS = toMs("1d");

/**
 * When what happened at `at` is to move, or null without retention. History moves a period at a time,
 * so that a world does not wake for each event. Periods count from its creation, so worlds do not wake together.
 */
export function moveTimeOf(world: World, at: number): number | null {
  const { charter, createdAt } = world.info;
  if (charter.retention?.after === undefined) return null;
  const age = toMs(charter.retention.after);
  const period = Math.min(age, LONGEST_PERIOD_MS);
  const periods = Math.floor(Math.max(0, at - createdAt) / period) + 1;
  return createdAt + periods * period + age;
}

export function hasAgedRuns(world: World): boolean {
  return world.sql.first("SELECT 1 FROM aged_runs LIMIT 1") !== undefined;
}

export function nextMoveAt(world: World): number | null {
  if (world.info.charter.retention?.after === undefined) return null;
  if (hasAgedRuns(world)) return world.now;
  const query = "SELECT at FROM events WHERE seq > ? ORDER BY seq LIMIT 1";
  const oldest = world.sql.first<{ at: number }>(query, movedThrough(world));
  return oldest ? moveTimeOf(world, oldest.at) : null;
}
