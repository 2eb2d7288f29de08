import { z } from "zod";
import { limits } from "../limits.ts";
import { jsonObject, line, recordOf, time } from "../values.ts";
import { actor } from "./members.ts";
import { plan } from "./plans.ts";

export const inputName = z
  .string()
  .max(limits.nameChars)
  .regex(
    /^[\p{L}_][\p{L}\p{N}_-]*$/u,
    "must be letters, digits, _ and -, and not start with a digit",
  );

const inputType = z.enum(["string", "number", "integer", "boolean", "json", "file"]);

const planInput = z.strictObject({
  type: inputType,
  description: line.optional(),
  default: z.unknown().optional().describe("Without one, it is required."),
  enum: z
    .array(z.union([z.string().max(limits.titleChars), z.number()]))
    .min(1)
    .max(limits.listItems)
    .optional(),
});
export type PlanInput = z.infer<typeof planInput>;

export const planInputs = recordOf(
  inputName,
  z.union([inputType.transform((type): PlanInput => ({ type })), planInput]),
  limits.listItems,
);

/** A plan's fields. They are checked once their placeholders are known. */
export const templateFields = Object.fromEntries(
  Object.keys(plan.shape).map((field) => [
    field,
    z.unknown().optional().describe("As in a plan, with placeholders."),
  ]),
) as Record<keyof typeof plan.shape, z.ZodOptional<z.ZodUnknown>>;

export const planSummary = z.object({
  name: z.string(),
  version: z.int(),
  inputs: z.record(z.string(), z.object(planInput.shape)),
  author: actor,
  createdAt: time,
});

export const storedPlan = z
  .object({ ...planSummary.shape, plan: jsonObject })
  .meta({ id: "StoredPlan" });
export type StoredPlan = z.infer<typeof storedPlan>;

export const signature = z
  .enum(["standard", "github", "none"])
  .describe(
    "How deliveries are signed: as Standard Webhooks, as GitHub does, or by the URL alone.",
  );

export const trigger = z
  .object({
    id: z.string(),
    name: z.string(),
    plan: z.string(),
    version: z.int().nullable(),
    signature,
    inputs: jsonObject,
    when: jsonObject,
    deliveries: z.int().describe("How many have started a run."),
    createdAt: time,
  })
  .meta({ id: "Trigger" });
export type Trigger = z.infer<typeof trigger>;

export const triggered = z.object({
  outcome: z.enum(["started", "duplicate", "ignored"]),
  run: z.string().nullable(),
});
export type Triggered = z.infer<typeof triggered>;

export const TRIGGER_PATH = "/v1/triggers/{token}";
