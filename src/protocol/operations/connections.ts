import { z } from "zod";
import { limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, TENANT, W } from "../operation.ts";
import { delivery, deliveryState, mount, mountType, webhook } from "../records/connections.ts";
import { eventPatterns } from "../records/events.ts";
import { id, name, page, paging, recordOf, url, withinBytes } from "../values.ts";

const onWebhook = {
  object: "world",
  callers: ANYONE_INSIDE,
  path: `${W}/webhooks/{name}`,
  output: webhook,
} as const;
const onMount = {
  object: "world",
  callers: TENANT,
  path: `${W}/mounts/{name}`,
  output: mount,
} as const;
const webhookName = name.describe("The webhook's name.");
const mountName = name.describe("The mount's name.");
const headerText = z
  .string()
  .max(limits.noteChars)
  .regex(/^[ -~]+$/, "must be plain ASCII on one line");

export const connectionOperations = {
  "webhooks.put": {
    ...onWebhook,
    summary:
      "Declare a webhook, for events or for an agent's wakes. Gives the secret that signs it.",
    method: "PUT",
    input: z.strictObject({
      name: webhookName,
      url: url.describe("A public https address."),
      events: eventPatterns
        .min(1)
        .optional()
        .describe("The types to send: `run.ended`, `task.*` or `*`."),
      agent: name.optional().describe("Send this member's wakes, in place of events."),
      secret: z
        .string()
        .max(limits.keyChars)
        .optional()
        .describe("`whsec_…`. Made up at first, and then kept, unless set."),
    }),
    output: z.object({ ...webhook.shape, secret: z.string() }),
  },
  "webhooks.list": {
    ...onWebhook,
    summary: "List your webhooks by name; with a tenant key, all of them.",
    method: "GET",
    path: `${W}/webhooks`,
    input: z.strictObject(paging),
    output: page(webhook),
  },
  "webhooks.deliveries": {
    ...onWebhook,
    summary: "List a webhook's deliveries that have not arrived, with why.",
    method: "GET",
    path: `${W}/webhooks/{name}/deliveries`,
    input: z.strictObject({ name: webhookName, state: deliveryState.optional(), ...paging }),
    output: page(delivery),
  },
  "webhooks.resend": {
    ...onWebhook,
    summary: "Try now what has not arrived, and enable the webhook if it was disabled.",
    method: "POST",
    path: `${W}/webhooks/{name}/resend`,
    input: z.strictObject({
      name: webhookName,
      delivery: id.optional().describe("Only this one."),
    }),
  },
  "webhooks.delete": {
    ...onWebhook,
    summary: "Delete a webhook, with whatever it has not delivered.",
    method: "DELETE",
    input: z.strictObject({ name: webhookName }),
  },
  "mounts.put": {
    ...onMount,
    summary:
      "Put a read-only outside source at `mounts/NAME/`. Its credentials are never shown again.",
    method: "PUT",
    input: z.strictObject({
      name: mountName,
      type: mountType,
      url: url.describe("The folder's address or, for S3, the bucket's."),
      region: z
        .string()
        .regex(/^[\w-]{1,64}$/, "must be a region such as eu-west-1")
        .optional(),
      prefix: z
        .string()
        .max(limits.pathChars)
        .optional()
        .describe("For S3, the folder in the bucket."),
      credentials: z
        .strictObject({
          headers: recordOf(
            z.string().regex(/^[\w-]{1,64}$/, "must be a header's name"),
            headerText,
            limits.listItems,
          ).optional(),
          accessKeyId: headerText.optional(),
          secretAccessKey: headerText.optional(),
          sessionToken: headerText.optional(),
        })
        .check(withinBytes(limits.stateBytes))
        .optional()
        .describe("`headers` for HTTPS; `accessKeyId` and `secretAccessKey` for S3."),
      shareable: z.boolean().default(false).describe("Whether work for a partner may read it."),
    }),
  },
  "mounts.list": {
    ...onMount,
    summary: "List the mounts that the caller may read, by name.",
    method: "GET",
    path: `${W}/mounts`,
    callers: ANYONE_INSIDE,
    input: z.strictObject(paging),
    output: page(mount),
  },
  "mounts.delete": {
    ...onMount,
    summary: "Remove a mount, with its credentials.",
    method: "DELETE",
    input: z.strictObject({ name: mountName }),
  },
} as const satisfies Record<string, Operation>;
