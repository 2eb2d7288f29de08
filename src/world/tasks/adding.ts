import { refuse, refuseField, refuseFields } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { defaults } from "../../protocol/limits.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { checkUnconfined } from "../confinement.ts";
import type { Caller, Rule, World } from "../context.ts";
import { checkHasRoom } from "../fullness.ts";
import { checkUnseated, sealOf } from "../seals.ts";
import { checkQuotasForWork } from "../usage/quotas.ts";
import { checkSteers, holds } from "./addressing.ts";
import { emitOn } from "./announcing.ts";
import { hasHeld } from "./authors.ts";
import { unmet } from "./cascades.ts";
import { draftOf } from "./drafts.ts";
import {
  checkAcyclic,
  checkReachable,
  countEdgesIn,
  distinctEdges,
  edgesOf,
  edgeTo,
  storeEdges,
  taskByIdOrKey,
  tightenEdges,
} from "./edges.ts";
import { addTasks, unknownTask } from "./growing.ts";
import { countSuccessor } from "./quorums.ts";
import { namedTask, policyOf, type TaskRow, taskRow, visibleTask } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";
import { storeRun } from "./runs.ts";
import { sealingPanel } from "./seats.ts";
import { settle } from "./states.ts";
import { stop, stopOver } from "./stopping.ts";
import { taskView } from "./views.ts";

type NewTask = Parsed<"tasks.create">;

export const createTask: Rule<"tasks.create"> = (world, caller, task) => {
  const id =
    task.parent === undefined
      ? startAlone(world, caller, task)
      : addBelow(world, caller, task, task.parent);
  return taskView(world, caller, id);
};

export function startAlone(world: World, caller: Caller, { metadata, ...task }: NewTask): string {
  if (task.dependsOn.length > 0 || task.replaces !== undefined) {
    const message =
      "needs parent, as it stays within a run; give the id of a plan's run, or send both tasks as one plan";
    refuseField("unacceptable", task.replaces === undefined ? "dependsOn" : "replaces", message);
  }
  checkHasRoom(world);
  checkUnconfined(caller, "make a task outside it", "Give parent.");
  checkUnseated(world, caller, "make a task outside it");
  const root = draftOf(
    world,
    caller,
    { ...task, deadline: task.deadline ?? defaults.runDeadline },
    "",
  );
  checkQuotasForWork(world, { runs: 1, tasks: 1 });
  return storeRun(world, { tasks: 1, metadata }, root).id;
}

function addBelow(world: World, caller: Caller, task: NewTask, parentId: string): string {
  const parent =
    visibleTask(world, caller, parentId) ??
    refuseField(
      "not_found",
      "parent",
      `${quote(parentId)} is no task or run of this world; give its id`,
    );
  checkUnseated(world, caller, "make a task outside it", sealOf(parent));
  if (!holds(world, caller, parent)) checkSteers(world, caller, parent, "add to");
  checkOpen(world, parent);
  if (!caller.attempt) checkQuotasForWork(world, { runs: 0, tasks: 1 });
  if (task.metadata)
    refuseField("unacceptable", "metadata", "belongs to a run; use input for a task in one");
  const replaced =
    task.replaces === undefined ? undefined : replaceable(world, caller, parent, task.replaces);

  const draft = { ...draftOf(world, caller, task, "", parent), isRecovery: replaced !== undefined };
  const id = addTasks(world, parent, [draft])[0]?.id ?? "";
  if (replaced) markReplaced(world, replaced, id);
  return id;
}

/** Refuses a parent that can take no more children. */
export function checkOpen(world: World, parent: TaskRow): void {
  const refuseAs = (message: string) =>
    refuseField("wrong_state", "parent", message, { state: parent.state });
  if (isFinal(parent.state) || stopOver(world, parent))
    refuseAs("has ended or is stopping; start a new run");
  if (parent.kind === "room") refuseAs("is a room; add the task to the run, depending on it");
  if (parent.errand !== null) refuseAs(`is a ${parent.kind}, which its holder must do alone`);
  if (parent.submission !== null) refuseAs("is being verified; wait for the verdict");
  if (parent.open_dependencies > 0) {
    refuseAs("still waits for its dependencies; add the task to the run, with the same dependsOn");
  }
}

