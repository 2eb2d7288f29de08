import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { type Seal, stillSealed } from "../seals.ts";
import { findCycle, refuseCycle } from "./cycles.ts";
import { findTask, policyOf, type TaskRow, taskRow } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";
import { sealAbove, sealingPanel } from "./seats.ts";

export interface Edge {
  dependency: string;
  optional: boolean;
  /** False if the dependency had ended, and was not sealed, when the edge was made. */
  open: boolean;
  /** The dependency, if it is required and has already ended short of `completed`. */
  unmet?: TaskRow | undefined;
}

/** Unless it says, an edge is optional if its dependency may be done without. */
export function edgeTo(step: Step, dependency: TaskRow, stated: boolean | undefined): Edge {
  const optional =
    stated ?? (dependency.optional === 1 || policyOf(dependency).onFailure === "continue");
  const open = !isFinal(dependency.state) || sealingPanel(step, dependency) !== undefined;
  const isUnmet = !open && !optional && dependency.state !== "completed";
  return { dependency: dependency.id, optional, open, unmet: isUnmet ? dependency : undefined };
}

/** An edge passes on how its dependency ended, so none leads out of a sealed seat. */
export function checkReachable(step: Step, dependency: TaskRow, from: Seal, field: string): void {
  const seat = stillSealed(step, sealAbove(dependency)).find((one) => !from.includes(one));
  if (seat === undefined) return;
  const message = `names a task within the blind seat ${seat}; depend on the seat itself`;
  refuseField("sealed", field, message, { seat });
}

/** One edge to each dependency. If it is named twice, the stricter edge holds. */
export function distinctEdges(edges: Edge[]): Edge[] {
  const distinct = new Map<string, Edge>();
  for (const edge of edges) {
    if (distinct.get(edge.dependency)?.optional !== false) distinct.set(edge.dependency, edge);
  }
  return [...distinct.values()];
}

export function storeEdges(step: Step, dependant: string, edges: Edge[], firstPosition = 0): void {
  if (edges.length === 0) return;
  step.sql.run(
    `INSERT INTO edges (dependant, position, dependency, optional, open)
     SELECT ?, key + ?, value ->> 0, value ->> 1, value ->> 2 FROM json_each(?)`,
    dependant,
    firstPosition,
    JSON.stringify(edges.map(({ dependency, optional, open }) => [dependency, optional, open])),
  );
}

/** For edges that are there already. As within one list, the stricter holds. */
export function tightenEdges(step: Step, dependant: string, edges: Edge[]): void {
  const required = edges.filter((edge) => !edge.optional).map((edge) => edge.dependency);
  if (required.length === 0) return;
  step.sql.run(
    `UPDATE edges SET optional = 0
     WHERE dependant = ? AND optional AND +dependency IN (SELECT value FROM json_each(?))`,
    dependant,
    JSON.stringify(required),
  );
}

export function edgesOf(step: Step, dependant: string): { dependency: string; optional: number }[] {
  return step.sql.all(
    "SELECT dependency, optional FROM edges WHERE dependant = +? ORDER BY position",
    dependant,
  );
}

export function countEdgesIn(step: Step, run: string, count: number): void {
  if (count === 0) return;
  const total = namedRun(step, run).edge_count + count;
  changeRun(step, run, { edge_count: total });
  if (total <= limits.edgesPerRun) return;
  const detail = `The run would have over ${limits.edgesPerRun} dependencies. Start another.`;
  refuse("limit_reached", detail, overLimit("edgesPerRun"));
}

export function taskByKey(step: Step, run: string, key: string): TaskRow | undefined {
  const query = "SELECT id FROM tasks WHERE run = ? AND folded_key = ? AND parent IS NOT NULL";
  const row = step.sql.first<{ id: string }>(query, run, foldName(key));
  return row && taskRow(step, row.id);
}

export function taskByIdOrKey(step: Step, run: string, text: string): TaskRow | undefined {
  return findTask(step, text) ?? taskByKey(step, run, text);
}

const PANEL = "panel:";

/**
 * A task waits for its dependencies and its children, so a cycle can pass through a parent. It can
 * pass through a panel too, since what depends on one sealed seat waits for them all.
 */
export function checkAcyclic(step: Step, from: string[], field: string): void {
  const waitingFor = (node: string) => {
    const rows = node.startsWith(PANEL)
      ? step.sql.all<{ id: string }>(
          "SELECT dependant AS id FROM seats JOIN edges ON dependency = task AND open = 1 WHERE panel = ?",
          node.slice(PANEL.length),
        )
      : step.sql.all<{ id: string | null }>(
          `SELECT dependant AS id FROM edges WHERE dependency = ?1 AND open = 1
           UNION ALL SELECT parent FROM tasks WHERE id = ?1 AND ended_at IS NULL
           UNION ALL SELECT ?2 || panel FROM seats JOIN panels ON id = panel WHERE task = ?1 AND sealed`,
          node,
          PANEL,
        );
    return rows.flatMap((row) => row.id ?? []);
  };
  const keyOf = (node: string) => {
    if (node.startsWith(PANEL)) return "(the unsealing of blind siblings)";
    const task = taskRow(step, node);
    return stillSealed(step, sealAbove(task)).length > 0 ? task.id : task.key;
  };
  const cycle = findCycle(from, waitingFor);
  if (cycle) refuseCycle(field, cycle.toReversed().map(keyOf));
}
