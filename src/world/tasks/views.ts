import { quote } from "../../kernel/suggestions.ts";
import { toDuration, toTime } from "../../protocol/durations.ts";
import type { Result } from "../../protocol/records/results.ts";
import { type Attempt, isFinal, type Run, type Task } from "../../protocol/records/tasks.ts";
import { artifactRef } from "../../protocol/references.ts";
import { accountsView } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import { memberById, nameOf } from "../members/directory.ts";
import { mayCall, roleFor } from "../members/roles.ts";
import { countsOf } from "./counts.ts";
import { edgesOf } from "./edges.ts";
import { deadlineOver } from "./lineage.ts";
import { requestsOf, requestView } from "./requests.ts";
import { type AttemptRow, policyOf, type RunRow, type TaskRow } from "./rows.ts";
import { submissionOf, workIn } from "./submissions.ts";

export interface WholeTask extends TaskRow {
  title: string;
  contract: string;
  description: string | null;
  input: string | null;
  advice: string | null;
  gaps: string | null;
  result: string | null;
}

export function wholeTask(world: World, id: string): WholeTask {
  return world.sql.one<WholeTask>("SELECT * FROM tasks WHERE id = ?", id);
}

export function resultOf(world: World, id: string): Result | null {
  const row = world.sql.one<{ result: string | null }>("SELECT result FROM tasks WHERE id = ?", id);
  return JSON.parse(row.result ?? "null");
}

export function lastHolderOf(world: World, id: string): string {
  const query = "SELECT member FROM attempts WHERE task = ? ORDER BY number DESC LIMIT 1";
  return nameOf(world, world.sql.one<AttemptRow>(query, id).member);
}

export function blockedView(world: World, task: TaskRow): Task["blocked"] {
  if (task.state !== "blocked" || task.block_reason === null) return null;
  const maker = memberById(world, task.created_by);
  const makers =
    maker?.state === "active" && mayCall(roleFor(world.info.charter, maker), "tasks.unblock")
      ? `${quote(maker.name)}, `
      : "";
  const who = `${makers}a person, a coordinator or a tenant key, by unblocking it`;
  return {
    reason: task.block_reason,
    detail: task.block_detail ?? "",
    who,
    until: toTime(deadlineOver(world, task)),
  };
}

function subjectView(world: World, { errand, parent, submission }: TaskRow): Task["subject"] {
  if (errand !== "gate" || parent === null || submission === null) return null;
  const { id, key, title, description, input, contract } = wholeTask(world, parent);
  const { claim } = submissionOf(world, parent, submission);
  const task = {
    id,
    key,
    title,
    description,
    input: JSON.parse(input ?? "null"),
    contract: JSON.parse(contract),
  };
  return { ...task, round: submission, artifacts: claim.judged.map(artifactRef), ...workIn(claim) };
}

/** What earlier attempts, and those who steer the task, left for the next attempt. */
function inheritanceView(world: World, task: WholeTask) {
  const query = "SELECT package FROM handoffs WHERE task = ? ORDER BY hop DESC LIMIT 1";
  const handoff =
    task.attempts > 0 ? world.sql.first<{ package: string }>(query, task.id) : undefined;
  const requests = task.attempts > 0 ? requestsOf(world, task.id) : [];
  return {
    requests: requests.map((request) => requestView(world, request)),
    handoff: JSON.parse(handoff?.package ?? "null") as Task["handoff"],
    advice: task.advice,
  };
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

function lifeView(world: World, task: WholeTask) {
  const gaps: Task["gaps"] = JSON.parse(task.gaps ?? "[]");
  return {
    paused: task.paused === 1 && !isFinal(task.state),
    blocked: blockedView(world, task),
    budget: task.budgeted ? accountsView(world, task.id) : {},
    gaps,
    retryOf: task.retry_of,
    stopping: !isFinal(task.state) && task.stop_at !== null,
    ...endingView(task),
    createdAt: toTime(task.created_at),
    endedAt: toTime(task.ended_at),
  };
}

export function taskView(world: World, id: string): Task {
  const task = wholeTask(world, id);
  const { key, kind, run, parent, state, title, description, role, skill, priority } = task;
  const { onFailure = "retry", concurrencyKey = null } = policyOf(task);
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
    dependsOn: edgesOf(world, id).map((edge) => edge.dependency),
    waitsFor: state === "waiting" ? waitsFor : null,
    attempts: task.attempts,
    attempt: latest.find((attempt) => attempt.outcome === null) ?? null,
    lastAttempt: latest.find((attempt) => attempt.outcome !== null) ?? null,
    optional: task.optional === 1,
    onFailure,
    concurrencyKey,
    children: task.children,
    runsAs: task.runs_as && nameOf(world, task.runs_as),
    subject: subjectView(world, task),
    ...inheritanceView(world, task),
    replacedBy: task.replaced_by,
    createdBy: task.created_by,
    ...lifeView(world, task),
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

/** A run is `running` while its root waits, whatever that waits for. */
export function runView(world: World, run: RunRow): Run {
  const root = wholeTask(world, run.id);
  const hasEnded = isFinal(root.state);
  const source = hasEnded && run.result_from !== null ? wholeTask(world, run.result_from) : root;
  return {
    id: run.id,
    key: run.key,
    series: run.series,
    title: root.title,
    state: ["waiting", "ready"].includes(root.state) ? "running" : root.state,
    counts: countsOf(run),
    usage: JSON.parse(run.usage),
    metadata: JSON.parse(run.metadata ?? "{}"),
    deadline: toTime(root.deadline ?? root.created_at),
    ...lifeView(world, { ...root, result: source.result }),
  };
}
