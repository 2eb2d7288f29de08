import type { WorldRuleName } from "../kernel/call.ts";
import { listArtifacts, listVersions, openDownload } from "./artifacts/reading.ts";
import { openUpload, sweepUpload, transferArtifact } from "./artifacts/writing.ts";
import { lookAtClocks } from "./attempts/clocks.ts";
import { endBackoff } from "./attempts/failures.ts";
import { appendLog, listLog } from "./attempts/logs.ts";
import { issuePassToRepeat } from "./attempts/repeats.ts";
import { claimWithBrief, getBrief } from "./brief/briefing.ts";
import { getGiven } from "./brief/given.ts";
import type { Rule, World } from "./context.ts";
import { delegate } from "./delegation/delegating.ts";
import { handOff } from "./delegation/handoff.ts";
import { moveOn } from "./delegation/parents.ts";
import { cancelAgent, spawn } from "./delegation/spawning.ts";
import { createDispute, getDispute, listDisputes, settleDispute } from "./disputes/commands.ts";
import { beginEffect, confirmEffect, listEffects } from "./effects/effects.ts";
import { getExchange, listExchanges } from "./exchanges/reading.ts";
import {
  askOrRelay,
  closeAndStream,
  failOrDecline,
  heartbeatAndPost,
} from "./exchanges/working.ts";
import { citeFinding, publishFinding } from "./findings/amending.ts";
import { acceptFinding, rejectFinding, verifyFinding } from "./findings/judging.ts";
import { createFinding } from "./findings/proposing.ts";
import { getFinding, listFindings } from "./findings/reading.ts";
import {
  deleteHosting,
  getHosting,
  listHosting,
  openHosting,
  putHosting,
  reportProblem,
} from "./hosting/hosting.ts";
import { verifyPage } from "./integrity/verifying.ts";
import { createErasure, getErasure, listErasures } from "./keeping/erasing/commands.ts";
import { getSize } from "./keeping/size.ts";
import { beginRound } from "./keeping/timing.ts";
import { createLink, createTicket, redeemLink, redeemTicket } from "./log/tickets.ts";
import { acknowledge, getMessage, readInbox } from "./mail/inboxes.ts";
import { listTopics, subscribe, unsubscribe } from "./mail/topics.ts";
import { measureRun, measureWorld } from "./measures/measuring.ts";
import { getWorld, updateWorld } from "./members/charter.ts";
import { getAgent, listAgents } from "./members/directory.ts";
import { issueToken, retireAgent, revokeTokens, rotateToken } from "./members/membership.ts";
import { type AgentTimer, issuePass } from "./members/objects.ts";
import { deleteMount, listMounts, openMount, putMount } from "./mounts/mounts.ts";
import { closeExport, createExport, endExport, openExport } from "./moving/exporting.ts";
import { submitAndClaim } from "./next-claim.ts";
import {
  createPartner,
  getPartner,
  listPartners,
  revokePartner,
  rotatePartner,
  updatePartner,
} from "./partners/commands.ts";
import { expandPlan } from "./plans/expansions.ts";
import { createRun } from "./plans/starting.ts";
import { deletePlan, getPlan, listPlans, putPlan } from "./plans/storing.ts";
import { deleteTrigger, listTriggers, putTrigger } from "./plans/triggers.ts";
import { tellAgain } from "./pools/hinting.ts";
import { listReads } from "./provenance/receipts.ts";
import { walkProvenance } from "./provenance/walking.ts";
import { deleteRemote, getRemote, listRemotes, putRemote } from "./remotes/commands.ts";
import { hearTrouble, relayQuestion } from "./remotes/hearing.ts";
import { openRound } from "./remotes/rounds.ts";
import { sendMessage } from "./replies/asking.ts";
import { escalateLate } from "./replies/escalating.ts";
import { getReport } from "./report/reporting.ts";
import { escalate, requestPermission } from "./requests/permissions.ts";
import { answerOrSpeak, releaseWordlessly, say } from "./rooms/answering.ts";
import { admitToRoom, closeRoom, createRoom, getRoom, listRooms } from "./rooms/commands.ts";
import { tend } from "./rooms/floor.ts";
import { addMember, removeMember } from "./rooms/membership.ts";
import { openReadyRooms } from "./rooms/opening.ts";
import {
  createSchedule,
  deleteSchedule,
  getSchedule,
  listSchedules,
  pauseSchedule,
  resumeSchedule,
  runSchedule,
} from "./schedules/commands.ts";
import { checkTaken, ringSchedule } from "./schedules/firing.ts";
import { releaseFirst } from "./scheduling/admission.ts";
import { preempt } from "./scheduling/preemption.ts";
import { indexBatch } from "./search/following.ts";
import { search } from "./search/searching.ts";
import { awaitWake, ringSleeper, rouseForWork, sleep } from "./sleep/sleeping.ts";
import { createAgent, updateAgent } from "./stages/enrolling.ts";
import { spread } from "./staleness/spreading.ts";
import { getEntry, listEntries, listHistory } from "./state/reading.ts";
import { commitEntries, deleteEntry, setEntry } from "./state/writing.ts";
import { releaseLeaver } from "./steering/leavers.ts";
import { retryTask } from "./steering/retrying.ts";
import {
  cancelTask,
  pauseTask,
  reaffirmTask,
  reassignTask,
  resumeTask,
  unblockTask,
} from "./steering/tasks.ts";
import { resumeWorld, stopWorld } from "./steering/worlds.ts";
import { createTask, linkTask } from "./tasks/adding.ts";
import { cascade } from "./tasks/cascades.ts";
import { endNudge } from "./tasks/nudges.ts";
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
import { attend, listTools } from "./tools/tools.ts";
import { getTopology } from "./topology/reading.ts";
import { getUsage } from "./usage/metering.ts";
import { getQuotas } from "./usage/quotas.ts";
import { listEvents, listLatest } from "./views/events.ts";
import { getMe, makeTransition } from "./views/me.ts";
import { listActivity, listGraph } from "./views/overviews.ts";
import { situate } from "./views/resume.ts";
import { explainTask } from "./views/why.ts";
import {
  deleteWebhook,
  listDeliveries,
  listWebhooks,
  putWebhook,
  resendWebhook,
} from "./webhooks/commands.ts";
import { feed } from "./webhooks/feeding.ts";

