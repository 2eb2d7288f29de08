import { pageOf } from "../../kernel/pages.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Caller, Rule, World } from "../context.ts";
import { artifactView, bytesKey, readable, type Version } from "./versions.ts";

/** Sorts after every path that starts with a given prefix. `LIKE` cannot take a long pattern. */
const LAST_CHARACTER = "\u{10ffff}";

export function mustRead(world: World, caller: Caller, path: string, version?: number): Version {
  return readable(world, caller, path, version) ?? refuseAbsent(path, version);
}

/** The same words whether it is absent or hidden. */
function refuseAbsent(path: string, version?: number): never {
  const what = version === undefined ? quote(path) : `version ${version} of ${quote(path)}`;
  refuse(
    "not_found",
    `There is no ${what} that you may read. A draft is read within its task's attempt, or by its version.`,
  );
}

export const openDownload: Rule<"download.open"> = (world, caller, { path, version }) => {
  const found = mustRead(world, caller, path, version);
  if (caller.attempt && found.version === found.current) noteRead(world, caller.attempt.id, found);
  return { artifact: artifactView(found), key: bytesKey(world, found.upload) };
};

function noteRead(world: World, attempt: string, { path, version }: Version): void {
  world.sql.run(
    `INSERT INTO artifact_reads (attempt, path, version) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET version = excluded.version WHERE version != excluded.version`,
    attempt,
    path,
    version,
  );
}

/** The current version that an attempt last read at a path, if it has read one. */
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
