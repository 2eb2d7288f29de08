import { type A2aState, isTerminal, METADATA } from "../../protocol/a2a/wire.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { StopReason } from "../../protocol/records/tasks.ts";
import { findVersion } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { emit } from "../log/append.ts";
import { isSealed } from "../seals.ts";
import { redactedValue } from "../sharing/redacting.ts";
import { resultOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { wholeTask } from "../tasks/views.ts";
import { chunkOf, finalOutputs, storedSoFar } from "./outputs.ts";
import { feedPushes } from "./pushes.ts";
import { addEntry, type ExchangeRow, findExchange, lastStatus, outputsOf } from "./rows.ts";

// All that a partner is ever told is written here. A stop's own words may name tasks and members,
// so none but a rejection's leaves.

const OVER_BUDGET = "The task ran out of budget.";
const FAILURES: { [Reason in StopReason]?: string } = {
  deadline: "The task was not finished by its deadline.",
  unfundable: OVER_BUDGET,
  budget_spent: OVER_BUDGET,
  budget_exceeded: OVER_BUDGET,
};

interface Telling {
  text?: string | undefined;
  metadata?: Record<string, unknown>;
  question?: string;
}

export function tell(world: World, exchange: ExchangeRow, state: A2aState, more: Telling = {}) {
  const { run, context, partner } = exchange;
  const { text, metadata, question = null } = more;
  const ids = { messageId: world.newId("m"), taskId: run, contextId: context };
  const parts = [{ text: String(redactedValue(world, text ?? "")) }];
  const message = text ? { ...ids, role: "ROLE_AGENT" as const, parts, metadata } : undefined;
  const timestamp = toTime(world.now);
  addEntry(world, exchange, { kind: "status", body: { state, message, timestamp } });
  const query = "UPDATE exchanges SET state = ?, status_at = ?, question = ? WHERE run = ?";
  world.sql.run(query, state, world.now, question, run);
  if (isTerminal(state))
    world.sql.run("UPDATE partners SET open_tasks = open_tasks - 1 WHERE id = ?", partner);
  if (state !== exchange.state) emit(world, "exchange.moved", run, { run, data: { state } });
  feedPushes(world, run);
}

export function openExchange(world: World, run: string): ExchangeRow | undefined {
  const exchange = findExchange(world, run);
  return exchange && !isTerminal(exchange.state) ? exchange : undefined;
}

/** Tells the partner whose run the task is in, if that now stands otherwise than it was last told. */
export function followRun(world: World, task: TaskRow): void {
  const { run } = task;
  const exchange = world.sql.isEmpty("exchanges") ? undefined : openExchange(world, run);
  if (!exchange) return;
  // A stop is never undone, so the partner need not wait for the workers to wind down.
  const root = taskRow(world, run);
  if (root.stop_state !== null) {
    tellEnd(world, exchange, root);
    return;
  }
  const question = world.sql.first<{ id: string; description: string }>(
    `SELECT id, description FROM tasks INDEXED BY tasks_assigned
     WHERE assignee = ? AND ended_at IS NULL AND run = ? AND stop_state IS NULL ORDER BY seq LIMIT 1`,
    ...[exchange.partner, run],
  );
  if (question && question.id !== exchange.question) {
    const asking = { text: question.description, question: question.id };
    tell(world, exchange, "TASK_STATE_INPUT_REQUIRED", asking);
  }
  const isUnderWay = exchange.state !== "TASK_STATE_SUBMITTED" || task.attempts > 0;
  if (!question && isUnderWay && exchange.state !== "TASK_STATE_WORKING")
    tell(world, exchange, "TASK_STATE_WORKING");
}

function tellEnd(world: World, exchange: ExchangeRow, root: TaskRow): void {
  const { stop_state: state, stop_reason: reason, stop_detail: detail } = root;
  if (state === "completed" || state === "partial") tellResult(world, exchange, root);
  else if (state === "cancelled") tell(world, exchange, "TASK_STATE_CANCELED");
  else if (reason === "declined")
    tell(world, exchange, "TASK_STATE_REJECTED", { text: detail ?? "" });
  else {
    const text = (reason && FAILURES[reason]) ?? "The task could not be done.";
    tell(world, exchange, "TASK_STATE_FAILED", { text });
  }
}

function tellResult(world: World, exchange: ExchangeRow, root: TaskRow): void {
  const source = namedRun(world, root.id).result_from;
  const result = source === null ? null : resultOf(world, source);
  const { chunks, lacking, leftOut } = finalOutputs(world, exchange, result);
  for (const chunk of chunks)
    addEntry(world, exchange, { kind: "artifact", body: { ...chunk, lastChunk: true } });
  if (root.stop_state === "completed" && leftOut === 0) {
    tell(world, exchange, "TASK_STATE_COMPLETED");
    return;
  }
  const unfinished: unknown[] = JSON.parse(wholeTask(world, root.id).gaps ?? "[]");
  const gaps = [
    ...(result?.blockedBy ?? []).map((one) => String(redactedValue(world, one))),
    ...lacking.map((name) => `${name} is missing.`),
    ...(unfinished.length > 0 ? [`Steps that did not complete: ${unfinished.length}.`] : []),
    ...(leftOut > 0 ? [`Files past the limit of ${limits.a2aArtifacts}: ${leftOut}.`] : []),
    ...(root.stop_reason === "budget_exceeded" ? [OVER_BUDGET] : []),
  ].slice(0, limits.problemItems);
  tell(world, exchange, "TASK_STATE_COMPLETED", {
    text: ["The task was done in part.", ...gaps.map((gap) => `- ${gap}`)].join("\n"),
    metadata: { [METADATA.partial]: true, [METADATA.gaps]: gaps },
  });
}

const hasRoom = (exchange: ExchangeRow) => exchange.entries < limits.a2aUpdates;

/** A status never hides an open question, and one that repeats the last is not sent. */
export function postStatus(world: World, run: string, text: string): void {
  const exchange = openExchange(world, run);
  if (!exchange || exchange.question !== null || !hasRoom(exchange)) return;
  const [last] = lastStatus(world, run).message?.parts ?? [];
  if (last && "text" in last && last.text === redactedValue(world, text)) return;
  tell(world, exchange, "TASK_STATE_WORKING", { text });
}

/** Sends on a draft of the task that gives the run its result, if the skill streams. */
export function streamDraft(world: World, run: string, path: string, number: number): void {
  const exchange = openExchange(world, run);
  if (!exchange || !outputsOf(exchange).stream || !hasRoom(exchange)) return;
  const draft = findVersion(world, path, number);
  if (!draft || draft.task !== namedRun(world, run).result_from || isSealed(world, draft)) return;
  const sent = storedSoFar(world, run);
  const chunk = chunkOf(world, exchange, draft, sent);
  if (!chunk || sent.size > limits.a2aArtifacts) return;
  addEntry(world, exchange, { kind: "artifact", body: { ...chunk, lastChunk: false } });
  feedPushes(world, run);
}
