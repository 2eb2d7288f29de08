import { toMs } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import { closeUpload } from "../artifacts/writing.ts";
import { heartbeat, takeReport } from "../attempts/reports.ts";
import type { Rule, World } from "../context.ts";
import { askOf } from "../requests/asking.ts";
import { failOrPass } from "../rooms/answering.ts";
import { ANYONE, resolveAddress } from "../tasks/addressing.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { endAttempt } from "../tasks/attempts.ts";
import { isAddressed } from "../tasks/drafts.ts";
import { taskRow } from "../tasks/rows.ts";
import { stop } from "../tasks/stopping.ts";
import { taskView } from "../tasks/views.ts";
import { followRun, openExchange, postStatus, streamDraft } from "./telling.ts";

// What a worker's ordinary calls do besides, within a partner's run. Elsewhere they do no more,
// so one worker serves both.

const taskOf = (world: World, attempt: string) => taskRow(world, attemptRow(world, attempt).task);

/** A question that is for nobody in particular is for the partner. */
export const askOrRelay: Rule<"attempts.ask"> = (world, _, input) => {
  const task = taskOf(world, input.id);
  const partner = isAddressed(input) ? undefined : openExchange(world, task.run)?.partner;
  const address = partner ? { ...ANYONE, assignee: partner } : resolveAddress(world, input, "");
  const asked = askOf(world, input, address);
  if (partner) followRun(world, task);
  return asked;
};

/** A judge's words are about the work, and stay inside. */
export const heartbeatAndPost: Rule<"attempts.heartbeat"> = (world, caller, input) => {
  const { status } = input;
  const renewed = heartbeat(world, caller, { ...input, progress: input.progress ?? status });
  const task = status === undefined ? undefined : taskOf(world, input.id);
  if (status !== undefined && task?.errand === null) postStatus(world, task.run, status);
  return renewed;
};

export const failOrDecline: Rule<"attempts.fail"> = (world, caller, input) => {
  if (!input.reject) return failOrPass(world, caller, input);
  const task = takeReport(world, input);
  if (task.errand !== null || task.stop_state !== null || !openExchange(world, task.run))
    return failOrPass(world, caller, { ...input, retry: false });

  const decision = { state: "failed", reason: "declined", detail: input.reason } as const;
  endAttempt(world, task, "failed", input.reason);
  for (const id of [task.run, task.id])
    stop(world, id, { ...decision, by: caller.id, at: world.now + toMs(defaults.grace) });
  world.react();
  return taskView(world, caller, task.id);
};

export const closeAndStream: Rule<"upload.close"> = (world, caller, input) => {
  const artifact = closeUpload(world, caller, input);
  if (caller.attempt && "version" in artifact)
    streamDraft(world, caller.attempt.run, artifact.path, artifact.version);
  return artifact;
};
