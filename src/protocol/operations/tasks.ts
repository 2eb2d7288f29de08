import { z } from "zod";
import { ANYONE_INSIDE, type Operation, W } from "../operation.ts";
import { dependsOn, metadata, runRequest, taskFields } from "../records/plans.ts";
import { attempt, dependencyResult, run, task, taskKind, taskState } from "../records/tasks.ts";
import { runTopology } from "../records/topology.ts";
import { why } from "../records/why.ts";
import { id, name, page, paging, wait } from "../values.ts";

const inWorld = { object: "world", callers: ANYONE_INSIDE } as const;
const taskId = id.describe("The task's id.");

export const taskOperations = {
  "runs.create": {
    ...inWorld,
    summary:
      "Start a run from a plan, given whole or by its name. It is stored whole or not at all.",
    method: "POST",
    path: `${W}/runs`,
    input: runRequest,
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
  "runs.topology": {
    ...inWorld,
    summary: "Whether a run's agents should now isolate, share or join, why, and what is applied.",
    method: "GET",
    path: `${W}/runs/{id}/topology`,
    input: z.strictObject({ id: id.describe("The run's id.") }),
    output: runTopology,
  },
  "tasks.create": {
    ...inWorld,
    summary: "Create a task: a run of its own or, with `parent`, a part of a live run.",
    method: "POST",
    path: `${W}/tasks`,
    input: z.strictObject({
      ...taskFields,
      parent: id.optional().describe("The id of the run, or of a task in it, to add it below."),
      replaces: id
        .optional()
        .describe("An ended child of the same parent, which then no longer counts."),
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
    summary: "List tasks, oldest first. The root of a plan is listed only for the kind `group`.",
    method: "GET",
    path: `${W}/tasks`,
    input: z.strictObject({
      run: id.optional().describe("Only this run's."),
      state: taskState.optional().describe("Only those in this state."),
      assignee: name
        .optional()
        .describe("Only the unfinished ones that are assigned to this member."),
      kind: taskKind.optional().describe("Only those of this kind."),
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
  "tasks.children": {
    ...inWorld,
    summary: "List a task's children, with their results.",
    method: "GET",
    path: `${W}/tasks/{id}/children`,
    input: z.strictObject({
      id: taskId,
      history: z
        .boolean()
        .default(false)
        .describe("Also its reviews and questions, and replaced children."),
      ...paging,
    }),
    output: page(dependencyResult),
  },
  "tasks.why": {
    ...inWorld,
    summary: "What a task or run waits for, traced to the root cause: who can act, and until when.",
    method: "GET",
    path: `${W}/tasks/{id}/why`,
    input: z.strictObject({ id: taskId }),
    output: why,
  },
  "tasks.link": {
    ...inWorld,
    summary: "Give a task that is not running more dependencies.",
    method: "POST",
    path: `${W}/tasks/{id}/dependencies`,
    input: z.strictObject({ id: taskId, dependsOn: dependsOn.describe("Ids or keys in its run.") }),
    output: task,
  },
} as const satisfies Record<string, Operation>;
