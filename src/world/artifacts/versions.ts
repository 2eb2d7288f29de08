import { toTime } from "../../protocol/durations.ts";
import type { Artifact } from "../../protocol/records/artifacts.ts";
import { artifactRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { type Audience, canSee } from "../visibility.ts";

/** A version, with the present state of its path. */
export interface Version {
  path: string;
  version: number;
  base: number;
  published: number;
  upload: string;
  sha256: string;
  size: number;
  lines: number;
  content_type: string;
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

export function findVersion(world: World, path: string, version: number): Version | undefined {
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

/**
 * What a caller reads at a path: the version that it asks for or is to judge, else its task's draft,
 * else the current one.
 */
export function readable(world: World, caller: Caller, path: string, asked?: number) {
  const { attempt } = caller;
  const version = asked ?? (attempt?.judges ? judgedBy(world, attempt.task, path) : undefined);
  const found =
    version === undefined
      ? ((attempt && draftOf(world, attempt, path)) ?? currentVersion(world, path))
      : findVersion(world, path, version);
  return found && canSee(caller, audienceOf(found)) ? found : undefined;
}

export function audienceOf({ path, published, task, author }: Version): Audience {
  return published ? { path } : { path, scopes: [`task:${task}`, `member:${author}`] };
}

export function announce(world: World, version: Version, run?: string): void {
  const data = { version: version.version, base: version.base, task: version.task };
  const type = version.published ? "artifact.published" : "artifact.drafted";
  emit(world, type, version.path, { data, run, audience: audienceOf(version) });
}

/** Lets the world read a version by its number. */
export function publish(world: World, version: Version, run?: string): void {
  const query = "UPDATE artifact_versions SET published = 1 WHERE path = ? AND version = ?";
  world.sql.run(query, version.path, version.version);
  announce(world, { ...version, published: 1 }, run);
}

/** Whoever first gives a path a current version owns it. */
export function makeCurrent(world: World, { path, version, author }: Version): void {
  const query = "UPDATE artifacts SET current = ?, owner = coalesce(owner, ?) WHERE path = ?";
  world.sql.run(query, version, author, path);
}

export function artifactView(row: Version): Artifact {
  const { path, version, base, sha256, size, lines, owner, author, task } = row;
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
    createdAt: toTime(row.created_at),
  };
}
