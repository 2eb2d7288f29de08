import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, W } from "../operation.ts";
import { addressFields } from "../records/addresses.ts";
import { task } from "../records/tasks.ts";
import { world } from "../records/worlds.ts";
import { duration, id, json, key, note } from "../values.ts";

const onTask = { method: "POST", object: "world", callers: ANYONE_INSIDE, output: task } as const;
const taskId = id.describe("The id of the task or run.");
const advice = note.optional().describe("Shown to the next attempt, as the task's `advice`.");
const grace = duration(0, limits.graceMaxMs)
  .default(defaults.grace)
  .describe("How long a live attempt gets to stop by itself.");

export const steeringOperations = {
  "tasks.cancel": {
    ...onTask,
    summary: "Cancel a task, or a run by its id, with everything below it.",
    path: `${W}/tasks/{id}/cancel`,
    input: z.strictObject({ id: taskId, reason: note.optional(), grace }),
  },
  "tasks.pause": {
    ...onTask,
    summary: "Start nothing more of a task or run. Live attempts finish, and deadlines still hold.",
    path: `${W}/tasks/{id}/pause`,
    input: z.strictObject({ id: taskId }),
  },
  "tasks.resume": {
    ...onTask,
    summary: "Undo a pause.",
    path: `${W}/tasks/{id}/resume`,
    input: z.strictObject({ id: taskId }),
  },
  "tasks.retry": {
    ...onTask,
    summary:
      "Clone an unfinished or stale task with the dependants that it spoilt, or all such of a run.",
    path: `${W}/tasks/{id}/retry`,
    input: z.strictObject({ id: taskId, advice }),
    creates: true,
  },
  "tasks.reaffirm": {
    ...onTask,
    summary: "Say that a stale result still holds. What was stale only through it is cleared too.",
    path: `${W}/tasks/{id}/reaffirm`,
    input: z.strictObject({ id: id.describe("The task's id.") }),
  },
  "tasks.reassign": {
    ...onTask,
    summary: "Give a task to someone else. A live attempt is told to stop.",
    path: `${W}/tasks/{id}/reassign`,
    input: z.strictObject({ id: taskId, ...addressFields, advice, grace }),
  },
  "tasks.unblock": {
    ...onTask,
    summary: "Let a blocked task go on.",
    path: `${W}/tasks/{id}/unblock`,
    input: z.strictObject({
      id: taskId,
      advice,
      effect: key
        .optional()
        .describe("The unconfirmed effect being decided, if there are several."),
      happened: z.boolean().optional().describe("Whether the unconfirmed effect took place."),
      result: json(limits.effectBytes).optional().describe("Its result, if it did."),
    }),
  },
  "worlds.stop": {
    ...onTask,
    summary: "Stop the whole world: nothing is claimed, and live attempts are told to stop.",
    path: `${W}/stop`,
    input: z.strictObject({ reason: note.optional(), grace }),
    output: world,
    neverLimited: true,
  },
  "worlds.resume": {
    ...onTask,
    summary: "Let a stopped world go on, and end any hold that a provider put on a role.",
    path: `${W}/resume`,
    input: z.strictObject({}),
    output: world,
  },
} as const satisfies Record<string, Operation>;
