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

export const erasureStages = [
  "files",
  "texts",
  "rows",
  "agents",
  "rooms",
  "index",
  "merge",
] as const;

export const places = z.object({
  rows: z.int().describe("The world's own rows."),
  files: z.int().describe("Versions of artifacts, and scratch files."),
  bundles: z.int().describe("Objects that retention has moved to R2."),
  agents: z.int().describe("Rows of agents' private space."),
  rooms: z.int().describe("Rows of rooms' transcripts."),
  index: z.int().describe("Records that were indexed again."),
});
export type Places = z.infer<typeof places>;

export const erasure = z
  .object({
    id: z.string(),
    state: z.enum(["running", "done", "failed"]),
    mark: z.string().describe("What stands where the secret stood starts with this."),
    progress: z
      .object({ pass: z.int(), stage: z.enum(erasureStages) })
      .nullable()
      .describe("Where it stands while it runs."),
    places: places.describe("How many it has changed."),
    problem: z.string().nullable().describe("Why it failed."),
    createdBy: z.string().describe("The id of the tenant key."),
    createdAt: time,
    endedAt: time.nullable(),
  })
  .meta({ id: "Erasure" });
export type Erasure = z.infer<typeof erasure>;
