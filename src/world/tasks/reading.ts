import { pageOf } from "../../kernel/pages.ts";
import { NotYet } from "../../kernel/step.ts";
import { type Dependency, isFinal, type TaskState } from "../../protocol/records/tasks.ts";
import type { Rule, World } from "../context.ts";
import { type AttemptRow, namedRun, namedTask, type RunRow, type TaskRow } from "./rows.ts";
import { taskTopic } from "./states.ts";
import { attemptView, endingView, runView, taskView, type WholeTask, wholeTask } from "./views.ts";

type Listed = Pick<TaskRow, "seq" | "id" | "kind" | "state">;

export const getRun: Rule<"runs.get"> = (world, _, { id }) => {
  const run = runView(world, namedRun(world, id));
  return isFinal(run.state) ? run : new NotYet(run, [taskTopic(id)]);
};

export const listRuns: Rule<"runs.list"> = (world, _, paging) =>
  pageOf("runs", paging, {
    origin: Number.MAX_SAFE_INTEGER,
    rows: (before: number, count) =>
      world.sql.all<RunRow>(
        "SELECT * FROM runs WHERE seq < ? ORDER BY seq DESC LIMIT ?",
        before,
        count,
      ),
    position: (row) => row.seq,
    view: (row) => runView(world, row),
  });

export const getTask: Rule<"tasks.get"> = (world, _, { id }) =>
  taskView(world, namedTask(world, id).id);

export const listTasks: Rule<"tasks.list"> = (world, _, { run, state, kind, ...paging }) => {
  if (run !== undefined) namedRun(world, run);
  return pageOf("tasks", paging, {
    origin: 0,
    rows: (after: number, count) => tasksAfter(world, run, state, after, count),
    position: (row) => row.seq,
    view: (row) =>
      row.kind === "group" || row.kind !== (kind ?? row.kind) ? undefined : taskView(world, row.id),
  });
};

function tasksAfter(
  world: World,
  run: string | undefined,
  state: TaskState | undefined,
  after: number,
  count: number,
): Listed[] {
  if (run !== undefined) {
    const query = `SELECT seq, id, kind FROM tasks INDEXED BY tasks_run
      WHERE run = ? AND state = coalesce(?, state) AND seq > ? ORDER BY seq LIMIT ?`;
    return world.sql.all(query, run, state ?? null, after, count);
  }
  if (state !== undefined) {
    const query =
      "SELECT seq, id, kind FROM tasks WHERE state = ? AND seq > ? ORDER BY seq LIMIT ?";
    return world.sql.all(query, state, after, count);
  }
  return world.sql.all(
    "SELECT seq, id, kind FROM tasks WHERE seq > ? ORDER BY seq LIMIT ?",
    after,
    count,
  );
}

export const listDependencies: Rule<"tasks.dependencies"> = (world, _, { id, ...paging }) => {
  namedTask(world, id);
  return pageOf("dependencies", paging, {
    origin: -1,
    rows: (after: number, count) =>
      world.sql.all<{ position: number; dependency: string; optional: number }>(
        "SELECT * FROM edges WHERE dependant = ? AND position > ? ORDER BY position LIMIT ?",
        id,
        after,
        count,
      ),
    position: (edge) => edge.position,
    view: (edge) => outcomeView(wholeTask(world, edge.dependency), edge.optional),
  });
};

export const listChildren: Rule<"tasks.children"> = (world, _, { id, history, ...paging }) => {
  namedTask(world, id);
  return pageOf("children", paging, {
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
      const child = wholeTask(world, row.id);
      const counts = child.errand === null && child.replaced_by === null;
      return history || counts ? outcomeView(child, child.optional) : undefined;
    },
  });
};

function outcomeView(task: WholeTask, optional: number): Dependency {
  const { id, key, kind, title, state } = task;
  return { id, key, kind, title, optional: optional === 1, state, ...endingView(task) };
}

export const listAttempts: Rule<"tasks.attempts"> = (world, _, { id, ...paging }) => {
  namedTask(world, id);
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
    view: (row) => attemptView(world, row),
  });
};
