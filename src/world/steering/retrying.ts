import { refuse } from "../../kernel/refusal.ts";
import { toDuration } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { taskRef } from "../../protocol/references.ts";
import type { Caller, Rule, World } from "../context.ts";
import { blockIfUnconfirmed } from "../effects/effects.ts";
import { memberById } from "../members/directory.ts";
import { IS_STALE, isStale } from "../reads/stale.ts";
import { awaitMore, checkOpen, markReplaced } from "../tasks/adding.ts";
import { checkSteers } from "../tasks/addressing.ts";
import { emitOn } from "../tasks/announcing.ts";
import type { Draft } from "../tasks/drafts.ts";
import { checkAcyclic, edgesOf } from "../tasks/edges.ts";
import { addTasks } from "../tasks/growing.ts";
import { namedTask, policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { storeRun, takeResultFrom } from "../tasks/runs.ts";
import { joinSeries } from "../tasks/series.ts";
import { settle } from "../tasks/states.ts";
import { taskView, wholeTask } from "../tasks/views.ts";
import { checkQuotasForWork } from "../usage/quotas.ts";

/** Nothing moves an ended task, so a retry is a clone: beside it while its run lives, else in a new run. */
export const retryTask: Rule<"tasks.retry"> = (world, caller, { id, advice }) => {
  const task = namedTask(world, caller, id);
  checkSteers(world, caller, task, "retry");
  checkRetryable(world, task);
  const parent = task.parent === null ? undefined : taskRow(world, task.parent);
  const root = taskRow(world, task.run);

  checkQuotasForWork(world, { runs: parent && !isFinal(parent.state) ? 0 : 1, tasks: 1 });
  if (parent && !isFinal(parent.state)) {
    checkOpen(world, parent);
    cloneBelow(world, parent, withSpoilt(world, task), advice);
  } else if (root.kind === "group" && (!parent || parent.id === root.id)) {
    checkSteers(world, caller, root, "retry");
    checkRetryable(world, root);
    retryRun(world, caller, root, advice);
  } else if (parent) {
    refuse("wrong_state", `Its parent has ended. Retry ${parent.id} instead.`, {
      parent: parent.id,
    });
  } else {
    const draft = { ...cloneOf(world, task, new Map(), advice), deadline: spanOf(task) };
    const clone = storeRun(world, { tasks: 1, metadata: metadataOf(world, id) }, draft);
    succeed(world, task, clone.id);
  }
  return taskView(world, caller, taskRow(world, id).replaced_by ?? id);
};

function checkRetryable(world: World, task: TaskRow): void {
  const refuseAs = (detail: string) => refuse("wrong_state", detail, { state: task.state });
  if (task.errand !== null)
    refuseAs(`A ${task.kind} is not retried. Unblock the task that it serves.`);
  if (!isFinal(task.state) || (task.state === "completed" && !isStale(world, taskRef(task.id))))
    refuseAs(`It is ${task.state}. Only what ended without completing, or is stale, is retried.`);
  if (task.replaced_by !== null) refuseAs(`It was already retried, as ${task.replaced_by}.`);
}

/** The new run has all that the old one left undone, and edges to what it completed. */
function retryRun(world: World, caller: Caller, root: TaskRow, advice: string | undefined): void {
  const undone = world.sql.all<{ id: string }>(
    `SELECT id FROM tasks INDEXED BY tasks_children
     WHERE parent = ? AND (state != 'completed' OR ${IS_STALE})
       AND errand IS NULL AND replaced_by IS NULL ORDER BY seq`,
    root.id,
  );
  if (undone.length === 0) {
    refuse(
      "wrong_state",
      "Every task of the run completed, so a retry would do nothing. Start a new run.",
      { state: root.state },
    );
  }
  const { series, result_from } = namedRun(world, root.id);
  const run = {
    series: series ?? undefined,
    metadata: metadataOf(world, root.id),
    tasks: undone.length,
  };
  const group = storeRun(world, run, {
    ...cloneOf(world, root, new Map(), undefined),
    key: undefined,
    deadline: spanOf(root),
  });
  if (result_from !== null) takeResultFrom(world, group.id, result_from);
  cloneBelow(
    world,
    group,
    undone.map((row) => taskRow(world, row.id)),
    advice,
  );
  markReplaced(world, root, group.id);
  if (series !== null) joinSeries(world, caller, group.id, series, "queue");
}

/** A task and, through any number of steps, the siblings that were skipped for want of it or are stale. */
function withSpoilt(world: World, task: TaskRow): TaskRow[] {
  const rows = world.sql.all<{ id: string }>(
    `WITH RECURSIVE lost (id) AS (
       SELECT ?1 UNION SELECT tasks.id FROM lost CROSS JOIN edges ON edges.dependency = lost.id
       CROSS JOIN tasks ON tasks.id = edges.dependant
       WHERE (stop_reason IN ('dependency_unmet', 'no_quorum') OR ${IS_STALE})
         AND ended_at IS NOT NULL AND replaced_by IS NULL AND parent = ?2)
     SELECT id FROM lost`,
    task.id,
    task.parent,
  );
  return rows.map((row) => taskRow(world, row.id)).sort((one, other) => one.seq - other.seq);
}

function cloneBelow(
  world: World,
  parent: TaskRow,
  tasks: TaskRow[],
  advice: string | undefined,
): void {
  const keys = new Map(tasks.map((task) => [task.id, task.key]));
  // The clone takes over the key, and its children theirs. No key can hold a control character.
  world.sql.run(
    `WITH RECURSIVE below (id) AS (
       SELECT value FROM json_each(?)
       UNION SELECT t.id FROM below JOIN tasks AS t INDEXED BY tasks_children ON t.parent = below.id)
     UPDATE tasks SET folded_key = char(1) || id WHERE id IN below AND +run = ?`,
    JSON.stringify([...keys.keys()]),
    parent.run,
  );
  const added = addTasks(
    world,
    parent,
    tasks.map((task) => cloneOf(world, task, keys, advice)),
  );
  for (const { id, draft } of added) {
    if (!draft.cloneOf) continue;
    succeed(world, draft.cloneOf, id);
    if (isStale(world, taskRef(draft.cloneOf.id))) repointDependants(world, draft.cloneOf, id);
  }
}

/** Work that is not under way waits for the retry, or it would be stale as soon as it was done. */
function repointDependants(world: World, stale: TaskRow, clone: string): void {
  const moved = world.sql.all<{ dependant: string }>(
    `UPDATE edges SET dependency = ?, open = 1 WHERE dependency = ? AND open = 0 AND EXISTS (
       SELECT 1 FROM tasks WHERE id = dependant AND run = ? AND ended_at IS NULL
         AND attempt IS NULL AND submission IS NULL AND open_children = 0 AND stop_state IS NULL)
     RETURNING dependant`,
    ...[clone, stale.id, stale.run],
  );
  if (moved.length > 0) checkAcyclic(world, [clone], "id");
  for (const { dependant } of moved) {
    const task = taskRow(world, dependant);
    emitOn(world, task, "task.linked", { dependencies: 1 });
    awaitMore(world, task, 1);
  }
}

function succeed(world: World, task: TaskRow, clone: string): void {
  markReplaced(world, task, clone);
  blockIfUnconfirmed(world, taskRow(world, clone));
  if (taskRow(world, clone).block_reason !== null) settle(world, clone);
}

function cloneOf(
  world: World,
  task: TaskRow,
  keys: Map<string, string>,
  advice: string | undefined,
): Draft {
  const { title, description, input, contract } = wholeTask(world, task.id);
  const { key, kind, role, skill, assignee, priority } = task;
  if (task.runs_as !== null && memberById(world, task.runs_as)?.state === "retired") {
    refuse(
      "wrong_state",
      "It was a sub-agent's, and that is retired. Spawn another, under a new key.",
      { state: task.state },
    );
  }
  const dependsOn = edgesOf(world, task.id).map(({ dependency, optional }) => {
    const latest = latestOf(world, dependency);
    return { task: keys.get(latest) ?? latest, optional: optional === 1 };
  });
  return {
    ...policyOf(task),
    ...{ key, kind, title, priority, dependsOn, advice, at: "", cloneOf: task },
    description: description ?? undefined,
    input: JSON.parse(input ?? "null"),
    contract: JSON.parse(contract),
    address: { role, skill, assignee },
    optional: task.optional === 1,
    lease: toDuration(task.lease_ms),
    backoff: toDuration(task.backoff_ms),
    maxAttempts: task.max_attempts,
    deadline: task.deadline === null ? undefined : spanOf(task),
  };
}

function latestOf(world: World, id: string): string {
  let task = taskRow(world, id);
  while (task.replaced_by !== null) task = taskRow(world, task.replaced_by);
  return task.id;
}

/** A clone gets as long as the original had. */
function spanOf(task: TaskRow): string {
  return task.deadline === null
    ? defaults.runDeadline
    : toDuration(task.deadline - task.created_at);
}

function metadataOf(world: World, run: string): object | undefined {
  return JSON.parse(namedRun(world, run).metadata ?? "null") ?? undefined;
}
