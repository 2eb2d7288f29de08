import { z } from "zod";
import { time } from "../values.ts";
import { member } from "./members.ts";
import { account } from "./policies.ts";
import { taskKind, taskState } from "./tasks.ts";

export const CONSOLE_PATH = "/console";

export const graphNode = z
  .object({
    id: z.string(),
    key: z.string(),
    title: z.string().describe("Its start."),
    kind: taskKind,
    state: taskState,
    parent: z.string().nullable(),
    dependsOn: z.array(z.string()).describe("The ids of all its dependencies."),
    role: z.string().nullable(),
    assignee: z.string().nullable(),
    budget: z.record(z.string(), account),
  })
  .meta({ id: "GraphNode" });
export type GraphNode = z.infer<typeof graphNode>;

export const activity = z
  .object({
    ...member.shape,
    asleep: z.boolean(),
    nextWake: time.nullable().describe("When its sleep or one of its schedules is next due."),
    unread: z.int().describe("Messages that it has not acknowledged; 0 to all but a tenant key."),
    holding: z
      .array(z.object({ task: z.string(), key: z.string(), title: z.string(), run: z.string() }))
      .describe("The first of the tasks that it holds."),
  })
  .meta({ id: "Activity" });
export type Activity = z.infer<typeof activity>;
