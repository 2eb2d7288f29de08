import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { shortOfQuorum } from "./quorums.ts";
import { changeTask, type TaskRow, taskRow } from "./rows.ts";
import { mayHaveEdges } from "./run-rows.ts";
import { sealingPanel } from "./seats.ts";
import { settle } from "./states.ts";
import { atOnce, type Stop, stop, stopForChildren, stopOver } from "./stopping.ts";

/**
 * Passes a task's end on to its dependants, or its stop on to its children. What is left to do
 * can be read from the tables, so whatever does not fit this transaction follows on a timer.
 * A blind seat's end is passed on at its unsealing.
 */
export function cascade(world: World, id: string): void {
  const task = taskRow(world, id);
  if (isFinal(task.state) && sealingPanel(world, task) !== undefined) return;
  const steps = isFinal(task.state) ? closeEdges(world, task) : stopChildren(world, task);
  for (const step of steps) {
    if (world.cascade.stepsLeft-- <= 0) {
      setTimer(world, "cascade", id, world.now);
      return;
    }
    step();
  }
}

/** One more than can be done, to tell whether any would be left. */
const batchSize = (world: World) => Math.max(world.cascade.stepsLeft, 0) + 1;

function closeEdges(world: World, dependency: TaskRow): (() => void)[] {
  if (!mayHaveEdges(world, dependency)) return [];
  const edges = world.sql.all<{ dependant: string; position: number; optional: number }>(
    "SELECT dependant, position, optional FROM edges WHERE dependency = ? AND open = 1 LIMIT +?",
    dependency.id,
    batchSize(world),
  );
  return edges.map(({ dependant, position, optional }) => () => {
    world.sql.run(
      "UPDATE edges SET open = 0 WHERE dependant = ? AND position = ?",
      dependant,
      position,
    );
    const open_dependencies = taskRow(world, dependant).open_dependencies - 1;
    changeTask(world, dependant, { open_dependencies });
    const task = taskRow(world, dependant);
    if (isFinal(task.state)) return;
    const isMet = optional === 1 || dependency.state === "completed";
    const decision =
      stopOver(world, task) ?? (isMet ? shortOfQuorum(world, task) : unmet(world, dependency));
    if (decision) stop(world, dependant, decision);
    else if (task.open_dependencies === 0) settle(world, dependant);
  });
}

export function unmet(world: World, dependency: TaskRow): Stop {
  const detail = `It needs ${quote(dependency.key)}, which ended as ${dependency.state}.`;
  return atOnce(world, { state: "skipped", reason: "dependency_unmet", detail });
}

function stopChildren(world: World, parent: TaskRow): (() => void)[] {
  const decision = stopForChildren(world, parent);
  if (!decision) return [];
  const children = world.sql.all<{ id: string }>(
    `SELECT id FROM tasks WHERE parent = ? AND ended_at IS NULL AND (stop_at IS NULL OR stop_at > ?)
     ORDER BY seq LIMIT ?`,
    parent.id,
    decision.at,
    batchSize(world),
  );
  return children.map((child) => () => stop(world, child.id, decision));
}
