import { type Heard, IN_A_CIRCLE, type Trouble } from "../../kernel/remotes/stages.ts";
import { quote } from "../../kernel/suggestions.ts";
import { isTerminal } from "../../protocol/a2a/wire.ts";
import { toMs } from "../../protocol/durations.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { cut } from "../../protocol/text.ts";
import { takeReport } from "../attempts/reports.ts";
import type { Caller, Rule, World } from "../context.ts";
import { askOrRelay, failOrDecline } from "../exchanges/working.ts";
import { nameOf } from "../members/directory.ts";
import { redactedValue } from "../sharing/redacting.ts";
import { emitOn } from "../tasks/announcing.ts";
import { requestsOf } from "../tasks/requests.ts";
import { taskRow } from "../tasks/rows.ts";
import {
  attemptOf,
  type CallRow,
  cancelRemotely,
  closeCall,
  findCall,
  remoteRow,
  settingsOf,
} from "./rows.ts";

// What the service has heard from a remote agent, or has failed to.

/** Says whether an attempt still waits for the remote task. */
export function noteCall(world: World, heard: Heard): boolean {
  const { remoteTask, state, startedOn } = heard;
  const call = findCall(world, heard.call);
  if (!call) {
    // It was closed while its message was on the way.
    if (startedOn && !isTerminal(state)) cancelRemotely(world, startedOn, heard.call, remoteTask);
    return false;
  }
  world.sql.run(
    "UPDATE remote_calls SET remote_task = ?, state = ?, request = iif(?, NULL, request) WHERE id = ?",
    ...[remoteTask, state, Number(heard.hasAnswered), call.id],
  );
  // One that had completed is read again only as its files could not be copied, and may not be yet.
  if (call.state !== "TASK_STATE_COMPLETED")
    world.sql.run(
      "UPDATE remote_calls SET troubled_at = NULL, problem = NULL WHERE id = ?",
      call.id,
    );
  const task = taskRow(world, call.task);
  if (call.remote_task === null) emitOn(world, task, "task.sent", { to: call.member });
  const attempt = attemptOf(world, call, task);
  const progress = String(redactedValue(world, heard.progress));
  if (attempt) takeReport(world, { id: attempt.id, progress });
  return attempt !== undefined;
}

export const relayQuestion: Rule<"remote.ask"> = (world, caller, { id, call, question, print }) => {
  const { task } = findCall(world, call) ?? {};
  if (task === undefined) return null;
  askOrRelay(world, caller, { id, question, expires: defaults.requestExpiry, again: true });
  const request = requestsOf(world, task).at(-1)?.id ?? null;
  const query = "UPDATE remote_calls SET question = ?, request = ? WHERE id = ?";
  world.sql.run(query, print, request, call);
  return null;
};

export const hearTrouble: Rule<"remote.fail"> = (world, caller, input) => {
  const { id, trouble, reason, waitMs } = input;
  const call = findCall(world, input.call);
  if (!call) return null;
  const { patience } = settingsOf(remoteRow(world, call.member));
  const since = call.troubled_at ?? world.now;
  const endsAt = since + toMs(patience);
  const dueAt = Math.min(Math.max(call.due_at, world.now + waitMs), endsAt);
  const query = "UPDATE remote_calls SET troubled_at = ?, problem = ?, due_at = ? WHERE id = ?";
  world.sql.run(query, since, reason, dueAt, call.id);
  // A credential may be put again while the remote task goes on.
  const isBorne = trouble === "passing" || (trouble === "denied" && call.remote_task !== null);
  if (!isBorne) failCall(world, caller, call, id, trouble, reason);
  else if (world.now < endsAt) takeReport(world, { id, progress: `Out of reach. ${reason}` });
  else failCall(world, caller, call, id, trouble, `It was out of reach for ${patience}. ${reason}`);
  return null;
};

export function failCall(
  world: World,
  caller: Caller,
  call: CallRow,
  attempt: string,
  trouble: Trouble,
  why: string,
): void {
  if (trouble === "spoiled" || trouble === "circle") closeCall(world, call);
  const reject = trouble === "circle";
  const name = quote(nameOf(world, call.member));
  const reason = reject
    ? IN_A_CIRCLE
    : cut(`The remote agent ${name} failed. ${why}`, limits.noteChars);
  failOrDecline(world, caller, { id: attempt, reason, retry: true, reject, holds: "task" });
}
