import { z } from "zod";
import { A2A_STATES } from "../a2a/wire.ts";
import { limits } from "../limits.ts";
import { duration, jsonObject, time } from "../values.ts";

export const A2A_PATH = "/a2a/{tenant}/{world}";

export const rate = z.strictObject({
  messages: z.int().min(1).max(limits.partnerRate),
  per: duration(limits.intervalMinMs, limits.idempotencyMs),
});
export type Rate = z.infer<typeof rate>;

export const partner = z
  .object({
    id: z.string(),
    name: z.string(),
    state: z.enum(["active", "revoked"]),
    skills: z.array(z.string()).describe("The ids of the skills that it may use."),
    rate: z.object(rate.shape),
    budget: z.record(z.string(), z.object({ total: z.int(), spent: z.int() })),
    tasks: z.int().describe("How many it has started."),
    openTasks: z.int(),
    createdAt: time,
  })
  .meta({ id: "Partner" });
export type Partner = z.infer<typeof partner>;

export const partnerWithToken = z.object({
  ...partner.shape,
  token: z.string(),
  url: z.string().describe("The world's A2A address."),
});

const file = z.object({
  name: z.string(),
  mediaType: z.string().nullable(),
  ref: z.string().optional().describe("The artifact that holds it."),
  size: z.int().optional(),
  url: z.string().optional().describe("In place of `ref`, if it was not fetched."),
});

/** A partner's message, as a worker is given it. */
export const contents = z.object({
  messageId: z.string(),
  text: z.string().describe("Its text parts, with a blank line between two."),
  data: z.unknown().describe("Its data part, or a list of them if it has several."),
  files: z.array(file).describe("Its files, and any text or data too long to stand here."),
  metadata: jsonObject,
});
export type Contents = z.infer<typeof contents>;

export const exchangeSummary = z.object({
  id: z.string().describe("The run's id, which is also the A2A task's."),
  partner: z.string().describe("The partner's name."),
  skill: z.string(),
  contextId: z.string(),
  state: z.enum(A2A_STATES).describe("As the partner sees it."),
  updatedAt: time,
});
export type ExchangeSummary = z.infer<typeof exchangeSummary>;

export const exchange = z
  .object({
    ...exchangeSummary.shape,
    messages: z
      .array(z.object({ from: z.enum(["partner", "world"]), ...contents.shape }))
      .describe("The latest that went either way, oldest first."),
    artifacts: z.array(z.string()).describe("The names of the outputs that have left."),
    pushes: z.array(
      z.object({
        id: z.string(),
        origin: z.string(),
        pending: z.boolean(),
        error: z.string().nullable().describe("Why its last delivery failed."),
      }),
    ),
  })
  .meta({ id: "Exchange" });
export type Exchange = z.infer<typeof exchange>;
