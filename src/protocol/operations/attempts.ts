import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { MEMBERS, type Operation, W } from "../operation.ts";
import { brief, briefFields } from "../records/briefs.ts";
import { resultFields, usage } from "../records/results.ts";
import { attempt, claimableKind, task } from "../records/tasks.ts";
import { problem } from "../refusals.ts";
import { traceFields } from "../traces.ts";
import { duration, id, moment, note, time, wait, withinBytes } from "../values.ts";

const onAttempt = {
  method: "POST",
  object: "world",
  callers: MEMBERS,
  everyRole: true,
  onAttempt: true,
  output: task,
} as const;

const report = { id: id.describe("The attempt's id."), usage: usage.optional() };

const claimTerms = {
  kinds: z
    .array(claimableKind)
    .min(1)
    .max(limits.listItems)
    .default(["work"])
    .describe("The kinds of task to take."),
  lease: duration(limits.leaseMinMs, limits.leaseMaxMs)
    .optional()
    .describe(`The lease to have, if the task's is the default ${defaults.lease}.`),
};

const claimed = {
  attempt: z.object({ ...attempt.shape, token: z.string(), ...traceFields }),
  task,
};

const nextClaim = z.union([
  z.object(claimed),
  z.object({
    attempt: z.null(),
    problem: problem.optional().describe("Why the claim was refused, if it was."),
  }),
]);

export const attemptOperations = {
  "claims.create": {
    summary: "Claim a ready task, or wait for one. This starts an attempt.",
    method: "POST",
    path: `${W}/claims`,
    object: "world",
    callers: ["member"],
    input: z.strictObject({
      task: id.optional().describe("Claim this task and no other."),
      takeOver: z
        .boolean()
        .optional()
        .describe("End your own live attempt on that task first, as when its process has died."),
      kinds: claimTerms.kinds,
      wait: wait.optional().describe("How long to wait while there is none."),
      lease: claimTerms.lease,
      brief: z
        .union([z.boolean(), z.strictObject(briefFields)])
        .optional()
        .describe("Also give the task's brief."),
    }),
    output: z.union([
      z.object({ ...claimed, brief: brief.optional() }),
      z.object({ attempt: z.null(), task: z.never().optional(), brief: z.never().optional() }),
    ]),
    tokenAt: ["attempt", "token"],
  },
  "tasks.answer": {
    summary:
      "Claim and submit in one call: answer a question, approval, check, review or arbitration.",
    method: "POST",
    path: `${W}/tasks/{id}/answer`,
    object: "world",
    callers: ["member"],
    input: z
      .strictObject({
        id: id.describe("The id of the task to answer."),
        ...resultFields,
        summary: resultFields.summary
          .optional()
          .describe("The answer, or the reason for the verdict."),
      })
      .omit({ status: true, artifacts: true })
      .check(withinBytes(limits.resultBytes)),
    output: task,
  },
  "attempts.heartbeat": {
    ...onAttempt,
    summary: "Renew the attempt's lease, and learn whether it should stop.",
    path: `${W}/attempts/{id}/heartbeat`,
    input: z.strictObject({
      ...report,
      progress: note.optional().describe("Where the work stands; it replaces the last note."),
      status: note.optional().describe("As `progress`, and in a partner's run it is told too."),
    }),
    output: z.object({
      expiresAt: time,
      stop: z
        .object({ reason: z.string(), by: z.string() })
        .nullable()
        .describe("If set, clean up and then fail or release the attempt."),
    }),
    repeatable: true,
    neverLimited: true,
  },
  "attempts.submit": {
    ...onAttempt,
    summary: "Submit the result. A refusal lists what is lacking, and the attempt goes on.",
    path: `${W}/attempts/{id}/submit`,
    input: z
      .strictObject({
        ...report,
        ...resultFields,
        next: z
          .strictObject(claimTerms)
          .optional()
          .describe("Then claim another task, without waiting. It takes the member's own token."),
      })
      .check(withinBytes(limits.resultBytes)),
    output: z.object({
      ...task.shape,
      next: nextClaim.optional().describe("The claim that `next` asked for."),
    }),
    tokenAt: ["next", "attempt", "token"],
    neverLimited: true,
  },
  "attempts.fail": {
    ...onAttempt,
    summary: "End the attempt as failed. The task is tried again while it has attempts left.",
    path: `${W}/attempts/{id}/fail`,
    input: z.strictObject({
      ...report,
      reason: note.describe("What went wrong; the next attempt is told."),
      retry: z.boolean().default(true).describe("False fails the task for good."),
      reject: z
        .boolean()
        .optional()
        .describe("Fails it for good and, in a partner's run, rejects that with this reason."),
      retryAt: moment
        .optional()
        .describe("When a provider will serve again. No attempt is used up."),
      holds: z
        .enum(["role", "task"])
        .default("role")
        .describe(
          "What waits for `retryAt`: every claim of the caller's role, or this task alone.",
        ),
    }),
    neverLimited: true,
  },
  "attempts.release": {
    ...onAttempt,
    summary: "Give the task back unfinished, without using up an attempt.",
    path: `${W}/attempts/{id}/release`,
    input: z.strictObject({ ...report, reason: note.optional() }),
    neverLimited: true,
  },
} as const satisfies Record<string, Operation>;
