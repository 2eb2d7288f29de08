import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Run } from "../../protocol/records/tasks.ts";
import type { Caller } from "../context.ts";

import { findTask, knowsOf, type TaskRow } from "./rows.ts";

export interface RunRow {
  seq: number;
  id: string;
  key: string | null;
  fingerprint: string | null;
  series: string | null;
  folded_series: string | null;
  result_from: string | null;
  task_count: number;
  edge_count: number;
  events_after: number;
  counts: string;
  usage: string;
  firing: string | null;
  partner: string | null;
  hops: number;
  live_in: string | null;
  trace: string | null;
  metadata: string | null;
}

/** A run has no index of its own: it is found by its root. */
const OF_RUN = "seq = (SELECT seq FROM tasks WHERE id = ?)";
const RUN_BY_ID = `SELECT * FROM runs WHERE ${OF_RUN}`;

export function changeRun(step: Step, id: string, changes: Partial<RunRow>): void {
  step.sql.update("runs", id, changes, OF_RUN);
}

export function namedRun(step: Step, id: string): RunRow {
  const run = step.sql.row<RunRow>("runs", RUN_BY_ID, id);
  return run ?? refuseRun(id, findTask(step, id));
}

/** A page of events asks this of many old runs, whose rows are not worth keeping. */
export function metadataOfRun({ sql }: Step, id: string): Run["metadata"] | null {
  const query = `SELECT metadata FROM runs WHERE ${OF_RUN}`;
  return JSON.parse(sql.one<Pick<RunRow, "metadata">>(query, id).metadata ?? "null");
}

/** For an id that a caller gave. */
export function visibleRun(step: Step, caller: Caller, id: string): RunRow {
  return knowsOf(step, caller, id) ? namedRun(step, id) : refuseRun(id);
}

function refuseRun(id: string, task?: TaskRow): never {
  const fix = task ? `That is a task of the run ${task.run}.` : "List the runs for their ids.";
  refuse("not_found", `There is no run ${quote(id)}. ${fix}`);
}

/** Saves a lone task every query about edges. */
export const mayHaveEdges = (step: Step, task: TaskRow) =>
  task.parent !== null || namedRun(step, task.run).edge_count > 0;
