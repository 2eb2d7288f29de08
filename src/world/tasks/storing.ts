import { refuseField, refuseFields } from "../../kernel/refusal.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toDuration, toMoment, toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { ProposedTask } from "../../protocol/records/plans.ts";
import type { TaskKind } from "../../protocol/records/tasks.ts";
import { reservePaths } from "../artifacts/task-paths.ts";
import type { Caller, World } from "../context.ts";
import { emit, lastSeq } from "../log/append.ts";
import { addressOf } from "./addressing.ts";
import { recount } from "./counts.ts";
import { schemaFaults } from "./output-schema.ts";
import { queueOf, wakeQueue } from "./queues.ts";

export interface Edge {
  dependency: string;
  optional: boolean;
  /** False if the dependency had ended before the edge was made. */
  open: boolean;
}

/** Where a new task goes in its run. */
export interface Place {
  id: string;
  run: string;
  parent: string | null;
  depth: number;
  edges: Edge[];
  children?: number;
}

type Draft = Omit<ProposedTask, "kind"> & { kind: TaskKind };

/** Checks a task against the world and stores it. `at` is its place in the request, for refusals. */
export function storeTask(
  world: World,
  caller: Caller,
  task: Draft,
  place: Place,
  at: string,
): void {
  const { id, run, parent, edges, children = 0 } = place;
  const { kind, contract = {} } = task;
  const address =
    kind === "group"
      ? { role: null, skill: null, assignee: null }
      : addressOf(world, caller, { ...task, kind }, at);
  const faults = contract.output ? schemaFaults(contract.output, `${at}contract.output`) : [];
  if (faults.length > 0) refuseFields("unacceptable", faults);
  const deadline = task.deadline === undefined ? null : deadlineOf(world, task.deadline, at);

  const key = task.key ?? id;
  const queue = queueOf({ kind, ...address });
  const openEdges = edges.filter((edge) => edge.open).length;
  const isBarred = edges.some((edge) => !edge.open && !edge.optional && !isCompleted(world, edge));
  const state = openEdges + children > 0 || isBarred ? "waiting" : "ready";
  world.sql.run(
    `INSERT INTO tasks (id, run, parent, depth, key, folded_key, kind, state, queue, role, skill,
       assignee, priority, lease_ms, max_attempts, backoff_ms, deadline, open_dependencies,
       open_children, created_by, created_at, title, contract, description, input)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    ...[id, run, parent, place.depth, key, foldName(key), kind, state],
    ...[queue, address.role, address.skill, address.assignee, task.priority],
    ...[toMs(task.lease), task.maxAttempts, toMs(task.backoff), deadline, openEdges, children],
    ...[caller.id, world.now, task.title, JSON.stringify(contract), task.description ?? null],
    task.input === undefined ? null : JSON.stringify(task.input),
  );
  storeEdges(world, id, edges);
  reservePaths(world, id, contract.artifacts ?? []);
  if (deadline !== null) setTimer(world, "deadline", id, deadline);
  if (kind === "group") return;
  recount(world, run, null, state);
  emit(world, "task.created", id, { run, data: { key, kind, parent, state } });
  if (state === "ready") wakeQueue(world, queue);
}

function isCompleted(world: World, { dependency }: Edge): boolean {
  const query = "SELECT 1 FROM tasks WHERE id = ? AND state = 'completed'";
  return world.sql.first(query, dependency) !== undefined;
}

function storeEdges(world: World, dependant: string, edges: Edge[]): void {
  if (edges.length === 0) return;
  world.sql.run(
    `INSERT INTO edges (dependant, position, dependency, optional, open)
     SELECT ?, key, value ->> 'dependency', value ->> 'optional', value ->> 'open' FROM json_each(?)`,
    dependant,
    JSON.stringify(edges),
  );
}

/** One edge to each dependency. If it is named twice, the stricter edge holds. */
export function distinctEdges(edges: Edge[]): Edge[] {
  const distinct = new Map<string, Edge>();
  for (const edge of edges) {
    if (distinct.get(edge.dependency)?.optional !== false) distinct.set(edge.dependency, edge);
  }
  return [...distinct.values()];
}

function deadlineOf(world: World, text: string, at: string): number {
  const deadline = toMoment(text, world.now);
  if (deadline > world.now && deadline <= world.now + limits.deadlineMaxMs) return deadline;
  const message = `must be in the future, and within ${toDuration(limits.deadlineMaxMs)}`;
  refuseField("unacceptable", `${at}deadline`, message);
}

interface NewRun {
  id: string;
  key?: string | undefined;
  fingerprint?: string | undefined;
  resultFrom: string | undefined;
  tasks: number;
  edges: number;
  metadata: object | undefined;
}

export function storeRun(world: World, run: NewRun): void {
  world.sql.run(
    `INSERT INTO runs
       (id, key, folded_key, fingerprint, result_from, task_count, edge_count, events_after, metadata)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    run.id,
    run.key ?? null,
    run.key === undefined ? null : foldName(run.key),
    run.fingerprint ?? null,
    run.resultFrom ?? null,
    run.tasks,
    run.edges,
    lastSeq(world),
    run.metadata ? JSON.stringify(run.metadata) : null,
  );
  emit(world, "run.started", run.id, { run: run.id, data: { tasks: run.tasks } });
}
