import { toMs } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { Pool } from "../../protocol/records/pools.ts";
import type { World } from "../context.ts";
import { type MemberRow, memberByName } from "../members/directory.ts";
import { addMember, retire } from "../members/membership.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";

// Each of a pool's workers is a member in each world where it has worked, and so an author.

const DAY_MS = toMs("1d");
/** Each new slot clears away this many that are no longer needed, so that needs no alarm. */
const SWEPT = 2;
/** The slots that the world makes for claims that name none. No caller's slot can have such a name. */
const UNNAMED = "#";

export type Slot = MemberRow & { slot: string; needed_until: number };

const SLOTS = `SELECT members.*, slot, needed_until FROM pool_slots CROSS JOIN members ON id = member
  WHERE pool = ? AND state != 'retired'`;

export const isBusy = (world: World, { id }: Slot) => liveAttemptsOf(world, id, 1).length > 0;

export const findSlot = (world: World, pool: Pool, slot: string) =>
  world.sql.first<Slot>(`${SLOTS} AND slot = ?`, pool.id, foldName(slot));

export function idleUnnamed(world: World, pool: Pool): Slot[] {
  const query = `${SLOTS} AND substr(slot, 1, 1) = ? ORDER BY slot`;
  return world.sql.all<Slot>(query, pool.id, UNNAMED).filter((slot) => !isBusy(world, slot));
}

export function addSlot(world: World, pool: Pool, role: string, given: string | undefined): Slot {
  const stale = world.sql.all<Slot>(
    `${SLOTS} AND needed_until < ? LIMIT ?`,
    pool.id,
    world.now,
    SWEPT,
  );
  for (const old of stale) if (!isBusy(world, old)) removeSlot(world, pool.id, old);

  const id = world.newId("m");
  const mark = id.slice(-6);
  const wanted = `${pool.name}-${given ?? mark}`;
  const name = memberByName(world, wanted) ? id : wanted;
  const member = addMember(world, { id, name, role, kind: pool.kind, skills: pool.skills });
  const slot = given === undefined ? UNNAMED + mark : foldName(given);
  world.sql.run("INSERT OR REPLACE INTO pool_slots VALUES (?, ?, ?, 0)", pool.id, slot, id);
  return { ...member, slot, needed_until: 0 };
}

/** The time is rounded up to a day, so that it is seldom written. */
export function keepUntil(
  world: World,
  pool: Pool,
  { slot, needed_until }: Slot,
  time: number,
): void {
  if (time <= needed_until) return;
  const query = "UPDATE pool_slots SET needed_until = ? WHERE pool = ? AND slot = ?";
  world.sql.run(query, Math.ceil(time / DAY_MS) * DAY_MS, pool.id, slot);
}

function removeSlot(world: World, pool: string, slot: Slot): void {
  world.sql.run("DELETE FROM pool_slots WHERE pool = ? AND slot = ?", pool, slot.slot);
  retire(world, slot);
}

export function removeSlots(world: World, pool: string): void {
  for (const slot of world.sql.all<Slot>(SLOTS, pool)) removeSlot(world, pool, slot);
}
