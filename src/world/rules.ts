import type { WorldRuleName } from "../kernel/call.ts";
import { listArtifacts, listVersions, openDownload } from "./artifacts/reading.ts";
import { closeUpload, openUpload, sweepUpload, transferArtifact } from "./artifacts/writing.ts";
import { endBackoff, failAttempt } from "./attempts/failures.ts";
import { expireLease, releaseAttempt } from "./attempts/leases.ts";
import { heartbeat } from "./attempts/reports.ts";
import type { Rule, World } from "./context.ts";
import { delegate } from "./delegation/delegating.ts";
import { handOff } from "./delegation/handoff.ts";
import { cancelAgent, spawn } from "./delegation/spawning.ts";
import { beginEffect, confirmEffect, listEffects } from "./effects/effects.ts";
import { createTicket, redeemTicket } from "./log/tickets.ts";
import { getWorld, updateWorld } from "./members/charter.ts";
import { getAgent, listAgents } from "./members/directory.ts";
import {
  createAgent,
  issueToken,
  retireAgent,
  revokeTokens,
  rotateToken,
  updateAgent,
} from "./members/membership.ts";
import { askQuestion } from "./requests/asking.ts";
import { escalate, requestPermission } from "./requests/permissions.ts";
import { releaseFirst } from "./scheduling/admission.ts";
import { claim } from "./scheduling/claims.ts";
import { preempt } from "./scheduling/preemption.ts";
import { blockUnclaimed } from "./scheduling/unclaimed.ts";
import { retryTask } from "./steering/retrying.ts";
import { cancelTask, pauseTask, reassignTask, resumeTask, unblockTask } from "./steering/tasks.ts";
import { resumeWorld, stopWorld } from "./steering/worlds.ts";
import { createTask, linkTask } from "./tasks/adding.ts";
import { cascade } from "./tasks/cascades.ts";
import { createRun } from "./tasks/plans.ts";
import { wakeSlots } from "./tasks/queues.ts";
import {
  getRun,
  getTask,
  listAttempts,
  listChildren,
  listDependencies,
  listRuns,
  listTasks,
} from "./tasks/reading.ts";
import { missDeadline } from "./tasks/stopping.ts";
import { answer, submit } from "./verification/submitting.ts";
import { listEvents } from "./views/events.ts";
import { getMe } from "./views/me.ts";
import { explainTask } from "./views/why.ts";

/** An operation that is declared for the world and has no rule here does not compile. */
export const rules: { [Name in WorldRuleName]: Rule<Name> } = {
  "worlds.get": getWorld,
  "worlds.update": updateWorld,
  "worlds.stop": stopWorld,
  "worlds.resume": resumeWorld,
  "me.get": getMe,
  "agents.create": createAgent,
  "agents.list": listAgents,
  "agents.get": getAgent,
  "agents.update": updateAgent,
  "agents.issueToken": issueToken,
  "agents.rotate": rotateToken,
  "agents.revoke": revokeTokens,
  "agents.retire": retireAgent,
  "agents.cancel": cancelAgent,
  "runs.create": createRun,
  "runs.get": getRun,
  "runs.list": listRuns,
  "tasks.create": createTask,
  "tasks.get": getTask,
  "tasks.list": listTasks,
  "tasks.dependencies": listDependencies,
  "tasks.attempts": listAttempts,
  "tasks.cancel": cancelTask,
  "tasks.children": listChildren,
  "tasks.why": explainTask,
  "tasks.link": linkTask,
  "tasks.pause": pauseTask,
  "tasks.resume": resumeTask,
  "tasks.retry": retryTask,
  "tasks.reassign": reassignTask,
  "tasks.unblock": unblockTask,
  "tasks.answer": answer,
  "claims.create": claim,
  "attempts.heartbeat": heartbeat,
  "attempts.submit": submit,
  "attempts.fail": failAttempt,
  "attempts.release": releaseAttempt,
  "attempts.delegate": delegate,
  "attempts.spawn": spawn,
  "attempts.handoff": handOff,
  "attempts.ask": askQuestion,
  "attempts.request": requestPermission,
  "effects.begin": beginEffect,
  "effects.confirm": confirmEffect,
  "effects.list": listEffects,
  "upload.open": openUpload,
  "upload.close": closeUpload,
  "download.open": openDownload,
  "artifacts.list": listArtifacts,
  "artifacts.versions": listVersions,
  "artifacts.transfer": transferArtifact,
  "events.list": listEvents,
  "tickets.create": createTicket,
  "ticket.redeem": redeemTicket,
};

/** The kinds of timer. The names are stored, so they do not change. */
export const timerRules: Record<string, (world: World, subject: string) => void> = {
  lease: expireLease,
  retry: endBackoff,
  deadline: missDeadline,
  cascade,
  upload: sweepUpload,
  preempt,
  unclaimed: blockUnclaimed,
  role: wakeSlots,
  escalate,
  hold: releaseFirst,
};
