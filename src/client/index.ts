export type { Input, OperationName, Output } from "../protocol/catalogue.ts";
export { limits } from "../protocol/limits.ts";
export type { Artifact } from "../protocol/records/artifacts.ts";
export type { Brief } from "../protocol/records/briefs.ts";
export type { Commit } from "../protocol/records/commits.ts";
export type { Mount, Webhook, WebhookDelivery } from "../protocol/records/connections.ts";
export type { Dispute } from "../protocol/records/disputes.ts";
export type { WorldEvent } from "../protocol/records/events.ts";
export type { Finding, FindingStatus } from "../protocol/records/findings.ts";
export type { Hosting } from "../protocol/records/hosting.ts";
export type { Integrity, WorldFault } from "../protocol/records/integrity.ts";
export type { Message, Topic } from "../protocol/records/mail.ts";
export type { Measures } from "../protocol/records/measures.ts";
export type { Actor, Me, Member } from "../protocol/records/members.ts";
export type { Activity, GraphNode } from "../protocol/records/overviews.ts";
export type {
  Contents as PartnerMessage,
  Exchange,
  Partner,
} from "../protocol/records/partners.ts";
export type { ChildTask, Plan } from "../protocol/records/plans.ts";
export type { Pool } from "../protocol/records/pools.ts";
export type {
  Checkpoint,
  LogLine,
  MemoryEntry,
  TrajectoryStep,
} from "../protocol/records/private.ts";
export type { Remote } from "../protocol/records/remotes.ts";
export type { Conclusion, Conflict, Report } from "../protocol/records/reports.ts";
export type { Effect, Request as TaskRequest } from "../protocol/records/requests.ts";
export type {
  Contract,
  Evidence,
  Result,
  ResultDraft,
  Usage,
} from "../protocol/records/results.ts";
export type { Resumption } from "../protocol/records/resume.ts";
export type {
  Outcome as RoomOutcome,
  Room,
  RoomMessage,
  Transcript,
} from "../protocol/records/rooms.ts";
export type { Schedule } from "../protocol/records/schedules.ts";
export type { Hit, Provenance } from "../protocol/records/search.ts";
export type { Skill } from "../protocol/records/skills.ts";
export type { Sleep, Wake, WakeReason } from "../protocol/records/sleep.ts";
export type { Stage } from "../protocol/records/stages.ts";
export type { StaleReason } from "../protocol/records/staleness.ts";
export type { Entry } from "../protocol/records/state.ts";
export type { PlanInput, StoredPlan, Trigger } from "../protocol/records/stored-plans.ts";
export type {
  Attempt,
  Dependency,
  Firing,
  Run,
  Task,
  TaskState,
} from "../protocol/records/tasks.ts";
export { isFinal } from "../protocol/records/tasks.ts";
export type { Template } from "../protocol/records/templates.ts";
export type { ToolDefinition, ToolReply } from "../protocol/records/tools.ts";
export type { Cause, Why } from "../protocol/records/why.ts";
export type { World } from "../protocol/records/worlds.ts";
export type { Problem, RefusalCode } from "../protocol/refusals.ts";
export { reportMarkdown } from "../protocol/report-markdown.ts";
export type { Page } from "../protocol/values.ts";
export type { ApplyOptions } from "./apply/apply.ts";
export type { Applied, Change, Declaration } from "./apply/declaration.ts";
export { type Client, createClient } from "./client.ts";
export type { ClientOptions } from "./connection.ts";
export { isRefusal, RefusedError, TaskFailure, UnreachableError } from "./errors.ts";
export { everyItem } from "./pages.ts";
export type { CallOptions } from "./transport.ts";
export type { AttemptReport } from "./worker/attempt.ts";
export type { EffectOptions } from "./worker/effects.ts";
export type { Handler, Job } from "./worker/job.ts";
export type { WorkOptions } from "./worker/loop.ts";
