import { clearTimer } from "../../kernel/timers.ts";
import { findingRef, parseReference, stateRef, taskRef } from "../../protocol/references.ts";
import type { World } from "../context.ts";
import { type Change, spreadSoon, type UseRow } from "../reads/uses.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { taskRow } from "../tasks/rows.ts";
import { markStale, type News, tell } from "./marking.ts";

/** Passes changes on to what rests on them, a batch at a time. Says whether it has caught up. */
export function spread(world: World): boolean {
  const news: News = new Map();
  const next = () =>
    world.sql.first<UseRow>("SELECT * FROM uses INDEXED BY uses_pending WHERE pending LIMIT 1");
  let use = next();
  if (!use) return true;
  for (; use && world.cascade.stepsLeft > 0; use = next()) {
    const { user, source, how, version, change } = use;
    const query =
      "UPDATE uses SET pending = 0 WHERE user = ? AND source = ? AND how = ? AND version = ?";
    world.sql.run(query, user, source, how, version);
    const records = change === null ? [] : restingOn(world, { ...use, change });
    for (const record of records)
      markStale(world, news, record, { source, version, change: change ?? "" });
    world.cascade.stepsLeft -= Math.max(records.length, 1);
  }
  tell(world, news);
  if (use) spreadSoon(world);
  else clearTimer(world, "stale", "");
  return use === undefined;
}

/** A finding or entry rests on what its attempt had asked for by then, and a result on all that it was served. */
export function restingOn(world: World, use: UseRow & { change: string }): string[] {
  if (parseReference(use.user).kind !== "outside") return [use.user];
  const attempt = attemptRow(world, use.user);
  const task = taskRow(world, attempt.task);
  const made = use.how === "read" ? madeSince(world, use) : [];
  const isResult = attempt.outcome === "submitted" && task.errand === null;
  // Much is seen in passing, and the world goes on changing after a run. A finding that falls still counts.
  const { change }: Change = JSON.parse(use.change);
  const isOutlived =
    use.how === "glance" && change === "changed" && taskRow(world, task.run).ended_at !== null;
  return isResult && !isOutlived ? [...made, taskRef(task.id)] : made;
}

/** A finding's versions all say the same, so work rests on it from the first time that it was read. */
function firstRead(world: World, { user, source, seq }: UseRow): number {
  if (parseReference(source).kind !== "finding") return seq;
  const query = "SELECT min(seq) AS seq FROM uses WHERE user = ? AND source = ? AND how = 'read'";
  return world.sql.one<{ seq: number }>(query, user, source).seq;
}

function madeSince(world: World, use: UseRow): string[] {
  const { user, task } = use;
  const seq = firstRead(world, use);
  const since = "WHERE task = ? AND attempt = ? AND seq > ?";
  const findings = world.sql.all<{ id: string }>(
    `SELECT id FROM findings ${since}`,
    task,
    user,
    seq,
  );
  const entries = world.sql.all<{ key: string; scope: string; version: number }>(
    `SELECT key, scope, version FROM entry_versions ${since} AND value IS NOT NULL`,
    ...[task, user, seq],
  );
  return [...findings.map(({ id }) => findingRef(id)), ...entries.map(stateRef)];
}
