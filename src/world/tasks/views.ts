import { quote } from "../../kernel/suggestions.ts";
import { toDuration, toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Result } from "../../protocol/records/results.ts";
import { type Attempt, isFinal, type Run, type Task } from "../../protocol/records/tasks.ts";
import { artifactRef, taskRef } from "../../protocol/references.ts";
import { accountsView } from "../budgets/accounts.ts";
import type { Caller, World } from "../context.ts";
import { memberById, nameOf } from "../members/directory.ts";
import { mayCall, roleFor } from "../members/roles.ts";
import { staleView } from "../reads/stale.ts";
import { isSealed } from "../seals.ts";
import { type AttemptRow, attemptRow } from "./attempt-rows.ts";
import { countsOf } from "./counts.ts";
import { edgesOf } from "./edges.ts";
import { firingView } from "./firings.ts";
import { deadlineOver } from "./lineage.ts";
import { requestsOf, requestView } from "./requests.ts";
import { policyOf, type TaskRow, type Texts, taskRow, textsOf } from "./rows.ts";
import { mayHaveEdges, type RunRow } from "./run-rows.ts";
import { submissionOf, workIn } from "./submissions.ts";
import { veiled, veiledAttempt } from "./veils.ts";

export type WholeTask = TaskRow & Texts;

export function wholeTask(world: World, id: string): WholeTask {
  return { ...taskRow(world, id), ...textsOf(world, id) };
}

/** A task as far as one caller may know it. */
export type ShownTask = WholeTask & { isVeiled: boolean };

export function shownTask(world: World, caller: Caller, id: string): ShownTask {
  return veiled(world, caller, wholeTask(world, id));
}

/** For a task that has had an attempt. */
export function lastAttemptOf(world: World, id: string): AttemptRow {
  return world.sql.one("SELECT * FROM attempts WHERE task = ? ORDER BY number DESC LIMIT 1", id);
}

export function lastHolderOf(world: World, id: string): string {
  return nameOf(world, lastAttemptOf(world, id).member);
}

export function blockedView(world: World, task: TaskRow): Task["blocked"] {
  if (task.state !== "blocked" || task.block_reason === null) return null;
  const maker = memberById(world, task.created_by);
  const makers =
    maker?.state === "active" && mayCall(roleFor(world.info.charter, maker), "tasks.unblock")
      ? `${quote(maker.name)}, `
      : "";
  const isSealedEffect = task.block_reason === "effect_unconfirmed" && isSealed(world, task);
  const others = isSealedEffect ? "" : `${makers}a person, a coordinator or `;
  const who = `${others}a tenant key, by unblocking it`;
  return {
    reason: task.block_reason,
    detail: task.block_detail ?? "",
    who,
    until: toTime(deadlineOver(world, task)),
  };
}

