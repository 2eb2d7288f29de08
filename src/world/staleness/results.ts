import { refuse } from "../../kernel/refusal.ts";
import { limits } from "../../protocol/limits.ts";
import { taskRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { IS_STALE, reasonsFor } from "../reads/stale.ts";
import { type Change, changedUses } from "../reads/uses.ts";
import { policyOf, type TaskRow } from "../tasks/rows.ts";
import { markStale, type News, staleResult, tell } from "./marking.ts";

/** Refuses a strict task's result while anything that its attempt asked for by name has changed unread. */
export function checkFresh(world: World, caller: Caller, task: TaskRow, attempt: string): void {
  if (!policyOf(task).strict) return;
  const outdated = changedUses(world, attempt).filter(
    (use) => use.how === "read" && (JSON.parse(use.change) as Change).change !== "stale",
  );
  const changed = reasonsFor(world, caller, outdated).slice(0, limits.problemItems);
  if (changed.length === 0) return;
  const named = changed.map(({ ref, change, by }) => `${ref} was ${change} by ${by}`).join("; ");
  const detail = `The task is strict, and since you read them, ${named}. Read each again, see that the result still holds, and submit it again.`;
  refuse("stale_read", detail, { changed });
}

/** The stale children that a task or run would otherwise pass off as done. */
export function staleChildren(
  world: World,
  parent: TaskRow,
  most = limits.problemItems,
): Pick<TaskRow, "id" | "key">[] {
  if (parent.children === 0) return [];
  return world.sql.all(
    `SELECT id, key FROM tasks INDEXED BY tasks_children
     WHERE parent = ? AND replaced_by IS NULL AND (NOT optional OR ?) AND ${IS_STALE} ORDER BY seq LIMIT ?`,
    ...[parent.id, Number(parent.kind !== "group"), most],
  );
}

/** Marks a result that is stale as it is submitted. A run's has no attempt. */
export function flagResult(world: World, task: TaskRow, attempt: string | null): void {
  if (task.errand !== null) return;
  const dependencies = world.sql.isEmpty("stale")
    ? []
    : world.sql.all<{ id: string }>(
        `SELECT id FROM edges CROSS JOIN tasks ON id = dependency WHERE dependant = ? AND ${IS_STALE}`,
        task.id,
      );
  const reasons = [
    ...(attempt === null ? [] : changedUses(world, attempt)),
    ...[...dependencies, ...staleChildren(world, task, limits.tasksPerRun)].map(({ id }) =>
      staleResult(id),
    ),
  ];
  const news: News = new Map();
  for (const reason of reasons) markStale(world, news, taskRef(task.id), reason);
  tell(world, news);
}

/** A result that is sent back takes its staleness with it. */
export function unflagResult(world: World, task: TaskRow): void {
  world.sql.run("DELETE FROM stale WHERE record = ?", taskRef(task.id));
}
