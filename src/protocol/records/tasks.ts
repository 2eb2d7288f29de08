import { z } from "zod";
import { jsonObject, time } from "../values.ts";
import { commit } from "./commits.ts";
import { memberKind } from "./members.ts";
import { account, failurePolicy } from "./policies.ts";
import { request } from "./requests.ts";
import { contract, result, usage } from "./results.ts";
import { staleFields } from "./staleness.ts";
import { nature } from "./topology.ts";

export const FINAL_STATES = ["completed", "partial", "failed", "cancelled", "skipped"] as const;
export type FinalState = (typeof FINAL_STATES)[number];

export const taskState = z.enum([
  "waiting",
  "ready",
  "running",
  "verifying",
  "blocked",
  ...FINAL_STATES,
]);
export type TaskState = z.infer<typeof taskState>;

export function isFinal(state: string): state is FinalState {
  return FINAL_STATES.some((final) => final === state);
}

export const claimableKind = z.enum([
  "work",
  "review",
  "check",
  "approval",
  "arbitration",
  "question",
  "merge",
]);
export const taskKind = z.enum([...claimableKind.options, "group", "room"]);
export type TaskKind = z.infer<typeof taskKind>;

export const stopReason = z.enum([
  "accepted",
  "partial_result",
  "attempts_exhausted",
  "gave_up",
  "leases_lost",
  "deadline",
  "cancelled",
  "parent_stopped",
  "dependency_unmet",
  "no_quorum",
  "children_completed",
  "children_incomplete",
  "child_failed",
  "contract_unmet",
  "rejected",
  "declined",
  "withdrawn",
  "unfundable",
  "budget_spent",
  "budget_exceeded",
  "superseded",
  "overlap",
  "stale",
]);
export type StopReason = z.infer<typeof stopReason>;

export const attemptOutcome = z.enum([
  "submitted",
  "failed",
  "lease_expired",
  "conflict",
  "released",
  "revoked",
  "stopped",
  "rejected",
  "parked",
  "handed_off",
  "preempted",
  "interrupted",
  "over_budget",
  "provider_paused",
]);
export type AttemptOutcome = z.infer<typeof attemptOutcome>;

export const attempt = z
  .object({
    id: z.string(),
    task: z.string(),
    number: z.int().describe("1 for a task's first attempt."),
    agent: z.string(),
    agentName: z.string(),
    startedAt: time,
    expiresAt: time,
    endedAt: time.nullable(),
    outcome: attemptOutcome.nullable().describe("Null while it is live."),
    reason: z.string().nullable().describe("Why it ended, in words."),
    progress: z.string().nullable().describe("Its last progress note."),
    usage,
  })
  .meta({ id: "Attempt" });
export type Attempt = z.infer<typeof attempt>;

export const blockReason = z.enum([
  "same_error",
  "stalled",
  "too_many_steps",
  "unclaimed",
  "effect_unconfirmed",
  "verification_failed",
]);
export type BlockReason = z.infer<typeof blockReason>;

const gap = z.object({
  id: z.string(),
  key: z.string(),
  state: taskState,
  detail: z.string().nullable(),
});
export type Gap = z.infer<typeof gap>;

const subject = z
  .object({
    id: z.string(),
    key: z.string(),
    title: z.string(),
    description: z.string().nullable(),
    input: z.unknown(),
    contract: z.object(contract.shape),
    round: z.int().describe("1 for its first submission."),
    artifacts: z.array(z.string()).describe("The exact versions to judge."),
    commit: commit.nullable(),
    output: z.unknown(),
    evidence: z.array(z.object({ ref: z.string(), checked: z.boolean() })),
    summary: z
      .string()
      .nullable()
      .describe("Only where the result has no artifact, commit or output."),
  })
  .meta({ id: "Subject" });
export type Subject = z.infer<typeof subject>;

const handoff = z
  .object({
    from: z.string().describe("The name of the member that handed it on."),
    hop: z.int(),
    remaining: z.string(),
    facts: z.array(z.string()),
    constraints: z.array(z.string()),
    references: z.array(z.object({ ref: z.string(), checked: z.boolean() })),
  })
  .meta({ id: "Handoff" });
export type Handoff = z.infer<typeof handoff>;

const firing = z
  .object({
    schedule: z.string(),
    scheduledAt: time,
    missed: z.int().describe("Earlier firings that came due and were not made."),
    previous: z
      .object({ run: z.string(), state: taskState, result: result.nullable() })
      .nullable()
      .describe("The run of the firing before."),
  })
  .meta({ id: "Firing" });
