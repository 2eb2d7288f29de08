import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import type { Caller, Rule, World } from "../context.ts";
import { checkSteers } from "./addressing.ts";
import { unmet } from "./cascades.ts";
import { findCycle, refuseCycle } from "./cycles.ts";
import { findTask, type RunRow, type TaskRow, taskRow } from "./rows.ts";
import { settleUnlessHeld } from "./states.ts";
import { stop, stopOver } from "./stopping.ts";
import { distinctEdges, storeRun, storeTask } from "./storing.ts";
import { taskView } from "./views.ts";

type NewTask = Parsed<"tasks.create">;

export const createTask: Rule<"tasks.create"> = (world, caller, task) => {
  const id = world.newId("t");
  if (task.parent === undefined) startAlone(world, caller, task, id);
  else addBelow(world, caller, task, id, openParent(world, caller, task.parent));
  return taskView(world, id);
};

function startAlone(world: World, caller: Caller, task: NewTask, id: string): void {
  if (task.dependsOn.length > 0) {
    const message =
      "needs parent, as dependencies stay within a run; give the id of a plan's run, or send both tasks as one plan";
    refuseField("unacceptable", "dependsOn", message);
  }
  storeRun(world, { id, resultFrom: id, tasks: 1, edges: 0, metadata: task.metadata });
  const root = { ...task, deadline: task.deadline ?? defaults.runDeadline };
  storeTask(world, caller, root, { id, run: id, parent: null, depth: 0, edges: [] }, "");
}

function openParent(world: World, caller: Caller, id: string): TaskRow {
  const parent =
    findTask(world, id) ??
    refuseField("not_found", "parent", `${quote(id)} is no task or run of this world; give its id`);
  checkSteers(world, caller, parent, "add to");
  if (isFinal(parent.state) || stopOver(world, parent)) {
    const message = "has ended or is stopping; start a new run";
    refuseField("wrong_state", "parent", message, { state: parent.state });
  }
  if (parent.open_dependencies > 0) {
    const message =
      "still waits for its dependencies; add the task to the run, with the same dependsOn";
    refuseField("wrong_state", "parent", message, { state: parent.state });
  }
  if (parent.depth >= limits.taskDepth) {
    const message = `is ${limits.taskDepth} levels deep already; add the task higher up`;
    refuseField("limit_reached", "parent", message, overLimit("taskDepth"));
  }
  return parent;
}

function addBelow(world: World, caller: Caller, task: NewTask, id: string, parent: TaskRow): void {
  const { run } = parent;
  if (task.metadata)
    refuseField("unacceptable", "metadata", "belongs to a run; use input for a task in one");
  const twin = task.key === undefined ? undefined : taskByKey(world, run, task.key);
  if (twin) {
    const message = `is taken by the task ${twin.id} of this run; choose another`;
    refuseField("key_taken", "key", message, { task: twin.id });
  }
  countIn(world, run, task.dependsOn.length);
  const needs = task.dependsOn.map(({ task, optional }) => ({
    row: dependencyIn(world, run, task),
    optional,
  }));
  const edges = distinctEdges(
    needs.map(({ row, optional }) => ({ dependency: row.id, optional, open: !isFinal(row.state) })),
  );

  storeTask(
    world,
    caller,
    task,
    { id, run, parent: parent.id, depth: parent.depth + 1, edges },
    "",
  );
  checkAcyclic(world, id, parent);
  world.sql.run("UPDATE tasks SET open_children = open_children + 1 WHERE id = ?", parent.id);
  settleUnlessHeld(world, parent.id);
  const lost = needs.find(
    ({ row, optional }) => !optional && isFinal(row.state) && row.state !== "completed",
  );
  if (lost) stop(world, id, unmet(world, lost.row));
}

function countIn(world: World, run: string, edges: number): void {
  const counts = world.sql.one<RunRow>(
    `UPDATE runs SET task_count = task_count + 1, edge_count = edge_count + ? WHERE id = ?
     RETURNING task_count, edge_count`,
    edges,
    run,
  );
  if (counts.task_count > limits.tasksPerRun) {
    refuse(
      "limit_reached",
      `The run has ${limits.tasksPerRun} tasks. Start another.`,
      overLimit("tasksPerRun"),
    );
  }
  if (counts.edge_count > limits.edgesPerRun) {
    const detail = `The run would have over ${limits.edgesPerRun} dependencies. Start another.`;
    refuse("limit_reached", detail, overLimit("edgesPerRun"));
  }
}

function taskByKey(world: World, run: string, key: string): TaskRow | undefined {
  const query = "SELECT id FROM tasks WHERE run = ? AND folded_key = ? AND parent IS NOT NULL";
  const row = world.sql.first<{ id: string }>(query, run, foldName(key));
  return row && taskRow(world, row.id);
}

function dependencyIn(world: World, run: string, idOrKey: string): TaskRow {
  const task = findTask(world, idOrKey) ?? taskByKey(world, run, idOrKey);
  if (task?.run === run) return task;
  const what = task
    ? "a task of another run; dependencies stay within a run"
    : "no task of this run";
  refuseField("unacceptable", "dependsOn", `names ${quote(idOrKey)}, which is ${what}`);
}

/** A task waits for its dependencies and its children, so a cycle can pass through a parent. */
function checkAcyclic(world: World, id: string, parent: TaskRow): void {
  const waitingFor = (task: string) => {
    const rows = world.sql.all<{ id: string | null }>(
      `SELECT dependant AS id FROM edges WHERE dependency = ?1 AND open = 1
       UNION ALL SELECT parent FROM tasks WHERE id = ?1 AND ended_at IS NULL`,
      task,
    );
    return rows.flatMap((row) => row.id ?? []);
  };
  const cycle = findCycle([id], (task) => (task === id ? [parent.id] : waitingFor(task)));
  if (cycle)
    refuseCycle(
      "dependsOn",
      cycle.toReversed().map((task) => taskRow(world, task).key),
    );
}
