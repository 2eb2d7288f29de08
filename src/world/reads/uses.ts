import { setTimer } from "../../kernel/timers.ts";
import type { Receipt, StaleReason } from "../../protocol/records/staleness.ts";
import { parseReference } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { lastSeq } from "../log/append.ts";
import type { Audience } from "../visibility.ts";

/** What became of something that was used. `audience` is who may be told. */
export interface Change extends Omit<StaleReason, "ref"> {
  audience: Audience;
}

export interface Use {
  /** A reference without its version. */
  source: string;
  version: number;
  how: Receipt["how"];
  /** Whether the source's next change makes the user stale. */
  isWatched: boolean;
  /** Set if the source has changed already. */
  change?: Change | undefined;
}

export interface UseRow {
  user: string;
  source: string;
  how: Receipt["how"];
  version: number;
  task: string | null;
  seq: number;
  change: string | null;
}

/** An attempt's id, or the reference of a finding or of an entry's version. */
export interface User {
  id: string;
  task: string | null;
}

export function noteUse(world: World, user: User, use: Use): void {
  const { source, version, how, isWatched } = use;
  const change =
    use.change?.change === "stale" && isRedoing(world, user, use) ? undefined : use.change;
  world.sql.run(
    `INSERT INTO uses (user, source, how, version, task, seq, watched, change, at)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET watched = excluded.watched, change = excluded.change
       WHERE watched != excluded.watched OR change IS NOT excluded.change`,
    user.id,
    source,
    how,
    version,
    user.task,
    lastSeq(world),
    Number(isWatched && (!change || change.change === "stale")),
    change ? JSON.stringify(change) : null,
    world.now,
  );
}

/** A retry may start from what the stale task wrote, or it could never be fresh. */
function isRedoing(world: World, { task }: User, { source, version }: Use): boolean {
  const reference = parseReference(source);
  if (task === null || reference.kind !== "artifact") return false;
  const query = `SELECT 1 FROM artifact_versions AS v CROSS JOIN tasks AS writer ON writer.id = v.task
    WHERE v.path = ? AND v.version = ?
      AND coalesce(writer.origin, writer.id) = (SELECT coalesce(origin, id) FROM tasks WHERE id = ?)`;
  return world.sql.first(query, reference.path, version, task) !== undefined;
}

/** Notes what was served to the caller's attempt. It takes the place of what that was served before. */
export function noteServed(world: World, { attempt }: Caller, use: Use): void {
  if (!attempt) return;
  if (use.how !== "past") {
    world.sql.run(
      `UPDATE uses SET watched = 0, change = NULL
       WHERE user = ?1 AND source = ?2 AND how IN (?3, 'glance') AND (how != ?3 OR version != ?4)
         AND (watched OR change IS NOT NULL)`,
      attempt.id,
      use.source,
      use.how,
      use.version,
    );
  }
  noteUse(world, attempt, use);
}

/** What judges or opposes something does not rest on it. */
export function stopWatching(world: World, user: string | null | undefined, source: string): void {
  if (!user) return;
  const query = "UPDATE uses SET watched = 0, change = NULL WHERE user = ? AND source = ?";
  world.sql.run(query, user, source);
}

/** The newest version that an attempt asked for by name: 0 if there was none to read. */
export function lastRead(world: World, attempt: string, source: string): number | undefined {
  const query =
    "SELECT max(version) AS version FROM uses WHERE user = ? AND source = ? AND how = 'read'";
  return world.sql.one<{ version: number | null }>(query, attempt, source).version ?? undefined;
}

export function changedUses(world: World, user: string): (UseRow & { change: string })[] {
  if (world.sql.isEmpty("uses")) return [];
  return world.sql.all("SELECT * FROM uses WHERE user = ? AND change IS NOT NULL", user);
}

export function copyCitations(world: World, from: string, to: string): void {
  world.sql.run(
    `INSERT OR IGNORE INTO uses (user, source, how, version, task, seq, watched)
     SELECT ?, source, how, version, task, seq, watched FROM uses WHERE user = ? AND how = 'cite'`,
    to,
    from,
  );
}

/** A new finding or entry is stale from the start if what it cites, or its attempt read, has changed. */
export function inheritChanges(world: World, record: string, attempt: string | null): void {
  if (attempt !== null) {
    world.sql.run(
      `INSERT OR IGNORE INTO uses (user, source, how, version, task, seq, watched, change)
       SELECT ?, source, how, version, task, seq, watched, change FROM uses
       WHERE user = ? AND how = 'read' AND change IS NOT NULL`,
      record,
      attempt,
    );
  }
  const query = "UPDATE uses SET pending = 1 WHERE user = ? AND change IS NOT NULL RETURNING 1";
  if (world.sql.first(query, record)) spreadSoon(world);
}

/** A due timer runs before any later call, so nobody sees a change without what follows from it. */
export function spreadSoon(world: World): void {
  setTimer(world, "stale", "", world.now);
}