export type Firing = z.infer<typeof firing>;

const ending = {
  firing: firing.nullable().describe("Set if a schedule started the run."),
  paused: z.boolean(),
  blocked: z
    .object({ reason: blockReason, detail: z.string(), who: z.string(), until: time })
    .nullable()
    .describe("Why it cannot go on, who can unblock it, and when it fails if nobody does."),
  budget: z.record(z.string(), account).describe("Its own budget, by unit."),
  gaps: z
    .array(gap)
    .describe("Once it has ended: the first children and dependencies that did not complete."),
  retryOf: z.string().nullable().describe("The task or run that it is a clone of."),
  stopping: z.boolean().describe("It was told to stop, and will end once the work below it has."),
  stopReason: stopReason.nullable(),
  stopDetail: z.string().nullable().describe("Why it ended, in words."),
  result: result.nullable(),
  sealed: z.boolean().describe("It is blind work, and what its workers wrote is withheld."),
  ...staleFields,
  createdAt: time,
  endedAt: time.nullable(),
};

export const task = z
  .object({
    id: z.string(),
    key: z.string(),
    kind: taskKind,
    run: z.string(),
    parent: z.string().nullable(),
    state: taskState,
    title: z.string(),
    description: z.string().nullable(),
    input: z.unknown(),
    role: z.string().nullable(),
    skill: z.string().nullable(),
    assignee: z.string().nullable().describe("The member's name."),
    needs: memberKind.nullable().describe("The kind of member that must take it, if not any."),
    priority: z.int(),
    lease: z.string(),
    maxAttempts: z.int(),
    deadline: time.nullable().describe("Its own deadline; its run's bounds it too."),
    contract: z.object(contract.shape),
    dependsOn: z.array(z.string()).describe("The ids of its first hundred dependencies."),
    dependencies: z.int().describe("How many it has; `tasks.dependencies` lists them all."),
    quorum: z.int().nullable(),
    blind: z.union([z.boolean(), z.string()]),
    nature: nature.nullable(),
    strict: z.boolean(),
    waitsFor: z
      .object({ dependencies: z.int(), children: z.int(), until: time.nullable() })
      .nullable()
      .describe("What keeps it waiting, if it is."),
    attempts: z.int().describe("How many attempts were started."),
    attempt: attempt.nullable().describe("The live attempt."),
    lastAttempt: attempt.nullable().describe("The last attempt that ended, with why."),
    optional: z.boolean(),
    onFailure: failurePolicy,
    concurrencyKey: z.string().nullable(),
    paths: z.array(z.string()).describe("What it reserves while it is running or verifying."),
    repository: z.string().nullable(),
    children: z.int().describe("How many children it was given; reviews and questions aside."),
    runsAs: z.string().nullable().describe("The name of the sub-agent that its attempts act as."),
    subject: subject
      .nullable()
      .describe("What a review, check, approval, arbitration or merge is about."),
    requests: z
      .array(request)
      .describe("Its questions and permission requests, with their answers."),
    handoff: handoff.nullable().describe("What the last member to hand it on left."),
    advice: z
      .string()
      .nullable()
      .describe("From whoever last unblocked, reassigned or retried it."),
    replacedBy: z.string().nullable().describe("The task that was made in its place."),
    createdBy: z.string(),
    ...ending,
  })
  .meta({ id: "Task" });
export type Task = z.infer<typeof task>;

export const dependencyResult = z
  .object({
    id: z.string(),
    key: z.string(),
    kind: taskKind,
    title: z.string(),
    optional: z.boolean(),
    state: taskState,
    stopReason: ending.stopReason,
    stopDetail: ending.stopDetail,
    result: ending.result,
    sealed: ending.sealed,
    stale: ending.stale,
  })
  .meta({ id: "Dependency" });
export type Dependency = z.infer<typeof dependencyResult>;

export const run = z
  .object({
    id: z.string(),
    key: z.string().nullable(),
    series: z.string().nullable(),
    title: z.string(),
    state: taskState,
    counts: z
      .record(z.enum(["total", ...taskState.options]), z.int())
      .describe("Its tasks by state, the root of a plan aside."),
    usage: usage.describe("The sum over all its attempts."),
    metadata: jsonObject,
    openDisputes: z.int().describe("Disputes over its findings that are not settled."),
    deadline: time,
    ...ending,
  })
  .meta({ id: "Run" });
export type Run = z.infer<typeof run>;
