import { overLimit, refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { World } from "../context.ts";
import { type Seal, sealOf, stillSealed } from "../seals.ts";
import type { Version } from "./versions.ts";

/** Keeps writes from outside a task away from the paths that its contract names. */
export function reservePaths(world: World, task: string, paths: string[]): void {
  if (paths.length === 0) return;
  world.sql.run(
    "INSERT OR IGNORE INTO task_paths (task, path, named) SELECT ?, value, 1 FROM json_each(?)",
    task,
    JSON.stringify(paths),
  );
}

/** Shows a task the exact versions that it is to judge, and keeps it from writing their paths. */
export function markJudged(
  world: World,
  task: string,
  versions: { path: string; version: number }[],
): void {
  world.sql.run(
    `INSERT INTO task_paths (task, path, named, judged)
     SELECT ?, value ->> 'path', 1, value ->> 'version' FROM json_each(?)`,
    task,
    JSON.stringify(versions),
  );
}

/** Refuses a draft of what the attempt is judging, or of what a task above it has yet to get accepted. */
export function checkNotSpokenFor(
  world: World,
  attempt: { task: string; above: string[] },
  path: string,
): void {
  const row = world.sql.first<{ task: string }>(
    `SELECT task FROM task_paths WHERE path = ?1 AND named
       AND (task = ?2 AND judged IS NOT NULL OR task IN (SELECT value FROM json_each(?3)))
     ORDER BY task != ?2 LIMIT 1`,
    path,
    attempt.task,
    JSON.stringify(attempt.above),
  );
  if (row?.task === attempt.task) {
    refuse(
      "not_permitted",
      `${quote(path)} is what you are judging, so you may not write it. Say in your verdict what must change.`,
    );
  }
  if (row)
    refuse(
      "path_reserved",
      `The task ${row.task}, above this one, is to write ${quote(path)}. Write your part to another path.`,
      row,
    );
}

/** Once accepted, a seat's version is sealed, and a rival that must write the same path never could. */
export function checkNotRivals(
  world: World,
  attempt: { task: string; seal: Seal },
  path: string,
): void {
  if (stillSealed(world, attempt.seal).length === 0) return;
  const rows = world.sql.all<{ task: string; seal: string | null }>(
    `SELECT task, seal FROM task_paths CROSS JOIN tasks ON id = task
     WHERE path = ? AND named AND judged IS NULL ORDER BY task != ? LIMIT ?`,
    ...[path, attempt.task, limits.listItems],
  );
  const rival = rows.find((row) =>
    stillSealed(world, sealOf(row)).some((seat) => !attempt.seal.includes(seat)),
  );
  if (!rival || rows[0]?.task === attempt.task) return;
  const detail = `The blind task ${rival.task} is to write ${quote(path)}. Write to another path.`;
  refuse("path_reserved", detail, { task: rival.task });
}

export function releasePaths(world: World, task: string): void {
  if (world.sql.isEmpty("task_paths")) return;
  world.sql.run("DELETE FROM task_paths WHERE task = ?", task);
}

/** An unfinished task whose contract names the path or, if the path is new, that has drafted it. */
export function reservingTask(world: World, path: string, isNew: boolean): string | undefined {
  const query = "SELECT task FROM task_paths WHERE path = ? AND (named OR ?) LIMIT 1";
  return world.sql.first<{ task: string }>(query, path, Number(isNew))?.task;
}

export function checkRoomForDraft(world: World, task: string, path: string): void {
  const { others } = world.sql.one<{ others: number }>(
    "SELECT count(*) AS others FROM task_paths WHERE task = ? AND path != ?",
    task,
    path,
  );
  if (others < limits.draftsPerTask) return;
  const detail = `A task may write ${limits.draftsPerTask} paths. Put the files in one archive.`;
  refuse("limit_reached", detail, overLimit("draftsPerTask"));
}

export function noteDraft(world: World, { task, path, version }: Version): void {
  world.sql.run(
    `INSERT INTO task_paths (task, path, draft) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET draft = excluded.draft`,
    task,
    path,
    version,
  );
}

/** The newest draft of each path that this very attempt wrote. */
export function draftsBy(world: World, attempt: { id: string; task: string }): Version[] {
  if (world.sql.isEmpty("task_paths")) return [];
  return world.sql.all<Version>(
    `SELECT v.*, a.owner, a.current FROM task_paths p
     JOIN artifact_versions v ON v.path = p.path AND v.version = p.draft
     JOIN artifacts a ON a.path = p.path
     WHERE p.task = ? AND v.attempt = ? ORDER BY p.path`,
    attempt.task,
    attempt.id,
  );
}
