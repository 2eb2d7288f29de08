import { toTime } from "../../protocol/durations.ts";
import type { Artifact } from "../../protocol/records/artifacts.ts";
import { artifactRef, taskRef } from "../../protocol/references.ts";
import { partnerRunOfScope } from "../confinement.ts";
import type { Caller, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { actorOf } from "../members/directory.ts";
import { markReplaced } from "../reads/changes.ts";
import { isStale, staleness } from "../reads/stale.ts";
import type { Use } from "../reads/uses.ts";
import { holdBack, isSealed, sealOf } from "../seals.ts";
import { type Audience, canSee, isUnsealedTo, type Scope, scopesOf } from "../visibility.ts";

/** A version, with the present state of its path. */
export interface Version {
  path: string;
  version: number;
  base: number;
  published: number;
  upload: string | null;
  sha256: string;
  size: number;
  lines: number;
  content_type: string;
  redactions: number | null;
  scopes: string | null;
  seal: string | null;
  author: string;
  task: string | null;
  attempt: string | null;
  created_at: number;
  owner: string | null;
  current: number;
}

export function bytesKey(world: World, upload: string): string {
  return `${world.info.tenant}/${world.info.id}/${upload}`;
}

/** A version of a partner's run knows of no other partner's as current. */
export function findVersion(world: World, path: string, version: number): Version | undefined {
  const found = storedVersion(world, path, version);
  const run = found && found.current !== version ? partnerRunOfVersion(world, found) : undefined;
  return found && run ? { ...found, current: currentIn(world, run, path)?.version ?? 0 } : found;
}

function storedVersion(world: World, path: string, version: number): Version | undefined {
  return world.sql.first<Version>(
    "SELECT * FROM artifact_versions JOIN artifacts USING (path) WHERE path = ? AND version = ?",
    path,
    version,
  );
}

export function currentVersion(world: World, path: string): Version | undefined {
  return world.sql.first<Version>(
    "SELECT * FROM artifacts JOIN artifact_versions USING (path) WHERE path = ? AND version = current",
    path,
  );
}

export const partnerRunOfVersion = (world: World, version: Version) =>
  partnerRunOfScope(world, scopeOf(version));

/** The current version for a partner's run, which passes over other partners', or else for the world. */
export function currentIn(
  world: World,
  run: string | undefined,
  path: string,
): Version | undefined {
  const current = currentVersion(world, path);
  if (!run || !current || [undefined, run].includes(partnerRunOfVersion(world, current)))
    return current;
  const query = "SELECT current FROM partner_paths WHERE run = ? AND path = ?";
  const own = world.sql.first<{ current: number }>(query, run, path);
  const found = own && storedVersion(world, path, own.current);
  return found && { ...found, current: found.version };
}

/**
 * The task's newest draft of a path. One that an earlier attempt left counts only while its base
 * is current: otherwise it could never be accepted, and the work must start from what is.
 */
export function draftOf(world: World, attempt: { id: string; task: string }, path: string) {
  const row = world.sql.first<{ draft: number | null }>(
    "SELECT draft FROM task_paths WHERE task = ? AND path = ?",
    attempt.task,
    path,
  );
  const draft = row?.draft ? findVersion(world, path, row.draft) : undefined;
  return draft && (draft.attempt === attempt.id || draft.base === draft.current)
    ? draft
    : undefined;
}

function judgedBy(world: World, task: string, path: string): number | undefined {
  const query = "SELECT judged FROM task_paths WHERE task = ? AND path = ?";
  return world.sql.first<{ judged: number | null }>(query, task, path)?.judged ?? undefined;
}

export const isSealedFrom = (world: World, caller: Caller, version: Version) =>
  !isUnsealedTo(world, caller, sealOf(version));

/** The current version as the caller may know it: what blind work has made current is passed over. */
export function currentFor(world: World, caller: Caller, path: string): Version | undefined {
  let found = currentIn(world, caller.confinedTo, path);
  while (found && isSealedFrom(world, caller, found)) found = findVersion(world, path, found.base);
  return found && { ...found, current: found.version };
}

/**
 * What a caller reads at a path: the version that it asks for or is to judge, else its task's draft,
 * else the current one.
 */
export function readable(world: World, caller: Caller, path: string, asked?: number) {
  const { attempt } = caller;
  const version = asked ?? (attempt?.judges ? judgedBy(world, attempt.task, path) : undefined);
  const current = currentFor(world, caller, path);
  const found =
    version === undefined
      ? ((attempt && draftOf(world, attempt, path)) ?? current)
      : findVersion(world, path, version);
  if (!found || !canSee(world, caller, audienceOf(found))) return undefined;
  return current ? { ...found, current: current.version } : { ...found, current: 0, owner: null };
}

const scopesIn = (version: Version): Scope[] | undefined =>
  version.scopes === null ? undefined : JSON.parse(version.scopes);

export const scopeOf = (version: Version): Scope => scopesIn(version)?.[0] ?? "world";

/** What is here is read by whoever may read its record or run, whatever folders their role has. */
export const MOVED_TEXTS = "system/texts/";
export const FILE_INPUTS = "system/inputs/";

export function audienceOf(version: Version): Audience {
  const { path, published, task, author } = version;
  const scopes = published ? scopesIn(version) : scopesOf(`task:${task}`, author);
  return {
    ...([MOVED_TEXTS, FILE_INPUTS].some((folder) => path.startsWith(folder)) ? {} : { path }),
    scopes,
    seal: sealOf(version),
  };
}

export function announce(world: World, version: Version, run?: string): void {
  const data = { version: version.version, base: version.base, task: version.task };
  const type = version.published ? "artifact.published" : "artifact.drafted";
  emit(world, type, version.path, { data, run, audience: audienceOf(version) });
}

/** Lets its scope read a version by its number. */
export function publish(world: World, version: Version, run?: string): void {
  const query = `UPDATE artifact_versions SET published = 1, published_at = coalesce(published_at, ?)
    WHERE path = ? AND version = ?`;
  world.sql.run(query, world.now, version.path, version.version);
  announce(world, { ...version, published: 1 }, run);
  holdBack(world, sealOf(version), artifactRef({ path: version.path, version: version.version }));
}

/** Whoever first gives a path a current version owns it. */
export function makeCurrent(world: World, version: Version): void {
  const query = "UPDATE artifacts SET current = ?, owner = coalesce(owner, ?) WHERE path = ?";
  world.sql.run(query, version.version, version.author, version.path);
  const run = partnerRunOfVersion(world, version);
  if (run)
    world.sql.run(
      "INSERT OR REPLACE INTO partner_paths VALUES (?, ?, ?)",
      run,
      version.path,
      version.version,
    );
  if (!isSealed(world, version)) outdateEarlier(world, version);
}

export function outdateEarlier(world: World, version: Version): void {
  markReplaced(
    world,
    artifactRef({ path: version.path }),
    version.task,
    {
      currentVersion: version.version,
      by: actorOf(world, version.author).name,
      audience: audienceOf({ ...version, published: 1 }),
    },
    partnerRunOfVersion(world, version),
  );
}

export function isStaleVersion(world: World, { published, task }: Version): boolean {
  return published === 1 && task !== null && isStale(world, taskRef(task));
}

/** Bytes come with no word of being stale, so whoever uses stale ones is stale too. */
export function useOfVersion(world: World, found: Version, how: Use["how"]): Use {
  const { path, version, current, published } = found;
  const change = isStaleVersion(world, found) ? staleness(audienceOf(found)) : undefined;
  const isWatched = version === current || !published;
  return { source: artifactRef({ path }), version, how, isWatched, change };
}

export function artifactView(world: World, row: Version): Artifact {
  const { path, version, base, sha256, size, lines, owner, author, task, redactions } = row;
  const shown = row.published ? "published" : "draft";
  return {
    ref: artifactRef({ path, version }),
    path,
    version,
    base,
    state: version === row.current ? "current" : shown,
    sha256,
    size,
    lines,
    contentType: row.content_type,
    owner,
    author,
    task,
    scope: scopeOf(row),
    stale: isStaleVersion(world, row),
    redactions,
    createdAt: toTime(row.created_at),
  };
}
