import { z } from "zod";
import { time } from "../values.ts";

const texts = z.array(z.string());

export const memberKind = z
  .enum(["agent", "person", "checker"])
  .describe("Only a person approves, and only a checker, such as CI, reports a check.");

export const member = z
  .object({
    id: z.string(),
    name: z.string(),
    role: z.string(),
    stage: z.string().nullable(),
    kind: memberKind,
    skills: texts,
    parent: z.string().nullable().describe("The id of the member that spawned it."),
    task: z.string().nullable().describe("The task that it was spawned for."),
    state: z.enum(["active", "revoked", "retired"]),
    createdAt: time,
  })
  .meta({ id: "Member" });
export type Member = z.infer<typeof member>;

export const actor = z
  .object({
    id: z.string(),
    name: z.string(),
    kind: z.enum([...memberKind.options, "tenant", "partner", "world"]),
  })
  .meta({ id: "Actor" });
export type Actor = z.infer<typeof actor>;

export const memberWithToken = z.object({ ...member.shape, token: z.string() });

const roleWithMembers = z.object({
  role: z.string(),
  members: texts.describe("The names of its first twenty members."),
});

export const me = z
  .object({
    ...member.shape,
    world: z.object({ name: z.string(), goal: z.string().nullable(), rules: texts }),
    duties: z
      .object({
        description: z.string().nullable(),
        instructions: z.string().nullable(),
        must: texts,
        mustNot: texts,
        minConfidence: z.number().nullable(),
      })
      .describe("What is and is not my job."),
    course: z
      .object({
        roles: texts,
        stages: z.array(z.object({ name: z.string(), role: z.string() })),
        task: z.string().nullable().describe("What must complete before the next stage."),
      })
      .describe("The roles and stages that I may move to."),
    relations: z
      .object({ above: z.array(roleWithMembers), below: z.array(roleWithMembers) })
      .describe("Who is above and below me."),
    taskSources: z
      .object({
        claim: z.string().nullable().describe("The route to claim at, if my role may claim."),
        role: z.string(),
        skills: texts,
        assignedBy: texts.describe("The roles that may give me work, besides the tenant."),
        holding: z.array(z.object({ attempt: z.string(), task: z.string(), expiresAt: time })),
      })
      .describe("Where my tasks come from."),
    channels: z
      .array(z.object({ operation: z.string(), route: z.string(), summary: z.string() }))
      .describe("How I report."),
    reach: z
      .object({ operations: texts, read: texts, write: texts, assigns: texts })
      .describe("What I may touch."),
  })
  .meta({ id: "Me" });
export type Me = z.infer<typeof me>;
