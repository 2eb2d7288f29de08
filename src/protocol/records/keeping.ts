import { z } from "zod";
import { time } from "../values.ts";

export const size = z
  .object({
    state: z
      .enum(["ok", "warning", "full"])
      .describe("`warning` from `warnAt`, and `full` from `fullAt`, when new work is refused."),
    bytes: z.int().describe("The world's database. What is in R2 does not count."),
    warnAt: z.int(),
    fullAt: z.int(),
    moved: z
      .object({ events: z.int(), tasks: z.int(), bytes: z.int() })
      .describe("What retention has moved to R2."),
    nextMoveAt: time.nullable().describe("When more comes of age; null if nothing will."),
  })
  .meta({ id: "Size" });
export type Size = z.infer<typeof size>;
