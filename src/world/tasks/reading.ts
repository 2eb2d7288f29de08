import { pageOf } from "../../kernel/pages.ts";
import { NotYet } from "../../kernel/step.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { type Dependency, isFinal, type TaskState } from "../../protocol/records/tasks.ts";
import { taskRef } from "../../protocol/references.ts";
import type { Rule, World } from "../context.ts";
import { namedMember } from "../members/directory.ts";
import { noteResults } from "../reads/servings.ts";
import { isStale } from "../reads/stale.ts";
import { noteServed } from "../reads/uses.ts";
import { type AttemptRow, RUNNING } from "./attempt-rows.ts";
import { knowsOf, namedTask, type TaskRow } from "./rows.ts";
import { type RunRow, visibleRun } from "./run-rows.ts";
import { taskTopic } from "./states.ts";
import { isVeiled, veiledAttempt } from "./veils.ts";
import { attemptView, endingView, runView, type ShownTask, shownTask, taskView } from "./views.ts";

type Listed = Pick<TaskRow, "seq" | "id" | "kind" | "state">;

export const getRun: Rule<"runs.get"> = (world, caller, { id }) => {
  const run = runView(world, caller, visibleRun(world, caller, id));
  return isFinal(run.state) ? run : new NotYet(run, [taskTopic(id)]);
};

export const listRuns: Rule<"runs.list"> = (world, caller, paging) =>
  pageOf("runs", paging, {
    origin: Number.MAX_SAFE_INTEGER,
    rows: (before: number, count) =>
      world.sql.all<RunRow>(
        "SELECT * FROM runs WHERE seq < ? ORDER BY seq DESC LIMIT ?",
        before,
        count,
      ),
    position: (row) => row.seq,
    view: (row) => (knowsOf(world, caller, row.id) ? runView(world, caller, row) : undefined),
  });

export const getTask: Rule<"tasks.get"> = (world, caller, { id }) => {
  const task = taskView(world, caller, namedTask(world, caller, id).id);
  if (task.result)
    noteServed(world, caller, {
      source: taskRef(id),
      version: 0,
      how: "read",
      isWatched: !task.stale,
    });
  return task;
};

export const listTasks: Rule<"tasks.list"> = (
  world,
  caller,
  { run, state, kind, assignee, ...paging },
) => {
  const member =
    assignee === undefined ? undefined : namedMember(world, assignee, "assignee", "not_found").id;
  if (run !== undefined) visibleRun(world, caller, run);
  const page = pageOf("tasks", paging, {
    origin: 0,
    rows: (after: number, count) =>
      member === undefined
        ? tasksAfter(world, { run, state, kind }, after, count)
        : assignedTo(world, member, after, count, run, state),
    position: (row) => row.seq,
    view: (row) =>
      (kind ? row.kind !== kind : row.kind === "group") || !knowsOf(world, caller, row.id)
        ? undefined
        : taskView(world, caller, row.id),
  });
  noteResults(world, caller, page.items, "glance");
  return page;
};

/** The unfinished tasks that are assigned to a member. */
export function assignedTo(
  world: World,
  member: string,
  after: number,
  count: number,
  run?: string,
  state?: TaskState,
): Listed[] {
  const query = `SELECT seq, id, kind FROM tasks INDEXED BY tasks_assigned
    WHERE assignee = ? AND ended_at IS NULL AND seq > ? AND run = coalesce(?, run) AND state = coalesce(?, state)
    ORDER BY seq LIMIT ?`;
  return world.sql.all(query, member, after, run ?? null, state ?? null, count);
}

function tasksAfter(
  world: World,
  { run, state, kind }: Parsed<"tasks.list">,
  after: number,
  count: number,
): Listed[] {
  if (run !== undefined) {
    const query = `SELECT seq, id, kind FROM tasks INDEXED BY tasks_run
      WHERE run = ? AND state = coalesce(?, state) AND seq > ? ORDER BY seq LIMIT ?`;
    return world.sql.all(query, run, state ?? null, after, count);
  }
  if (state !== undefined && kind !== undefined && kind !== "work") {
    const query = `SELECT seq, id, kind FROM tasks INDEXED BY tasks_kind
      WHERE kind != 'work' AND kind = ? AND state = ? AND seq > ? ORDER BY seq LIMIT ?`;
    return world.sql.all(query, kind, state, after, count);
  }
  if (state === "running") {
    const query = `SELECT seq, tasks.id, kind FROM ${RUNNING} WHERE seq > ? ORDER BY seq LIMIT ?`;
    return world.sql.all(query, after, count);
  }
  if (state !== undefined) {
    const query = `SELECT seq, id, kind FROM tasks INDEXED BY tasks_state
      WHERE state != 'running' AND state = ? AND seq > ? ORDER BY seq LIMIT ?`;
    return world.sql.all(query, state, after, count);
  }
  return world.sql.all(
    "SELECT seq, id, kind FROM tasks WHERE seq > ? ORDER BY seq LIMIT ?",
    after,
    count,
  );
}

export const listDependencies: Rule<"tasks.dependencies"> = (world, caller, { id, ...paging }) => {
  namedTask(world, caller, id);
  const page = pageOf("dependencies", paging, {
    origin: -1,
    rows: (after: number, count) =>
      world.sql.all<{ position: number; dependency: string; optional: number }>(
        "SELECT * FROM edges WHERE dependant = ? AND position > ? ORDER BY position LIMIT ?",
        id,
        after,
        count,
      ),
    position: (edge) => edge.position,
    view: (edge) => outcomeView(world, shownTask(world, caller, edge.dependency), edge.optional),
  });
  noteResults(world, caller, page.items, "read");
  return page;
};

export const listChildren: Rule<"tasks.children"> = (world, caller, { id, history, ...paging }) => {
  namedTask(world, caller, id);
  const page = pageOf("children", paging, {
    origin: 0,
    rows: (after: number, count) =>
      world.sql.all<Listed>(
        "SELECT seq, id FROM tasks INDEXED BY tasks_children WHERE parent = ? AND seq > ? ORDER BY seq LIMIT ?",
        id,
        after,
        count,
      ),
    position: (row) => row.seq,
    view(row) {
      const child = shownTask(world, caller, row.id);
      const counts = child.errand === null && child.replaced_by === null;
      return history || counts ? outcomeView(world, child, child.optional) : undefined;
    },
  });
  noteResults(world, caller, page.items, "read");
  return page;
};

export function outcomeView(world: World, task: ShownTask, optional: number): Dependency {
  const { id, key, kind, title, state } = task;
  const stale = isStale(world, taskRef(id));
  return { id, key, kind, title, optional: optional === 1, state, ...endingView(task), stale };
}

export const listAttempts: Rule<"tasks.attempts"> = (world, caller, { id, ...paging }) => {
  const isSealed = isVeiled(world, caller, namedTask(world, caller, id));
  return pageOf("attempts", paging, {
    origin: 0,
    rows: (after: number, count) =>
      world.sql.all<AttemptRow>(
        "SELECT * FROM attempts WHERE task = ? AND number > ? ORDER BY number LIMIT ?",
        id,
        after,
        count,
      ),
    position: (row) => row.number,
    view: (row) => attemptView(world, isSealed ? veiledAttempt(row) : row),
  });
};
