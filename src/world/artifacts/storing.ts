import type { StoredBytes } from "../../kernel/call.ts";
import type { World } from "../context.ts";
import { type Seal, storedSeal } from "../seals.ts";
import { countArtifactBytes } from "../usage/metering.ts";
import type { Scope } from "../visibility.ts";
import type { Version } from "./versions.ts";

const PASSAGE_CHARS = 4000;

export interface NewVersion {
  path: string;
  base: number;
  /** Null if `text` is all of it. */
  upload: string | null;
  contentType: string;
  bytes: StoredBytes;
  redactions: number | null;
  text: string | null;
  scopes: Scope[] | undefined;
  seal: Seal;
  author: string;
  attempt: { id: string; task: string } | undefined;
}

export interface Passage {
  number: number;
  line: number;
  text: string;
}

/** Stores a path's next version, unpublished. */
export function storeVersion(world: World, fresh: NewVersion): Version {
  const { path, bytes, attempt } = fresh;
  const head = world.sql.one<{ latest: number; owner: string | null; current: number }>(
    `INSERT INTO artifacts (path, latest) VALUES (?, 1)
     ON CONFLICT DO UPDATE SET latest = latest + 1 RETURNING latest, owner, current`,
    path,
  );
  const stored = world.sql.one<Version>(
    `INSERT INTO artifact_versions (path, version, base, upload, sha256, size, lines, content_type,
       redactions, scopes, seal, author, task, attempt, created_at)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
    ...[path, head.latest, fresh.base, fresh.upload],
    ...[bytes.sha256, bytes.size, bytes.lines, fresh.contentType, fresh.redactions],
    fresh.scopes ? JSON.stringify(fresh.scopes) : null,
    storedSeal(fresh.seal),
    ...[fresh.author, attempt?.task ?? null, attempt?.id ?? null, world.now],
  );
  if (fresh.upload !== null) countArtifactBytes(world, bytes.size);
  storePassages(world, stored, fresh.text ?? "");
  return { ...stored, owner: head.owner, current: head.current };
}

export function storePassages(world: World, { path, version }: Version, whole: string): void {
  for (const { number, line, text } of passagesIn(whole))
    world.sql.run("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", path, version, number, line, text);
}

/** Cuts at the end of a line if it can, else at a space, and never within a character. */
function* passagesIn(whole: string): Generator<Passage> {
  for (let [at, number, line] = [0, 1, 1]; at < whole.length; number++) {
    let text = whole.slice(at, at + PASSAGE_CHARS);
    if (at + text.length < whole.length) {
      const end = ["\n", " "]
        .map((mark) => text.lastIndexOf(mark) + 1)
        .find((one) => one > PASSAGE_CHARS / 2);
      text = text.slice(0, end ?? (text.isWellFormed() ? undefined : -1));
    }
    yield { number, line, text };
    at += text.length;
    line += text.split("\n").length - 1;
  }
}

export function passagesOf(
  world: World,
  { path, version }: Pick<Version, "path" | "version">,
): Passage[] {
  const query = "SELECT * FROM passages WHERE path = ? AND version = ? ORDER BY number";
  return world.sql.all(query, path, version);
}

export function passageOf(
  world: World,
  { path, version }: Pick<Version, "path" | "version">,
  number: number,
) {
  const query = "SELECT * FROM passages WHERE path = ? AND version = ? AND number = ?";
  return world.sql.first<Passage>(query, path, version, number);
}

/** Only what is current is searched. A version with no bytes in R2 keeps its passages, as they are all of it. */
export function dropPassagesBefore(world: World, { path, version }: Version): void {
  world.sql.run(
    `DELETE FROM passages WHERE path = ?1 AND version < ?2 AND EXISTS (
       SELECT 1 FROM artifact_versions AS v WHERE v.path = ?1 AND v.version = passages.version AND upload IS NOT NULL)`,
    path,
    version,
  );
}
