import { z } from "zod";
import { limits } from "./limits.ts";
import { type Operation, W } from "./operation.ts";
import { problem } from "./refusals.ts";

export const SOCKET_PATH = `${W}/socket`;
/** A browser can set no header on a socket but its subprotocols, so the token is offered as one. */
export const SOCKET_PROTOCOL = "sharedworld.calls";
export const BEARER_PROTOCOL = "bearer.";

const callId = z.union([z.int(), z.string().max(limits.nameChars)]);
export type CallId = z.infer<typeof callId>;

export const framedCall = z.strictObject({
  id: callId.describe("Yours; it comes back with the answer."),
  operation: z.string().max(limits.nameChars).describe("Its name, such as `tasks.create`."),
  input: z.unknown().optional().describe("All its fields, those of the route's path too."),
  token: z
    .string()
    .max(limits.tokenChars)
    .optional()
    .describe("In a batch, the request's own unless set."),
  attempt: z.string().min(1).max(limits.nameChars).optional().describe("As the `Attempt` header."),
  idempotencyKey: z
    .string()
    .min(1)
    .max(limits.idempotencyKeyChars)
    .optional()
    .describe("In a batch, made from the request's key and the call's place unless set."),
  traceparent: z.string().max(limits.noteChars).optional().describe("As the header."),
  tracestate: z.string().max(limits.noteChars).optional().describe("As the header."),
});
export type FramedCall = z.infer<typeof framedCall>;

export const framedAnswer = z.object({
  id: callId.nullable().describe("Null if the call had none that could be read."),
  status: z.int().describe("The status that its own route would have answered."),
  requestId: z.string(),
  output: z.unknown().optional(),
  problem: problem.optional(),
});

export type FramedAnswer = z.infer<typeof framedAnswer> & {
  /** Set on a socket if the call's wait is not over. It is to be sent again, with these fields, when stirred. */
  dozing?: object;
};

/** What a world sends on a socket for calls. A problem is followed by the socket's closing. */
export type WorldFrame =
  | { type: "answers"; answers: FramedAnswer[] }
  | { type: "stir" }
  | { type: "mark"; mark: string }
  | { type: "problem"; problem: z.infer<typeof problem> };

/** Whether an operation may be one of the calls of a socket's frame or of a batch. */
export function travelsInFrames({ path, object, bytes, callers, alone }: Operation): boolean {
  const isOfInsiders = callers.includes("member") || callers.includes("tenant");
  return path.startsWith(W) && object !== "tenant" && isOfInsiders && !bytes && !alone;
}