/** An operation that is declared for the world and has no rule here does not compile. */
export const rules: { [Name in WorldRuleName]: Rule<Name> } = {
  "worlds.get": getWorld,
  "worlds.update": updateWorld,
  "worlds.quotas": getQuotas,
  "worlds.usage": getUsage,
  "worlds.stop": stopWorld,
  "worlds.resume": resumeWorld,
  "exports.create": createExport,
  "export.open": openExport,
  "exports.end": closeExport,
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
  "runs.topology": getTopology,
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
  "tasks.reaffirm": reaffirmTask,
  "tasks.reassign": reassignTask,
  "tasks.unblock": unblockTask,
  "tasks.answer": answerOrSpeak,
  "claims.create": claimWithBrief,
  "attempts.heartbeat": heartbeatAndPost,
  "attempts.submit": submitAndClaim,
  "caller.check": () => null,
  "attempts.fail": failOrDecline,
  "attempts.release": releaseWordlessly,
  "attempts.delegate": delegate,
  "attempts.spawn": spawn,
  "attempts.handoff": handOff,
  "attempts.ask": askOrRelay,
  "attempts.request": requestPermission,
  "effects.begin": beginEffect,
  "effects.confirm": confirmEffect,
  "effects.list": listEffects,
  "upload.open": openUpload,
  "upload.close": closeAndStream,
  "download.open": openDownload,
  "artifacts.list": listArtifacts,
  "artifacts.versions": listVersions,
  "artifacts.transfer": transferArtifact,
  "state.set": setEntry,
  "state.get": getEntry,
  "state.delete": deleteEntry,
  "state.commit": commitEntries,
  "state.list": listEntries,
  "state.history": listHistory,
  "findings.create": createFinding,
  "findings.get": getFinding,
  "findings.list": listFindings,
  "findings.publish": publishFinding,
  "findings.cite": citeFinding,
  "findings.verify": verifyFinding,
  "findings.accept": acceptFinding,
  "findings.reject": rejectFinding,
  "disputes.create": createDispute,
  "disputes.get": getDispute,
  "disputes.list": listDisputes,
  "disputes.settle": settleDispute,
  "messages.send": sendMessage,
  "messages.get": getMessage,
  "messages.inbox": readInbox,
  "messages.ack": acknowledge,
  "rooms.create": createRoom,
  "rooms.get": getRoom,
  "rooms.list": listRooms,
  "rooms.say": say,
  "rooms.close": closeRoom,
  "rooms.add": addMember,
  "rooms.remove": removeMember,
  "room.admit": admitToRoom,
  "brief.get": getBrief,
  "records.search": search,
  "records.provenance": walkProvenance,
  "tasks.reads": listReads,
  "runs.report": getReport,
  "runs.measures": measureRun,
  "worlds.measures": measureWorld,
  "me.transition": makeTransition,
  "logs.append": appendLog,
  "logs.list": listLog,
  "topics.subscribe": subscribe,
  "topics.unsubscribe": unsubscribe,
  "topics.list": listTopics,
  "pass.issue": issuePass,
  "pass.repeat": issuePassToRepeat,
  "resume.situate": situate,
  "me.sleep": sleep,
  "me.wake": awaitWake,
  "plans.put": putPlan,
  "plans.expand": expandPlan,
  "plans.get": getPlan,
  "plans.list": listPlans,
  "plans.delete": deletePlan,
  "triggers.put": putTrigger,
  "triggers.list": listTriggers,
  "triggers.delete": deleteTrigger,
  "schedules.create": createSchedule,
  "schedules.get": getSchedule,
  "schedules.list": listSchedules,
  "schedules.run": runSchedule,
  "schedules.pause": pauseSchedule,
  "schedules.resume": resumeSchedule,
  "schedules.delete": deleteSchedule,
  "webhooks.put": putWebhook,
  "webhooks.list": listWebhooks,
  "webhooks.deliveries": listDeliveries,
  "webhooks.resend": resendWebhook,
  "webhooks.delete": deleteWebhook,
  "mounts.put": putMount,
  "mounts.list": listMounts,
  "mounts.delete": deleteMount,
  "mount.open": openMount,
  "tools.list": listTools,
  "tools.attend": attend,
  "hosting.put": putHosting,
  "hosting.get": getHosting,
  "hosting.list": listHosting,
  "hosting.delete": deleteHosting,
  "hosting.open": openHosting,
  "hosting.report": reportProblem,
  "partners.create": createPartner,
  "partners.list": listPartners,
  "partners.get": getPartner,
  "partners.update": updatePartner,
  "partners.rotate": rotatePartner,
  "partners.revoke": revokePartner,
  "exchanges.get": getExchange,
  "exchanges.list": listExchanges,
  "remotes.put": putRemote,
  "remotes.get": getRemote,
  "remotes.list": listRemotes,
  "remotes.delete": deleteRemote,
  "remote.open": openRound,
  "remote.ask": relayQuestion,
  "remote.fail": hearTrouble,
  "worlds.size": getSize,
  "worlds.verify": verifyPage,
  "erasures.create": createErasure,
  "erasures.get": getErasure,
  "erasures.list": listErasures,
  "events.list": listEvents,
  "events.latest": listLatest,
  "tickets.create": createTicket,
  "ticket.redeem": redeemTicket,
  "links.create": createLink,
  "links.redeem": redeemLink,
  "runs.graph": listGraph,
  "agents.activity": listActivity,
  "brief.given": getGiven,
};

/** The kinds of timer. The names are stored, so they do not change. */
export const timerRules: Record<string, (world: World, subject: string) => void> = {
  task: lookAtClocks,
  retry: endBackoff,
  cascade,
  upload: sweepUpload,
  preempt,
  role: wakeSlots,
  escalate,
  hold: releaseFirst,
  stale: spread,
  judge: moveOn,
  index: indexBatch,
  keep: beginRound,
  late: escalateLate,
  leaver: releaseLeaver,
  rouse: rouseForWork,
  nudge: endNudge,
  rest: endNudge,
  schedule: ringSchedule,
  firing: checkTaken,
  webhook: feed,
  room: tend,
  rooms: openReadyRooms,
  pool: tellAgain,
  export: endExport,
};

/** The kinds of timer that ring on an agent's own alarm. One with no subject is given the agent's id. */
export const agentTimerRules: Record<AgentTimer, (world: World, subject: string) => void> = {
  sleep: ringSleeper,
  schedule: ringSchedule,
};
