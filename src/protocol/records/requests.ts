import { z } from "zod";
import { time } from "../values.ts";

export const request = z
  .object({
    id: z.string(),
    kind: z.enum(["question", "permission"]),
    text: z.string().describe("The question, or the reason for the action."),
    action: z.string().nullable(),
    details: z.unknown(),
    task: z
      .string()
      .nullable()
      .describe("The task by which it is answered, if the charter did not."),
    outcome: z
      .enum(["answered", "approved", "refused", "expired", "void"])
      .nullable()
      .describe(
        "Null while it is open. `void` was approved, and then asked again with other details.",
      ),
    answer: z.string().nullable().describe("The answer, or the reason for the outcome."),
    output: z.unknown().describe("The answer's `output`."),
    by: z.string().nullable().describe("The name of whoever answered, or `charter`."),
    expiresAt: time.describe("When an open request, or an unused grant, expires."),
    used: z.boolean().describe("Whether an effect has used the grant."),
  })
  .meta({ id: "Request" });
export type Request = z.infer<typeof request>;

export const effect = z
  .object({
    key: z.string(),
    state: z.enum(["begun", "done"]).describe("`done` must not be done again."),
    result: z.unknown(),
    repeatable: z.boolean(),
    attempt: z.string().describe("The attempt that last began it."),
  })
  .meta({ id: "Effect" });
export type Effect = z.infer<typeof effect>;
