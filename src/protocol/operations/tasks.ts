import { z } from "zod";
import { defaults, limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, W } from "../operation.ts";
import { metadata, plan, taskFields } from "../records/plans.ts";
import { attempt, dependencyResult, run, task, taskState } from "../records/tasks.ts";
import { duration, id, note, page, paging, wait } from "../values.ts";

const inWorld = { object: "world", callers: ANYONE_INSIDE } as const;
const taskId = id.describe("The task's id.");

export const taskOperations = {
  "runs.create": {
    ...inWorld,
    summary: "Start a run from a plan, which is stored whole or not at all.",
    method: "POST",
    path: `${W}/runs`,
    input: plan,
    output: z.object({
      ...run.shape,
      tasks: z.record(z.string(), z.string()).describe("Each task's id by its key."),
    }),
    creates: true,
    bodyLimit: "planBytes",
  },
  "runs.get": {
    ...inWorld,
    summary: "Read a run, or wait for its end.",
    method: "GET",
    path: `${W}/runs/{id}`,
    input: z.strictObject({
      id: id.describe("The run's id."),
      wait: wait.optional().describe("How long to wait for its end."),
    }),
    output: run,
  },
  "runs.list": {
    ...inWorld,
    summary: "List runs, newest first.",
    method: "GET",
    path: `${W}/runs`,
    input: z.strictObject(paging),
    output: page(run),
  },
  "tasks.create": {
    ...inWorld,
    summary: "Create a task: a run of its own or, with `parent`, a part of a live run.",
    method: "POST",
    path: `${W}/tasks`,
    input: z.strictObject({
      ...taskFields,
      parent: id.optional().describe("The id of the run, or of a task in it, to add it below."),
      metadata: metadata.optional(),
    }),
    output: task,
    creates: true,
  },
  "tasks.get": {
    ...inWorld,
    summary: "Read a task.",
    method: "GET",
    path: `${W}/tasks/{id}`,
    input: z.strictObject({ id: taskId }),
    output: task,
  },
  "tasks.list": {
    ...inWorld,
    summary: "List tasks, oldest first. The root of a plan is listed as a run, and not here.",
    method: "GET",
    path: `${W}/tasks`,
    input: z.strictObject({
      run: id.optional().describe("Only this run's."),
      state: taskState.optional().describe("Only those in this state."),
      ...paging,
    }),
    output: page(task),
  },
  "tasks.dependencies": {
    ...inWorld,
    summary: "List a task's dependencies, with their results.",
    method: "GET",
    path: `${W}/tasks/{id}/dependencies`,
    input: z.strictObject({ id: taskId, ...paging }),
    output: page(dependencyResult),
  },
  "tasks.attempts": {
    ...inWorld,
    summary: "List a task's attempts, with why each ended.",
    method: "GET",
    path: `${W}/tasks/{id}/attempts`,
    input: z.strictObject({ id: taskId, ...paging }),
    output: page(attempt),
  },
  "tasks.cancel": {
    ...inWorld,
    summary: "Cancel a task, or a run by its id, with everything below it.",
    method: "POST",
    path: `${W}/tasks/{id}/cancel`,
    input: z.strictObject({
      id: id.describe("The id of the task or run."),
      reason: note.optional(),
      grace: duration(0, limits.graceMaxMs)
        .default(defaults.grace)
        .describe("How long a live attempt gets to stop by itself."),
    }),
    output: task,
  },
} as const satisfies Record<string, Operation>;
