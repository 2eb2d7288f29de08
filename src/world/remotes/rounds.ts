import type { DueCall } from "../../kernel/remotes/stages.ts";
import { toMs } from "../../protocol/durations.ts";
import { letGo } from "../attempts/leases.ts";
import { renew } from "../attempts/reports.ts";
import type { MemberCaller, Rule, World } from "../context.ts";
import { forgetSleep, sleep } from "../sleep/sleeping.ts";
import { sleepOf } from "../sleep/wakes.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { within } from "../tasks/attempts.ts";
import { contractOf, taskRow } from "../tasks/rows.ts";
import { traceOver } from "../tasks/traces.ts";
import { claimFor, freeMember, LEASE } from "./claiming.ts";
import { failCall } from "./hearing.ts";
import { answerOf, parcelOf } from "./parcels.ts";
import {
  type CallRow,
  closeCall,
  findRemote,
  lineOf,
  type RemoteRow,
  settingsOf,
  wireId,
} from "./rows.ts";

/** A task is read again after a quarter of its age, within these. */
const POLL_MS = { least: 500, most: toMs("30s"), pushed: toMs("2m") };

type Held = CallRow & { attempt: string };

const heldBy = (world: World, member: string) =>
  world.sql.all<Held>(
    `SELECT remote_calls.*, attempts.id AS attempt FROM attempts
     CROSS JOIN remote_calls ON remote_calls.task = attempts.task AND remote_calls.member = executor
     WHERE executor = ? AND ended_at IS NULL AND expires_at > ? ORDER BY due_at, remote_calls.id`,
    ...[member, world.now],
  );

export const openRound: Rule<"remote.open"> = (world, { id }, { busy, most }) => {
  const remote = findRemote(world, id);
  const caller = freeMember(world, id);
  if (!remote || !caller) return null;
  const settings = settingsOf(remote);
  for (const call of heldBy(world, id)) keepUp(world, caller, call, settings.timeout);
  world.react();
  claimUpTo(world, caller, settings.concurrency);

  const held = heldBy(world, id);
  const attempts = held.map((call) => attemptRow(world, call.attempt));
  const shortestLeaseMs = Math.min(toMs(LEASE), ...attempts.map((one) => one.lease_ms));
  const beatMs = Math.floor(shortestLeaseMs / 3);
  const readings = held.map((call) => call.due_at);
  const timeouts = attempts.map((one) => one.started_at + toMs(settings.timeout));
  const due = held.filter((call) => call.due_at <= world.now && !busy.includes(call.id));
  return {
    ...{ line: lineOf(remote), settings, origin: remote.origin, beatMs },
    due: due.slice(0, most).map((call) => handOut(world, caller, remote, call)),
    next: held.length > 0 ? Math.min(...readings, ...timeouts, world.now + beatMs) : null,
  };
};

/** With room left over, it sleeps until there is work. */
function claimUpTo(world: World, caller: MemberCaller, concurrency: number): void {
  const room = () => concurrency - heldBy(world, caller.id).length;
  for (let left = room(); left > 0 && claimFor(world, caller); ) left--;
  for (const call of heldBy(world, caller.id))
    if (!call.is_sent) checkMeetable(world, caller, call);
  world.react();
  if (room() <= 0) forgetSleep(world, caller.id);
  else if (sleepOf(world, caller.id)?.wake !== null)
    sleep(world, caller, { mail: false, tasks: ["work"] });
}

function keepUp(world: World, caller: MemberCaller, call: Held, timeout: string): void {
  const attempt = attemptRow(world, call.attempt);
  // The failure of an earlier one may have stopped it.
  if (attempt.outcome !== null) return;
  if (renew(world, { id: attempt.id }).stop) {
    closeCall(world, call);
    letGo(world, taskRow(world, call.task), "released", "The remote task was cancelled.");
  } else if (attempt.started_at + toMs(timeout) <= world.now) {
    const reason = `It had not finished within its timeout of ${timeout}, and was cancelled.`;
    failCall(world, within(world, caller, attempt), call, attempt.id, "spoiled", reason);
  }
}

/** Nothing leaves of a task whose contract no answer could meet. */
function checkMeetable(world: World, caller: MemberCaller, call: Held): void {
  const { evidence, commit } = contractOf(world, call.task);
  const attempt = attemptRow(world, call.attempt);
  if (!(evidence || commit) || attempt.outcome !== null) return;
  const reason = `It was not sent, as no remote agent can give the ${evidence ? "evidence" : "commit"} that the contract asks for.`;
  failCall(world, within(world, caller, attempt), call, attempt.id, "spoiled", reason);
}

/** The next reading is set now, so that a push during this one is not lost. */
function handOut(world: World, member: MemberCaller, remote: RemoteRow, call: Held): DueCall {
  const attempt = attemptRow(world, call.attempt);
  const caller = within(world, member, attempt);
  const most = lineOf(remote).card.pushes ? POLL_MS.pushed : POLL_MS.most;
  const pauseMs = Math.min(
    Math.max(Math.floor((world.now - attempt.started_at) / 4), POLL_MS.least),
    most,
  );
  const query = "UPDATE remote_calls SET due_at = ?, is_sent = 1 WHERE task = ?";
  world.sql.run(query, world.now + pauseMs, call.task);
  return {
    ...{ id: call.id, wireId: wireId(world, call.id), task: call.task, attempt: attempt.id },
    remoteTask: call.remote_task,
    trace: traceOver(world, call.task),
    ...{ wasSent: call.is_sent === 1, question: call.question, answer: answerOf(world, call) },
    paths: contractOf(world, call.task).artifacts ?? [],
    parcel:
      call.remote_task === null ? parcelOf(world, caller, call.task, settingsOf(remote)) : null,
  };
}
