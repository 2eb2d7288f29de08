import { refuseAbsent } from "../../kernel/absence.ts";
import { pageOf } from "../../kernel/pages.ts";
import type { Caller, Rule, World } from "../context.ts";
import { artifactView, bytesKey, currentVersion, readable, type Version } from "./versions.ts";

/** Sorts after every path that starts with a given prefix. `LIKE` cannot take a long pattern. */
const LAST_CHARACTER = "\u{10ffff}";

export function mustRead(world: World, caller: Caller, path: string, version?: number): Version {
  return readable(world, caller, path, version) ?? refuseAbsent(path, version);
}

export const openDownload: Rule<"download.open"> = (world, caller, { path, version }) => {
  const found = readable(world, caller, path, version);
  const { attempt } = caller;
  if (attempt && (version === undefined || (found && isUpToDate(found, attempt.task)))) {
    const current = found?.current ?? currentVersion(world, path)?.version ?? 0;
    noteRead(world, attempt.id, path, current);
  }
  return found ? { artifact: artifactView(found), key: bytesKey(world, found.upload) } : null;
};

/** Whether it is the current version, or one of the task's own that builds on that. */
function isUpToDate(found: Version, task: string): boolean {
  return found.version === found.current || (found.task === task && found.base === found.current);
}

function noteRead(world: World, attempt: string, path: string, version: number): void {
  world.sql.run(
    `INSERT INTO artifact_reads (attempt, path, version) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET version = excluded.version WHERE version != excluded.version`,
    attempt,
    path,
    version,
  );
}

/** The version that was current when an attempt last read a path: 0 if there was none. */
export function lastRead(world: World, attempt: string, path: string): number | undefined {
  const query = "SELECT version FROM artifact_reads WHERE attempt = ? AND path = ?";
  return world.sql.first<{ version: number }>(query, attempt, path)?.version;
}

export const listArtifacts: Rule<"artifacts.list"> = (world, caller, { prefix, ...paging }) =>
  pageOf("artifacts", paging, {
    origin: "",
    rows: (after: string, count) =>
      world.sql.all<{ path: string }>(
        `SELECT path FROM artifacts WHERE path >= max(?1, ?2) AND path != ?1 AND path < ?3
         ORDER BY path LIMIT ?4`,
        after,
        prefix,
        prefix + LAST_CHARACTER,
        count,
      ),
    position: (row) => row.path,
    view: (row) => viewOf(readable(world, caller, row.path)),
  });

export const listVersions: Rule<"artifacts.versions"> = (world, caller, { path, ...paging }) => {
  const page = pageOf("versions", paging, {
    origin: 0,
    rows: (after: number, count) =>
      world.sql.all<{ version: number }>(
        "SELECT version FROM artifact_versions WHERE path = ? AND version > ? ORDER BY version LIMIT ?",
        path,
        after,
        count,
      ),
    position: (row) => row.version,
    view: (row) => viewOf(readable(world, caller, path, row.version)),
  });
  if (page.items.length === 0 && !page.hasMore && !paging.cursor) refuseAbsent(path);
  return page;
};

const viewOf = (version: Version | undefined) => version && artifactView(version);
