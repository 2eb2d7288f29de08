import type { WorldRuleName } from "../kernel/call.ts";
import { listArtifacts, listVersions, openDownload } from "./artifacts/reading.ts";
import { closeUpload, openUpload, sweepUpload, transferArtifact } from "./artifacts/writing.ts";
import type { Rule, World } from "./context.ts";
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
import { createTask } from "./tasks/adding.ts";
import { cascade } from "./tasks/cascades.ts";
import { claim } from "./tasks/claims.ts";
import { endBackoff, expireLease, failAttempt, heartbeat, releaseAttempt } from "./tasks/leases.ts";
import { createRun } from "./tasks/plans.ts";
import {
  getRun,
  getTask,
  listAttempts,
  listDependencies,
  listRuns,
  listTasks,
} from "./tasks/reading.ts";
import { cancelTask, missDeadline } from "./tasks/stopping.ts";
import { submit } from "./tasks/submitting.ts";
import { listEvents } from "./views/events.ts";
import { getMe } from "./views/me.ts";

/** An operation that is declared for the world and has no rule here does not compile. */
export const rules: { [Name in WorldRuleName]: Rule<Name> } = {
  "worlds.get": getWorld,
  "worlds.update": updateWorld,
  "me.get": getMe,
  "agents.create": createAgent,
  "agents.list": listAgents,
  "agents.get": getAgent,
  "agents.update": updateAgent,
  "agents.issueToken": issueToken,
  "agents.rotate": rotateToken,
  "agents.revoke": revokeTokens,
  "agents.retire": retireAgent,
  "runs.create": createRun,
  "runs.get": getRun,
  "runs.list": listRuns,
  "tasks.create": createTask,
  "tasks.get": getTask,
  "tasks.list": listTasks,
  "tasks.dependencies": listDependencies,
  "tasks.attempts": listAttempts,
  "tasks.cancel": cancelTask,
  "claims.create": claim,
  "attempts.heartbeat": heartbeat,
  "attempts.submit": submit,
  "attempts.fail": failAttempt,
  "attempts.release": releaseAttempt,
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
};
