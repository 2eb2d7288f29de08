import { z } from "zod";
import { jsonObject, time } from "../values.ts";
import { claimableKind } from "./plans.ts";
import { contract, result, usage } from "./results.ts";

export const FINAL_STATES = ["completed", "partial", "failed", "cancelled", "skipped"] as const;
export type FinalState = (typeof FINAL_STATES)[number];

export const taskState = z.enum(["waiting", "ready", "running", ...FINAL_STATES]);
export type TaskState = z.infer<typeof taskState>;

export function isFinal(state: string): state is FinalState {
  return FINAL_STATES.some((final) => final === state);
}

export const taskKind = z.enum([...claimableKind.options, "group"]);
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
  "children_completed",
  "children_incomplete",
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

const ending = {
  stopping: z.boolean().describe("It was told to stop, and will end once the work below it has."),
  stopReason: stopReason.nullable(),
  stopDetail: z.string().nullable().describe("Why it ended, in words."),
  result: result.nullable(),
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
    priority: z.int(),
    lease: z.string(),
    maxAttempts: z.int(),
    deadline: time.nullable().describe("Its own deadline; its run's bounds it too."),
    contract: z.object(contract.shape),
    dependsOn: z.array(z.string()).describe("The ids of its dependencies."),
    waitsFor: z
      .object({ dependencies: z.int(), children: z.int(), until: time.nullable() })
      .nullable()
      .describe("What keeps it waiting, if it is."),
    attempts: z.int().describe("How many attempts were started."),
    attempt: attempt.nullable().describe("The live attempt."),
    lastAttempt: attempt.nullable().describe("The last attempt that ended, with why."),
    createdBy: z.string(),
    ...ending,
  })
  .meta({ id: "Task" });
export type Task = z.infer<typeof task>;

export const dependencyResult = z
  .object({
    id: z.string(),
    key: z.string(),
    title: z.string(),
    optional: z.boolean(),
    state: taskState,
    stopReason: ending.stopReason,
    stopDetail: ending.stopDetail,
    result: ending.result,
  })
  .meta({ id: "Dependency" });
export type Dependency = z.infer<typeof dependencyResult>;

export const run = z
  .object({
    id: z.string(),
    key: z.string().nullable(),
    title: z.string(),
    state: taskState,
    counts: z
      .record(z.enum(["total", ...taskState.options]), z.int())
      .describe("Its tasks by state, the root of a plan aside."),
    usage: usage.describe("The sum over all its attempts."),
    metadata: jsonObject,
    deadline: time,
    ...ending,
  })
  .meta({ id: "Run" });
export type Run = z.infer<typeof run>;
