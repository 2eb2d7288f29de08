import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { ANYONE_INSIDE, MEMBERS, type Operation, W } from "../operation.ts";
import { addressFields } from "../records/addresses.ts";
import { member, memberWithToken } from "../records/members.ts";
import { keyedTask } from "../records/plans.ts";
import { effect, request } from "../records/requests.ts";
import { usage } from "../records/results.ts";
import { task } from "../records/tasks.ts";
import { roleDraft } from "../records/worlds.ts";
import {
  duration,
  id,
  json,
  key,
  lines,
  name,
  note,
  page,
  paging,
  period,
  prose,
  reference,
  withinBytes,
} from "../values.ts";

const onAttempt = { method: "POST", object: "world", callers: MEMBERS, onAttempt: true } as const;
const attemptId = id.describe("The attempt's id.");
const report = { id: attemptId, usage: usage.optional() };

const parked = z.boolean().describe("Whether the attempt has ended, so that the task can wait.");
const details = json(limits.effectBytes).optional().describe("What exactly is to be done.");
const asking = {
  expires: period.default(defaults.requestExpiry).describe("How long to wait for an answer."),
  again: z.boolean().default(false).describe("Ask anew, though the task has asked this before."),
};
const asked = z.object({ parked, request });

export const delegationOperations = {
  "attempts.delegate": {
    ...onAttempt,
    summary: "Add children that the task lacks, and end the attempt while any child is unfinished.",
    path: `${W}/attempts/{id}/delegate`,
    input: z.strictObject({
      ...report,
      tasks: z.array(keyedTask).max(limits.childrenPerTask).default([]).describe("The children."),
    }),
    output: z.object({
      parked,
      tasks: z.record(z.string(), z.string()).describe("Each child's id by the key given."),
    }),
  },
  "attempts.spawn": {
    ...onAttempt,
    summary:
      "Make a sub-agent for one child task. Any worker of its role runs it, as the sub-agent.",
    path: `${W}/attempts/{id}/spawn`,
    input: z.strictObject({
      id: attemptId,
      task: keyedTask.describe("Its task. The same key gives the same sub-agent."),
      name: name.optional().describe("Made up unless set."),
      ...roleDraft.pick({ operations: true, read: true, write: true }).shape,
    }),
    output: z.object({ agent: memberWithToken, task }),
    creates: true,
    tokenAt: ["agent", "token"],
  },
  "agents.cancel": {
    summary: "Cancel a sub-agent's task. The sub-agent is retired once that has ended.",
    method: "POST",
    path: `${W}/agents/{agent}/cancel`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({
      agent: name.describe("The sub-agent's name or id."),
      reason: note.optional(),
      grace: duration(0, limits.graceMaxMs).default(defaults.grace),
    }),
    output: member,
  },
  "attempts.handoff": {
    ...onAttempt,
    summary: "Hand the task to a peer, with what it needs to go on.",
    path: `${W}/attempts/{id}/handoff`,
    input: z
      .strictObject({
        ...report,
        ...addressFields,
        remaining: prose.describe("What is left to do."),
        facts: lines.default([]).describe("What has been confirmed."),
        constraints: lines.default([]).describe("What must be kept to."),
        references: z.array(reference).max(limits.listItems).default([]),
      })
      .check(withinBytes(limits.inputBytes)),
    output: task,
  },
  "attempts.ask": {
    ...onAttempt,
    summary: "Ask a question. The attempt ends; asked again by the next, it gives the answer.",
    path: `${W}/attempts/{id}/ask`,
    input: z.strictObject({ ...report, question: note, ...addressFields, ...asking }),
    output: asked,
  },
  "attempts.request": {
    ...onAttempt,
    summary: "Ask for permission for one action. Unless the charter decides, the attempt ends.",
    path: `${W}/attempts/{id}/request`,
    input: z.strictObject({
      ...report,
      action: name.describe("One of the charter's `actions`, or any other name."),
      details,
      effect: key
        .optional()
        .describe("The key of the effect that it is for, to hold several grants for one action."),
      reason: note.optional().describe("Why, for whoever decides."),
      ...asking,
    }),
    output: asked,
  },
  "effects.begin": {
    ...onAttempt,
    everyRole: true,
    summary: "Record an outside effect before doing it. If it answers `done`, do not do it again.",
    path: `${W}/attempts/{id}/effects`,
    input: z.strictObject({
      id: attemptId,
      key: key.describe("Names the effect within its task."),
      repeatable: z.boolean().default(false).describe("Whether doing it twice is harmless."),
      action: name.optional().describe("The charter's action that it is; the key unless set."),
      details,
    }),
    output: effect,
  },
  "effects.confirm": {
    ...onAttempt,
    everyRole: true,
    summary: "Record that an effect was done, with its result, or that it certainly was not.",
    path: `${W}/attempts/{id}/effects/confirm`,
    input: z.strictObject({
      id: attemptId,
      key,
      happened: z.boolean().default(true).describe("False forgets the effect."),
      result: json(limits.effectBytes).optional(),
    }),
    output: effect,
    neverLimited: true,
  },
  "effects.list": {
    summary: "List a task's effects by key.",
    method: "GET",
    path: `${W}/tasks/{id}/effects`,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({ id: id.describe("The task's id."), ...paging }),
    output: page(effect),
  },
} as const satisfies Record<string, Operation>;
