import { z } from "zod";
import { type Operation, TENANT } from "../operation.ts";
import { connectionOperations } from "./connections.ts";

const { url, events, secret } = connectionOperations["webhooks.put"].input.shape;

const tenantWebhook = z.object({
  url: z.string(),
  events: z.array(z.string()),
  state: z.enum(["active", "pending"]).describe("`pending` is not yet known to every world."),
});

const onWebhook = {
  path: "/v1/webhook",
  object: "tenant",
  callers: TENANT,
  input: z.strictObject({}),
  output: tenantWebhook,
} as const;

export const tenantWebhookOperations = {
  "tenantWebhook.put": {
    ...onWebhook,
    summary:
      "Have chosen events of every world sent to one address. Gives the secret that signs them.",
    method: "PUT",
    input: z.strictObject({
      url,
      events: events.unwrap().describe("The types to send, such as `run.ended`."),
      secret,
    }),
    output: z.object({ ...tenantWebhook.shape, secret: z.string() }),
  },
  "tenantWebhook.get": { ...onWebhook, summary: "Read the tenant's webhook.", method: "GET" },
  "tenantWebhook.resend": {
    ...onWebhook,
    summary: "Have every world try now what has not arrived, though it had given up.",
    method: "POST",
    path: "/v1/webhook/resend",
  },
  "tenantWebhook.delete": {
    ...onWebhook,
    summary: "Delete the tenant's webhook, with all that it has not delivered.",
    method: "DELETE",
  },
} as const satisfies Record<string, Operation>;
