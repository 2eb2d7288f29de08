import type { StoredKey } from "../../kernel/hosting.ts";
import { post } from "../../kernel/outbox.ts";
import type { Line } from "../../kernel/remotes/stages.ts";
import { type A2aState, isTerminal } from "../../protocol/a2a/wire.ts";
import { toMs } from "../../protocol/durations.ts";
import type { RemoteSettings } from "../../protocol/records/remotes.ts";
import type { Trace } from "../../protocol/traces.ts";
import type { World } from "../context.ts";
import { type AttemptRow, attemptRow } from "../tasks/attempt-rows.ts";
import type { TaskRow } from "../tasks/rows.ts";
import { traceOver } from "../tasks/traces.ts";

export interface RemoteRow {
  member: string;
  version: number;
  credential: string | null;
  origin: string;
  card: string;
  settings: string;
}

export interface CallRow {
  task: string;
  id: string;
  member: string;
  is_sent: number;
  remote_task: string | null;
  state: A2aState | null;
  question: string | null;
  request: string | null;
  due_at: number;
  troubled_at: number | null;
  problem: string | null;
}

export const CALL_PREFIX = "rc";
export const isCallId = (id: string) => id.startsWith(`${CALL_PREFIX}_`);

export const findRemote = (world: World, member: string) =>
  world.sql.first<RemoteRow>("SELECT * FROM remotes WHERE member = ?", member);
export const remoteRow = (world: World, member: string) =>
  world.sql.one<RemoteRow>("SELECT * FROM remotes WHERE member = ?", member);
export const settingsOf = (row: RemoteRow): RemoteSettings => JSON.parse(row.settings);
export const keyOf = (row: RemoteRow): StoredKey | null => JSON.parse(row.credential ?? "null");

export const lineOf = (row: RemoteRow): Line => ({
  card: JSON.parse(row.card),
  header: settingsOf(row).header,
  credential: keyOf(row)?.sealed,
});

export const findCall = (world: World, id: string) =>
  world.sql.first<CallRow>("SELECT * FROM remote_calls WHERE id = ?", id);
export const callOn = (world: World, task: string) =>
  world.sql.first<CallRow>("SELECT * FROM remote_calls WHERE task = ?", task);
export const callsOf = (world: World, member: string, most = -1) =>
  world.sql.all<CallRow>("SELECT * FROM remote_calls WHERE member = ? LIMIT ?", member, most);

/** The task's live attempt, if that is the call's own. */
export function attemptOf(world: World, call: CallRow, task: TaskRow): AttemptRow | undefined {
  const attempt = task.attempt === null ? undefined : attemptRow(world, task.attempt);
  return attempt?.executor === call.member && attempt.outcome === null ? attempt : undefined;
}

/** When the attempt fails, unless the remote agent has answered by then. */
export function givesUpAt(world: World, call: CallRow, attempt: AttemptRow): number {
  const { timeout, patience } = settingsOf(remoteRow(world, call.member));
  return Math.min(
    attempt.started_at + toMs(timeout),
    (call.troubled_at ?? Infinity) + toMs(patience),
  );
}

/** Forgets a call, and cancels whatever may still be going on at the other end. */
export function closeCall(world: World, call: CallRow): void {
  world.sql.run("DELETE FROM remote_calls WHERE task = ?", call.task);
  if (!call.is_sent || (call.state && isTerminal(call.state))) return;
  const line = lineOf(remoteRow(world, call.member));
  cancelRemotely(world, line, call.id, call.remote_task, traceOver(world, call.task));
}

export function cancelRemotely(
  world: World,
  line: Line,
  call: string,
  remoteTask: string | null,
  trace?: Trace,
) {
  const { tenant } = world.info;
  const context = wireId(world, call);
  post(world, call, { type: "cancel", line, tenant, remoteTask, context, trace }, call);
}

/** Ids are unique only in their world, and one remote agent may serve many. */
export const wireId = (world: World, call: string) => `${world.info.id}-${call}`;
