import { toDuration, toTime } from "../../protocol/durations.ts";
import type { Result } from "../../protocol/records/results.ts";
import { type Attempt, isFinal, type Run, type Task } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { nameOf } from "../members/directory.ts";
import { countsOf } from "./counts.ts";
import type { AttemptRow, RunRow, TaskRow } from "./rows.ts";

export interface WholeTask extends TaskRow {
  title: string;
  contract: string;
  description: string | null;
  input: string | null;
  result: string | null;
}

export function wholeTask(world: World, id: string): WholeTask {
  return world.sql.one<WholeTask>("SELECT * FROM tasks WHERE id = ?", id);
}

/** How a task ended. Until it has, a decided end shows only as `stopping`. */
export function endingView(task: WholeTask) {
  const hasEnded = isFinal(task.state);
  const result: Result | null = JSON.parse(task.result ?? "null");
  return {
    stopReason: hasEnded ? task.stop_reason : null,
    stopDetail: hasEnded ? task.stop_detail : null,
    result,
  };
}

function lifeView(task: WholeTask) {
  return {
    stopping: !isFinal(task.state) && task.stop_at !== null,
    ...endingView(task),
    createdAt: toTime(task.created_at),
    endedAt: toTime(task.ended_at),
  };
}

export function taskView(world: World, id: string): Task {
  const task = wholeTask(world, id);
  const { key, kind, run, parent, state, title, description, role, skill, priority } = task;
  const edges = world.sql.all<{ dependency: string }>(
    "SELECT dependency FROM edges WHERE dependant = ? ORDER BY position",
    id,
  );
  const latest = world.sql
    .all<AttemptRow>("SELECT * FROM attempts WHERE task = ? ORDER BY number DESC LIMIT 2", id)
    .map((row) => attemptView(world, row));
  const waitsFor = {
    dependencies: task.open_dependencies,
    children: task.open_children,
    until: toTime(task.not_before),
  };
  return {
    ...{ id, key, kind, run, parent, state, title, description },
    input: JSON.parse(task.input ?? "null"),
    role,
    skill,
    assignee: task.assignee && nameOf(world, task.assignee),
    priority,
    lease: toDuration(task.lease_ms),
    maxAttempts: task.max_attempts,
    deadline: toTime(task.deadline),
    contract: JSON.parse(task.contract),
    dependsOn: edges.map((edge) => edge.dependency),
    waitsFor: state === "waiting" ? waitsFor : null,
    attempts: task.attempts,
    attempt: latest.find((attempt) => attempt.outcome === null) ?? null,
    lastAttempt: latest.find((attempt) => attempt.outcome !== null) ?? null,
    createdBy: task.created_by,
    ...lifeView(task),
  };
}

export function attemptView(world: World, row: AttemptRow): Attempt {
  const { id, task, number, outcome, reason, progress } = row;
  return {
    id,
    task,
    number,
    agent: row.member,
    agentName: nameOf(world, row.member),
    startedAt: toTime(row.started_at),
    expiresAt: toTime(row.expires_at),
    endedAt: toTime(row.ended_at),
    outcome,
    reason,
    progress,
    usage: JSON.parse(row.usage),
  };
}

/** A run is `running` until it ends, whatever its root is waiting for. */
export function runView(world: World, run: RunRow): Run {
  const root = wholeTask(world, run.id);
  const hasEnded = isFinal(root.state);
  const source = hasEnded && run.result_from !== null ? wholeTask(world, run.result_from) : root;
  return {
    id: run.id,
    key: run.key,
    title: root.title,
    state: hasEnded ? root.state : "running",
    counts: countsOf(run),
    usage: JSON.parse(run.usage),
    metadata: JSON.parse(run.metadata ?? "{}"),
    deadline: toTime(root.deadline ?? root.created_at),
    ...lifeView({ ...root, result: source.result }),
  };
}