function replaceable(world: World, caller: Caller, parent: TaskRow, id: string): TaskRow {
  const task = taskByIdOrKey(world, parent.run, id);
  const isOpenGap =
    task && isFinal(task.state) && task.state !== "completed" && task.replaced_by === null;
  if (isOpenGap && task.parent === parent.id) {
    checkSteers(world, caller, task, "replace");
    // The new task has a contract of the caller's choosing.
    if (task.created_by === caller.id || !hasHeld(world, task.id, caller.id)) return task;
    refuseField(
      "not_permitted",
      "replaces",
      "names a task that you worked on; retry it, which keeps its contract",
    );
  }
  refuseField(
    "wrong_state",
    "replaces",
    "must be a child of the same parent that ended without completing, and was not replaced",
  );
}

/** The task no longer counts toward its parent's end, and its successor gives any result that it was to. */
export function markReplaced(world: World, task: TaskRow, successor: string): void {
  world.sql.run("UPDATE tasks SET replaced_by = ? WHERE id = ?", successor, task.id);
  const { run } = taskRow(world, successor);
  if (namedRun(world, run).result_from === task.id)
    changeRun(world, run, { result_from: successor });
  if (task.kind !== "group") emitOn(world, task, "task.retried", { by: successor });
  countSuccessor(world, task, taskRow(world, successor));
  if (sealingPanel(world, task) === undefined) return;
  // A sealed seat's dependants have not heard of its end, and would be skipped at the unsealing.
  const handOver = "UPDATE edges SET dependency = ? WHERE dependency = ? AND open = 1";
  world.sql.run(handOver, successor, task.id);
  checkAcyclic(world, [successor], "dependsOn");
}

/** Counts in the open edges that an idle task has been given. */
export function awaitMore(world: World, task: TaskRow, open: number): void {
  if (open === 0) return;
  // The state moves first, since a ready task may have no open dependency.
  settle(world, task.id, { ...task, open_dependencies: task.open_dependencies + open });
  const query = "UPDATE tasks SET open_dependencies = open_dependencies + ? WHERE id = ?";
  world.sql.run(query, open, task.id);
}

export const linkTask: Rule<"tasks.link"> = (world, caller, { id, dependsOn }) => {
  const task = namedTask(world, caller, id);
  checkSteers(world, caller, task, "add dependencies to");
  const isIdle = task.state === "waiting" || task.state === "ready";
  if (!isIdle || task.open_children > 0 || task.errand !== null || stopOver(world, task)) {
    const detail =
      "Only a task that is waiting or ready, with no unfinished children, takes more dependencies.";
    refuse("wrong_state", detail, { state: task.state });
  }
  const known = new Set(edgesOf(world, id).map((edge) => edge.dependency));
  const unstated = policyOf(task).quorum === undefined ? undefined : true;
  const named = dependsOn.map(({ task: name, optional = unstated }) => {
    const dependency = taskByIdOrKey(world, task.run, name);
    if (dependency?.run !== task.run)
      return refuseFields("unacceptable", [unknownTask([], "dependsOn", name, dependency)]);
    checkReachable(world, dependency, sealOf(task), "dependsOn");
    return edgeTo(world, dependency, optional);
  });
  const edges = distinctEdges(named).filter((edge) => !known.has(edge.dependency));

  countEdgesIn(world, task.run, edges.length);
  storeEdges(world, id, edges, known.size);
  const again = named.filter((edge) => known.has(edge.dependency));
  tightenEdges(world, id, again);
  checkAcyclic(world, [id], "dependsOn");
  emitOn(world, task, "task.linked", { dependencies: edges.length });
  awaitMore(world, task, edges.filter((edge) => edge.open).length);
  const lost = named.find((edge) => edge.unmet)?.unmet;
  if (lost) stop(world, id, unmet(world, lost));
  return taskView(world, caller, id);
};
