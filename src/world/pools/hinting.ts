import { backoffMs } from "../../kernel/backoff.ts";
import { post } from "../../kernel/outbox.ts";
import { type Hint, poolAddress } from "../../kernel/pools.ts";
import { clearTimer, setTimer, setTimerBy } from "../../kernel/timers.ts";
import { toMs } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { Pool } from "../../protocol/records/pools.ts";
import { claimableKind } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { queueTopic, SLOTS_TOPIC } from "../tasks/queues.ts";
import { readyKinds } from "./ready.ts";

// A pool is told when a kind of work first becomes ready, and learns from its own claims when there
// is no more. While work waits it is told again, ever more rarely, in case it has lost the hint.

const FIRST_REPEAT_MS = toMs("30s");

interface Told {
  version: number;
  kinds: string[];
  repeats: number;
}

function toldTo(world: World, pool: string): Told {
  const query = "SELECT version, kinds, repeats FROM pool_hints WHERE pool = ?";
  const row = world.sql.first<Omit<Told, "kinds"> & { kinds: string }>(query, pool);
  return row ? { ...row, kinds: JSON.parse(row.kinds) } : { version: 0, kinds: [], repeats: 0 };
}

function record(world: World, pool: string, { version, kinds, repeats }: Told): void {
  const query = "INSERT OR REPLACE INTO pool_hints VALUES (?, ?, ?, ?)";
  world.sql.run(query, pool, version, JSON.stringify(kinds), repeats);
}

export const findPool = (world: World, id: string) =>
  world.info.tenancy.pools.find((pool) => pool.id === id);

const hintOf = (world: World, version: number, kinds: string[]): Hint => ({
  world: foldName(world.info.name),
  version,
  kinds,
});

/** A version is at least the time, so that a world which takes another's name outranks its hints. */
function tell(world: World, pool: string, kinds: string[], repeats: number): void {
  const version = Math.max(toldTo(world, pool).version + 1, world.now);
  record(world, pool, { version, kinds, repeats });
  post(
    world,
    poolAddress(world.info.tenant, pool),
    { type: "pool.hint", ...hintOf(world, version, kinds) },
    pool,
  );
  if (kinds.length > 0)
    setTimer(world, "pool", pool, world.now + backoffMs(repeats + 1, FIRST_REPEAT_MS));
}

/** Follows a transaction that woke these topics. */
export function tellPools(world: World, topics: string[]): void {
  const isWoken = (kind: string) =>
    topics.some((topic) => topic === SLOTS_TOPIC || topic.startsWith(queueTopic(`${kind}/`)));
  const woken = claimableKind.options.filter(isWoken);
  for (const pool of woken.length > 0 ? world.info.tenancy.pools : []) {
    const { kinds } = toldTo(world, pool.id);
    const untold = woken.filter((kind) => !kinds.includes(kind));
    if (untold.length > 0 && readyKinds(world, pool, untold).length > 0)
      tell(world, pool.id, readyKinds(world, pool), 0);
  }
}

export function tellAgainBy(world: World, pool: Pool, at: number): void {
  setTimerBy(world, "pool", pool.id, at);
}

export function tellAgain(world: World, id: string): void {
  const pool = findPool(world, id);
  if (pool) tell(world, id, readyKinds(world, pool), toldTo(world, id).repeats + 1);
}

/**
 * What a claim takes back to its pool. A slot that was given nothing has passed this world over
 * until its next version, so the kinds that it `missed` count as untold.
 */
export function hintAfterClaim(world: World, pool: Pool, missed: string[]): Hint {
  const told = toldTo(world, pool.id);
  const ready = readyKinds(world, pool);
  const kinds = told.kinds.filter((kind) => ready.includes(kind) && !missed.includes(kind));
  if (kinds.length < told.kinds.length) record(world, pool.id, { ...told, kinds });
  if (ready.length === 0) clearTimer(world, "pool", pool.id);
  return hintOf(world, told.version, ready);
}

/** Has a pool that no longer serves this world forget it. */
export const lastHint = (world: World): Hint => hintOf(world, world.now, []);

export function forgetHints(world: World, pool: string): void {
  world.sql.run("DELETE FROM pool_hints WHERE pool = ?", pool);
  clearTimer(world, "pool", pool);
}
