import { z } from "zod";
import { time } from "../values.ts";
import { planInputs, planSummary, templateFields } from "./stored-plans.ts";
import { charterFields } from "./worlds.ts";

export const templatePlan = z.strictObject({ inputs: planInputs.default({}), ...templateFields });

export const templateSummary = z.object({
  name: z.string(),
  version: z.int(),
  worlds: z.int().describe("How many follow it."),
  behind: z.int().describe("How many of those do not have its latest version yet."),
  createdAt: time.describe("When this version was stored."),
});

export const template = z
  .object({
    ...templateSummary.shape,
    charter: z.object(charterFields),
    plans: z.record(z.string(), z.object({ ...templateFields, inputs: planSummary.shape.inputs })),
    problems: z
      .array(z.object({ world: z.string(), detail: z.string() }))
      .describe("The first worlds that could not take it. They are tried again."),
  })
  .meta({ id: "Template" });
export type Template = z.infer<typeof template>;
