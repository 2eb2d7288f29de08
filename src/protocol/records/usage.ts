import { z } from "zod";
import { limits } from "../limits.ts";
import { time } from "../values.ts";

export const billingPeriod = z
  .string()
  .max(limits.timeChars, { abort: true })
  .refine(
    (text) => z.iso.date().safeParse(text.length === 7 ? `${text}-01` : text).success,
    "must be a month, such as 2030-01, or a day, such as 2030-01-31",
  )
  .optional()
  .describe("A month or a day, in UTC: `2030-01` or `2030-01-31`. This month, unless set.");

const amounts = z.object({
  runs: z.int().describe("Started."),
  tasks: z.int().describe("Created, with those that the world makes, such as reviews."),
  attempts: z.int().describe("Started."),
  events: z.int(),
  storedBytes: z.int().describe("Database and artifacts: the most that a day ended with."),
  reported: z.record(z.string(), z.number()).describe("What agents reported, by unit."),
});
export type Amounts = z.infer<typeof amounts>;

export const statement = z
  .object({
    period: z.string(),
    upTo: time.describe("All that was used before this is counted."),
    ...amounts.shape,
    days: z
      .array(z.object({ day: z.string(), ...amounts.shape }))
      .describe("Those on which something changed."),
  })
  .meta({ id: "Statement" });
export type Statement = z.infer<typeof statement>;

export const worldUsage = z
  .object({ id: z.string(), name: z.string(), ...amounts.shape, deletedAt: time.nullable() })
  .meta({ id: "WorldUsage" });
