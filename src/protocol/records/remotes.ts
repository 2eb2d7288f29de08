import { z } from "zod";
import { limits } from "../limits.ts";
import { duration, name, period, url } from "../values.ts";

/** Where a remote agent's pushes go. */
export const CALLBACK_PATH = "/v1/callbacks/{token}";

export const remoteFields = {
  url: url.describe("Its base address, or that of its card."),
  endpoint: url.optional().describe("Where to send, in place of the address that its card gives."),
  header: z
    .string()
    .regex(
      /^(?!(host|accept|connection|a2a-.*|content-.*|transfer-.*)$)[a-z][a-z\d-]{0,63}$/i,
      "must be the name of a header for keys, such as X-API-Key",
    )
    .optional()
    .describe("The header that takes the credential as it is; a bearer token unless set."),
  skill: name.optional().describe("The id of the skill to ask for, sent as `metadata.skillId`."),
  sends: z
    .array(z.enum(["dependencies", "feedback"]))
    .max(2)
    .default([])
    .describe("What leaves besides a task's own inputs: upstream results, or why work came back."),
  concurrency: z
    .int()
    .min(1)
    .max(limits.remoteCalls)
    .default(16)
    .describe("How many tasks it holds at once."),
  timeout: period.default("1h").describe("How long it may take before the attempt fails."),
  patience: duration(0, limits.leaseMaxMs)
    .default("2m")
    .describe("How long it may be out of reach before the attempt fails."),
};
export type RemoteSettings = z.output<z.ZodObject<typeof remoteFields>>;

const reach = z.object({
  name: z.string(),
  skills: z.array(z.string()).describe("The ids of its first public skills."),
  url: z.string().describe("Where tasks are sent."),
  binding: z.enum(["JSONRPC", "HTTP+JSON"]),
  version: z.enum(["1.0", "0.3"]),
  tenant: z.string().optional(),
  pushes: z.boolean().describe("Whether it is asked to push. It is polled all the same."),
});
export type Reach = z.infer<typeof reach>;

export const remote = z
  .object({
    id: z.string().describe("The member's id."),
    name: z.string(),
    role: z.string(),
    ...remoteFields,
    hasCredential: z.boolean(),
    card: reach.describe("What was taken from its card when it was last put."),
    version: z.int().describe("Grows when a setting, the credential or the card changes."),
    calls: z
      .array(
        z.object({
          task: z.string(),
          remoteTask: z.string().nullable().describe("Its own id for it, once it has said."),
          state: z.string().nullable().describe("The A2A state that it last gave."),
          problem: z.string().nullable().describe("Why it is out of reach."),
        }),
      )
      .describe("The first of the tasks that it has been sent and has not finished."),
  })
  .meta({ id: "Remote" });
export type Remote = z.infer<typeof remote>;
