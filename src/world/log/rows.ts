import { type EventRow, movedEvents } from "../bundles.ts";
import type { World } from "../context.ts";

// The log as one list: its start is in bundles, and the rest is in the table.

/** The last event that has moved to R2. */
export function movedThrough(world: World): number {
  return world.sql.one<{ seq: number }>("SELECT coalesce(max(last), 0) AS seq FROM event_bundles")
    .seq;
}

/** The events of the bundle that has this one, if it has moved. */
function bundleWith(world: World, seq: number): EventRow[] | undefined {
  const query = "SELECT bundle FROM event_bundles WHERE last >= ? ORDER BY last LIMIT 1";
  const found = world.sql.first<{ bundle: string }>(query, seq);
  if (!found) return undefined;
  const events = movedEvents(world, found.bundle);
  return events.map((row) => ({ ...row, subject: row.subject ?? world.info.id }));
}

export function eventAt(world: World, seq: number): EventRow | undefined {
  return (
    world.sql.first<EventRow>("SELECT * FROM events WHERE seq = ?", seq) ??
    bundleWith(world, seq)?.find((row) => row.seq === seq)
  );
}

/** A bundle is loaded only when the reader gets to it. */
export function* eventsAfter(world: World, after: number, count: number): Generator<EventRow> {
  let [at, left] = [after, count];
  while (left > 0) {
    const moved = bundleWith(world, at + 1)?.filter((row) => row.seq > at);
    const rows =
      moved?.slice(0, left) ??
      world.sql.all<EventRow>("SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?", at, left);
    yield* rows;
    const last = rows.at(-1);
    if (!moved || !last) return;
    [at, left] = [last.seq, left - rows.length];
  }
}

/** Newest first, from just before `before` to just after `after`. */
export function* eventsBefore(
  world: World,
  before: number,
  after: number,
  count: number,
): Generator<EventRow> {
  const through = movedThrough(world);
  const query = "SELECT * FROM events WHERE seq < ? AND seq > ? ORDER BY seq DESC LIMIT ?";
  const kept = world.sql.all<EventRow>(query, before, Math.max(after, through), count);
  yield* kept;
  let [at, left] = [Math.min(before - 1, through), count - kept.length];
  while (left > 0 && at > after) {
    const moved = bundleWith(world, at)?.filter((row) => row.seq <= at && row.seq > after) ?? [];
    const rows = moved.reverse().slice(0, left);
    yield* rows;
    [at, left] = [(rows.at(-1)?.seq ?? 0) - 1, left - rows.length];
  }
}
