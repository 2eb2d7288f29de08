import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { EVERY_PATH, prefixOf } from "../../protocol/records/commits.ts";
import { mayNameTo } from "../confinement.ts";
import type { World } from "../context.ts";
import { holdsBetween, pathHold } from "../tasks/holds.ts";
import { policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";

// A task that waits holds no reservation, and takes all of its paths at once, so none can deadlock.

const repositoryOf = (task: TaskRow) => foldName(policyOf(task).repository ?? "");

/** A prefix, and all that it lies within. */
const andAbove = (prefix: string) =>
  [...prefix.matchAll(/\//g)].map(({ index }) => prefix.slice(0, index + 1));

/** "0" is the character after "/". */
const pastAllBelow = (prefix: string) => `${prefix.slice(0, -1)}0`;

/** A task waits under its own path, so that all under one hold wait for the same thing. */
export const holdOn = (task: TaskRow, path: string) => pathHold(repositoryOf(task), prefixOf(path));

export interface Overlap {
  path: string;
  detail: string;
}

/** Each of the paths that another task has reserved, in whole or in part. */
export function* overlaps(world: World, task: TaskRow, paths: string[]): Generator<Overlap> {
  for (const path of paths) {
    const holder = holderOf(world, task, prefixOf(path));
    if (holder === undefined) continue;
    // Below a seat, its workers chose the key.
    const name = holder.seal === null ? quote(holder.key) : holder.id;
    const who = mayNameTo(world, holder.id, task.id) ? name : "another task";
    const detail = `${quote(path)} overlaps what ${who} has reserved`;
    yield { path, detail };
  }
}

function holderOf(world: World, task: TaskRow, prefix: string): TaskRow | undefined {
  const found = world.sql.first<{ task: string }>(
    `SELECT task FROM reservations
       WHERE repository = ?1 AND task != ?2 AND prefix IN (SELECT value FROM json_each(?3))
     UNION ALL SELECT task FROM reservations
       WHERE repository = ?1 AND task != ?2 AND prefix > ?4 AND prefix < ?5
     LIMIT 1`,
    ...[
      repositoryOf(task),
      task.id,
      JSON.stringify(andAbove(prefix)),
      prefix,
      pastAllBelow(prefix),
    ],
  );
  return found && taskRow(world, found.task);
}

/**
 * Has a task hold its paths from its claim until its result is accepted or sent back. Gives the
 * holds on whatever overlaps the paths that it has just freed.
 */
export function updateReservation(world: World, task: TaskRow): Set<string> {
  const { paths } = policyOf(task);
  if (!paths) return new Set();
  const repository = repositoryOf(task);
  if (task.state === "running" || task.state === "verifying") {
    world.sql.run(
      "INSERT OR IGNORE INTO reservations (repository, prefix, task) SELECT ?, value, ? FROM json_each(?)",
      ...[repository, task.id, JSON.stringify(paths.map(prefixOf))],
    );
    return new Set();
  }
  const query = "DELETE FROM reservations WHERE task = ? RETURNING prefix";
  const on = (prefix: string) => pathHold(repository, prefix);
  const holds = world.sql
    .all<{ prefix: string }>(query, task.id)
    .flatMap(({ prefix }) => [
      ...andAbove(prefix).map(on),
      ...holdsBetween(world, on(prefix), on(pastAllBelow(prefix))),
    ]);
  return new Set(holds);
}

/** Adds to the paths that a task's next attempt waits for, and then reserves. */
export function needPaths(world: World, task: TaskRow, more: string[]): void {
  const policy = policyOf(task);
  const all = [...new Set([...(policy.paths ?? []), ...more])];
  const paths = all.length > limits.reservedPaths ? [EVERY_PATH] : all;
  const query = "UPDATE tasks SET policy = ? WHERE id = ?";
  world.sql.run(query, JSON.stringify({ ...policy, paths }), task.id);
}