function subjectView(
  world: World,
  { errand, parent, submission, isVeiled }: ShownTask,
): Task["subject"] {
  if (isVeiled || errand !== "gate" || parent === null || submission === null) return null;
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

/** The newest package that an earlier attempt left for the next. */
function handoffOf(world: World, task: ShownTask): Task["handoff"] {
  if (task.attempts === 0 || task.isVeiled || world.sql.isEmpty("handoffs")) return null;
  const query = "SELECT package FROM handoffs WHERE task = ? ORDER BY hop DESC LIMIT 1";
  return JSON.parse(world.sql.first<{ package: string }>(query, task.id)?.package ?? "null");
}

/** The live attempt, if there is one, and the last that ended. */
function attemptsView(world: World, task: ShownTask) {
  const view = (row: AttemptRow) => attemptView(world, task.isVeiled ? veiledAttempt(row) : row);
  const held = task.attempt === null ? undefined : attemptRow(world, task.attempt);
  const live = held?.outcome === null ? held : undefined;
  const number = task.attempts - (live ? 1 : 0);
  const query = "SELECT id FROM attempts WHERE task = ? AND number = ?";
  const last =
    number > 0 && attemptRow(world, world.sql.one<{ id: string }>(query, task.id, number).id);
  return { attempt: live ? view(live) : null, lastAttempt: last ? view(last) : null };
}

/** How a task ended. Until it has, a decided end shows only as `stopping`. */
export function endingView(task: ShownTask) {
  const hasEnded = isFinal(task.state);
  const result: Result | null = JSON.parse(task.result ?? "null");
  return {
    stopReason: hasEnded ? task.stop_reason : null,
    stopDetail: hasEnded ? task.stop_detail : null,
    result,
    sealed: task.isVeiled,
  };
}

function lifeView(world: World, caller: Caller, task: ShownTask) {
  const { stale, staleBecause } = staleView(world, caller, taskRef(task.id));
  const gaps: Task["gaps"] = JSON.parse(task.gaps ?? "[]");
  return {
    firing: firingView(world, task.run),
    paused: task.paused === 1 && !isFinal(task.state),
    blocked: blockedView(world, task),
    budget: task.budgeted ? accountsView(world, task.id) : {},
    gaps,
    retryOf: task.retry_of,
    stopping: !isFinal(task.state) && task.stop_at !== null,
    ...endingView(task),
    stale,
    staleBecause: task.isVeiled ? [] : staleBecause,
    createdAt: toTime(task.created_at),
    endedAt: toTime(task.ended_at),
  };
}

/** Field by field, since every claim and submission pays for it, and spreading into it is slow. */
export function taskView(world: World, caller: Caller, id: string): Task {
  const task = shownTask(world, caller, id);
  const policy = policyOf(task);
  const edges = mayHaveEdges(world, task) ? edgesOf(world, id) : [];
  const attempts = attemptsView(world, task);
  const requests = task.attempts > 0 && !task.isVeiled ? requestsOf(world, id) : [];
  const life = lifeView(world, caller, task);
  const waitsFor = {
    dependencies: task.open_dependencies,
    children: task.open_children,
    until: toTime(task.not_before),
  };
  return {
    id,
    key: task.key,
    kind: task.kind,
    run: task.run,
    parent: task.parent,
    state: task.state,
    title: task.title,
    description: task.description,
    input: JSON.parse(task.input ?? "null"),
    role: task.role,
    skill: task.skill,
    assignee: task.assignee && nameOf(world, task.assignee),
    needs: task.needs,
    priority: task.priority,
    lease: toDuration(task.lease_ms),
    maxAttempts: task.max_attempts,
    deadline: toTime(task.deadline),
    contract: JSON.parse(task.contract),
    dependsOn: edges.slice(0, limits.listItems).map((edge) => edge.dependency),
    dependencies: edges.length,
    quorum: policy.quorum ?? null,
    blind: policy.blind ?? false,
    nature: policy.nature ?? null,
    strict: policy.strict ?? false,
    waitsFor: task.state === "waiting" ? waitsFor : null,
    attempts: task.attempts,
    attempt: attempts.attempt,
    lastAttempt: attempts.lastAttempt,
    optional: task.optional === 1,
    onFailure: policy.onFailure ?? "retry",
    concurrencyKey: policy.concurrencyKey ?? null,
    paths: policy.paths ?? [],
    repository: policy.repository ?? null,
    children: task.children,
    runsAs: task.runs_as && nameOf(world, task.runs_as),
    subject: subjectView(world, task),
    requests: requests.map((request) => requestView(world, request)),
    handoff: handoffOf(world, task),
    advice: task.advice,
    replacedBy: task.replaced_by,
    createdBy: task.created_by,
    ...life,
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
export function runView(world: World, caller: Caller, run: RunRow): Run {
  const root = shownTask(world, caller, run.id);
  const disputes = "SELECT count(*) AS count FROM disputes WHERE run = ? AND state != 'settled'";
  const hasEnded = isFinal(root.state);
  const source = hasEnded && run.result_from !== null ? wholeTask(world, run.result_from) : root;
  return {
    id: run.id,
    key: run.key,
    series: run.series,
    title: root.title,
    state: ["waiting", "ready"].includes(root.state) ? "running" : root.state,
    counts: countsOf(run, root),
    usage: JSON.parse(run.usage),
    metadata: JSON.parse(run.metadata ?? "{}"),
    openDisputes: world.sql.one<{ count: number }>(disputes, run.id).count,
    deadline: toTime(root.deadline ?? root.created_at),
    ...lifeView(world, caller, { ...root, result: source.result }),
  };
}
