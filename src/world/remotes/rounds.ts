import type { DueCall } from "../../kernel/remotes/stages.ts";
import { toMs } from "../../protocol/durations.ts";
import { letGo } from "../attempts/leases.ts";
import { renew } from "../attempts/reports.ts";
import type { MemberCaller, Rule, World } from "../context.ts";
import { forgetSleep, sleep } from "../sleep/sleeping.ts";
import { sleepOf } from "../sleep/wakes.ts";
import { within } from "../tasks/attempts.ts";
import { type AttemptRow, attemptRow, contractOf, taskRow } from "../tasks/rows.ts";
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
     WHERE executor = ? AND ended_at IS NULL AND expires_at > ?`,
    ...[member, world.now],
  );

export const openRound: Rule<"remote.open"> = (world, { id }) => {
  const remote = findRemote(world, id);
  const caller = freeMember(world, id);
  if (!remote || !caller) return null;
  const settings = settingsOf(remote);
  for (const call of heldBy(world, id)) keepUp(world, caller, call, settings.timeout);
  world.react();

  let room = settings.concurrency - heldBy(world, id).length;
  while (room > 0 && claimFor(world, caller)) room--;
  if (room <= 0) forgetSleep(world, id);
  else if (sleepOf(world, id)?.wake !== null)
    sleep(world, caller, { mail: false, tasks: ["work"] });

  const held = heldBy(world, id).map((call) => ({
    call,
    attempt: attemptRow(world, call.attempt),
  }));
  const beatMs = Math.floor(
    Math.min(...held.map(({ attempt }) => attempt.lease_ms), toMs(LEASE)) / 3,
  );
  const times = held.flatMap(({ call, attempt }) => [
    call.due_at,
    attempt.started_at + toMs(settings.timeout),
  ]);
  return {
    ...{ line: lineOf(remote), settings, origin: remote.origin, beatMs },
    held: held.map(({ attempt }) => attempt.id),
    due: held
      .filter(({ call }) => call.due_at <= world.now)
      .map(({ call, attempt }) =>
        handOut(world, within(world, caller, attempt), remote, call, attempt),
      ),
    next: held.length > 0 ? Math.min(...times, world.now + beatMs) : null,
  };
};

function keepUp(world: World, caller: MemberCaller, call: Held, timeout: string): void {
  const attempt = attemptRow(world, call.attempt);
  if (renew(world, { id: attempt.id }).stop) {
    closeCall(world, call);
    letGo(world, taskRow(world, call.task), "released", "The remote task was cancelled.");
  } else if (attempt.started_at + toMs(timeout) <= world.now) {
    const reason = `It had not finished within its timeout of ${timeout}, and was cancelled.`;
    failCall(world, within(world, caller, attempt), call, attempt.id, "spoiled", reason);
  }
}

/** The next reading is set now, so that a push during this one is not lost. */
function handOut(
  world: World,
  caller: MemberCaller,
  remote: RemoteRow,
  call: CallRow,
  attempt: AttemptRow,
): DueCall {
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
    ...{ wasSent: call.is_sent === 1, question: call.question, answer: answerOf(world, call) },
    paths: contractOf(world, call.task).artifacts ?? [],
    parcel:
      call.remote_task === null ? parcelOf(world, caller, call.task, settingsOf(remote)) : null,
  };
}
