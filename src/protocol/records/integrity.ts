import { z } from "zod";

export const worldFault = z
  .object({
    check: z
      .enum(["log", "records", "budgets", "bytes", "hanging"])
      .describe("The kind of invariant that is broken."),
    subject: z.string().describe("The record's id or reference."),
    detail: z.string(),
  })
  .meta({ id: "WorldFault" });
export type WorldFault = z.infer<typeof worldFault>;

export const integrity = z
  .object({
    faults: z.array(worldFault).describe("Those found in this page."),
    checked: z
      .object({ records: z.int(), events: z.int(), files: z.int() })
      .describe("How many this page looked at."),
    cursor: z.string(),
    hasMore: z
      .boolean()
      .describe("The world is sound only if no page, up to the last, has a fault."),
  })
  .meta({ id: "Integrity" });
export type Integrity = z.infer<typeof integrity>;
