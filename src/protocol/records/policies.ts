import { z } from "zod";
import { limits } from "../limits.ts";
import { name, period, recordOf } from "../values.ts";
import { addressFields } from "./addresses.ts";

const amounts = recordOf(name, z.int().min(1).max(limits.usageAmount), limits.usageUnits);

export const budgetFields = {
  budget: amounts
    .optional()
    .describe(
      "The most that it and all below it may use, by unit. The world itself counts `seconds`.",
    ),
  reserve: amounts
    .optional()
    .describe("The part of the budget that is kept for merging and recovery."),
};

export const account = z.object({
  total: z.int(),
  reserve: z.int(),
  spent: z.int().describe("By the task and all below it."),
  carved: z.int().describe("Set aside for funded tasks below it, and not yet spent."),
  funded: z.boolean().describe("Whether it has been carved from the budget above it."),
});
export type Account = z.infer<typeof account>;

export const guards = z.strictObject({
  sameErrors: z
    .int()
    .min(2)
    .max(limits.maxAttempts)
    .optional()
    .describe("Failures in a row with one reason."),
  stalledFor: period.optional().describe("Heartbeats with no new progress note and no new usage."),
  maxSteps: z
    .int()
    .min(1)
    .max(limits.usageAmount)
    .optional()
    .describe("Usage of the unit `steps`."),
  unclaimedFor: period.optional().describe("Time spent ready while nobody works on its queue."),
});
export type Guards = z.infer<typeof guards>;

export const failurePolicy = z.union([
  z.enum(["retry", "skip", "continue", "replan", "failParent"]),
  z.strictObject({
    replace: z.strictObject(addressFields).describe("Who gets a second go at it."),
  }),
]);
