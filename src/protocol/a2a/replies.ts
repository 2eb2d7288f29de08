import { z } from "zod";
import { limits } from "../limits.ts";
import { address, id, label, legacyPart, named, part, proto } from "./shapes.ts";
import { A2A_STATES, type A2aPart } from "./wire.ts";

// What is read of a remote agent's card and replies. Those of 0.3 are given the form of 1.0.

const BY_NUMBER = ["TASK_STATE_UNSPECIFIED", ...A2A_STATES] as const;
const state = named(BY_NUMBER).pipe(z.enum(A2A_STATES));
const legacyState = z
  .string()
  .transform((word) => `TASK_STATE_${word.toUpperCase().replace("-", "_")}`)
  .pipe(z.enum(A2A_STATES));

const currentPart = part.transform((one) => one as A2aPart);
const olderPart = legacyPart.transform(({ kind, text = "", data, file }): A2aPart => {
  if (kind !== "file") return kind === "text" ? { text } : { data };
  const labels = { filename: file?.name, mediaType: file?.mimeType };
  return file?.uri === undefined
    ? { ...labels, raw: file?.bytes ?? "" }
    : { ...labels, url: file.uri };
});

function shapesOf(state: z.ZodType<(typeof A2A_STATES)[number]>, part: z.ZodType<A2aPart>) {
  // A text that was streamed may have a part for each word.
  const parts = z.array(part).default([]);
  const metadata = z.record(z.string(), z.unknown()).default({});
  const message = proto({ messageId: label.optional(), parts, metadata });
  const task = proto({
    id,
    contextId: label.optional(),
    status: proto({ state, message: message.optional(), timestamp: label.optional() }),
    artifacts: z
      .array(proto({ name: z.string().optional(), parts }))
      .max(limits.a2aArtifacts)
      .default([]),
  });
  return { message, task };
}

const current = shapesOf(state, currentPart);
const older = shapesOf(legacyState, olderPart);

export type RemoteTask = z.output<typeof current.task>;
export type RemoteMessage = z.output<typeof current.message>;
/** A send is answered with one of the two. */
export type Sent = { task?: RemoteTask | undefined; message?: RemoteMessage | undefined };

export const REPLIES = {
  task: current.task,
  sent: proto({ task: current.task.optional(), message: current.message.optional() }).refine(
    ({ task, message }) => task ?? message,
    "must have a task or a message",
  ),
  list: proto({ tasks: z.array(current.task).default([]) }),
};

export const LEGACY_REPLIES = {
  task: older.task,
  sent: z.preprocess(
    (reply) => (Object(reply).kind === "message" ? { message: reply } : { task: reply }),
    z.object({ task: older.task.optional(), message: older.message.optional() }),
  ),
};

const word = z.string().max(limits.keyChars);

/** A card of either version. One of 0.3 has its interface at the top. */
export const remoteCard = proto({
  name: z.string(),
  supportedInterfaces: z
    .array(
      proto({
        url: z.string(),
        protocolBinding: word,
        protocolVersion: word.default("1.0"),
        tenant: label.optional(),
      }),
    )
    .default([]),
  url: address.optional(),
  preferredTransport: word.default("JSONRPC"),
  additionalInterfaces: z.array(proto({ url: z.string(), transport: word })).default([]),
  capabilities: proto({ pushNotifications: z.boolean().optional() }).optional(),
  skills: z.array(proto({ id: word })).default([]),
});
export type RemoteCard = z.output<typeof remoteCard>;
