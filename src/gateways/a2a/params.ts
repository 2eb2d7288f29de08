import { z } from "zod";
import {
  address,
  id,
  label,
  legacyPart,
  metadata,
  named,
  part,
  plainLine,
  proto,
} from "../../protocol/a2a/shapes.ts";
import { A2A_STATES, METADATA } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import { time } from "../../protocol/values.ts";

// The SDK coerces whatever it is given, so every request is checked here first.

/** ProtoJSON may write a number as text, and so does a query. */
const count = (least: number, most = 2 ** 31 - 1) =>
  z
    .preprocess(
      (value) => (typeof value === "string" && /^-?\d{1,10}$/.test(value) ? Number(value) : value),
      z.int().min(least).max(most),
    )
    .optional();

const labels = z.array(z.string().max(limits.urlChars)).max(limits.listItems).optional();
const secret = plainLine(limits.apiKeyChars);
const scheme = z.string().regex(/^[\w.+-]{1,64}$/, "must be a scheme's name, such as Bearer");

/** The keys that choose a skill and count hops. */
export const routing = z.object({
  [METADATA.skill]: z.string().max(limits.nameChars).optional(),
  [METADATA.hops]: z.int().min(0).default(0),
});

const messageFields = <Part extends z.ZodType>(part: Part) => ({
  messageId: id,
  contextId: label.optional(),
  taskId: label.optional(),
  parts: z.array(part).min(1).max(limits.a2aParts),
  metadata,
  extensions: labels,
  referenceTaskIds: labels,
});

const pushFields = {
  id: label.optional(),
  url: address,
  token: secret,
  authentication: proto({ scheme, credentials: secret }).optional(),
};

const role = z.preprocess((value) => (value === 1 ? "ROLE_USER" : value), z.literal("ROLE_USER"));

const send = proto({
  message: proto({ ...messageFields(part), role }),
  configuration: proto({
    acceptedOutputModes: labels,
    taskPushNotificationConfig: proto(pushFields).optional(),
    historyLength: count(0),
    returnImmediately: z.boolean().optional(),
  }).optional(),
  metadata,
});

const onTask = proto({ id });
const reading = proto({ id, historyLength: count(0) });
const onPush = proto({ taskId: id, id });
const pageToken = z.string().max(limits.cursorChars).optional();

export const PARAMS = {
  SendMessage: send,
  SendStreamingMessage: send,
  GetTask: reading,
  ListTasks: proto({
    contextId: label.optional(),
    status: named(["TASK_STATE_UNSPECIFIED", ...A2A_STATES]).optional(),
    pageSize: count(1, limits.listItems),
    pageToken,
    historyLength: count(0),
    statusTimestampAfter: time.optional(),
    includeArtifacts: z.boolean().optional(),
  }),
  CancelTask: onTask,
  SubscribeToTask: onTask,
  CreateTaskPushNotificationConfig: proto({ ...pushFields, taskId: id }),
  GetTaskPushNotificationConfig: onPush,
  ListTaskPushNotificationConfigs: proto({ taskId: id, pageSize: count(0), pageToken }),
  DeleteTaskPushNotificationConfig: onPush,
  GetExtendedAgentCard: proto({}),
} satisfies Record<string, z.ZodType<object>>;
export type Method = keyof typeof PARAMS;

const legacyPush = proto({
  ...pushFields,
  authentication: proto({
    // 1.0 has room for one, and the SDK would log the others.
    schemes: z
      .array(scheme)
      .min(1)
      .transform((all) => all.slice(0, 1)),
    credentials: secret,
  }).optional(),
});

const legacySend = proto({
  message: proto({ ...messageFields(legacyPart), role: z.literal("user") }),
  configuration: proto({
    acceptedOutputModes: labels,
    pushNotificationConfig: legacyPush.optional(),
    historyLength: count(0),
    blocking: z.boolean().default(true),
  }).optional(),
  metadata,
});

export const LEGACY_PARAMS: Record<string, z.ZodType<object>> = {
  "message/send": legacySend,
  "message/stream": legacySend,
  "tasks/get": reading,
  "tasks/cancel": onTask,
  "tasks/resubscribe": onTask,
  "tasks/pushNotificationConfig/set": proto({ taskId: id, pushNotificationConfig: legacyPush }),
  "tasks/pushNotificationConfig/get": proto({ id, pushNotificationConfigId: label.optional() }),
  "tasks/pushNotificationConfig/list": onTask,
  "tasks/pushNotificationConfig/delete": proto({ id, pushNotificationConfigId: id }),
  "agent/getAuthenticatedExtendedCard": proto({}),
};
