import { z } from "zod";
import { time } from "../values.ts";
import { actor } from "./members.ts";

export const webhook = z
  .object({
    id: z.string(),
    name: z.string(),
    url: z.string(),
    events: z.array(z.string()),
    agent: z.string().nullable().describe("The name of the member whose wakes it carries."),
    state: z.enum(["active", "disabled"]),
    pending: z.int(),
    failed: z.int(),
    owner: actor,
    deliveredAt: time.nullable().describe("Its last success."),
    createdAt: time,
  })
  .meta({ id: "Webhook" });
export type Webhook = z.infer<typeof webhook>;

export const deliveryState = z.enum(["pending", "failed"]);

export const delivery = z
  .object({
    id: z.string().describe("Its `webhook-id`, the same in every try."),
    state: deliveryState,
    type: z.string(),
    seq: z.int().describe("That of its event."),
    tries: z.int(),
    error: z.string().nullable(),
    nextTryAt: time.nullable(),
  })
  .meta({ id: "Delivery" });
export type WebhookDelivery = z.infer<typeof delivery>;

export const mountType = z.enum(["https", "s3"]);

export const mount = z
  .object({
    name: z.string(),
    path: z.string().describe("The folder below which it is read."),
    type: mountType,
    url: z.string().optional().describe("Only a tenant key is shown where it leads."),
    region: z.string().optional(),
    prefix: z.string().optional(),
    hasCredentials: z.boolean(),
    shareable: z.boolean(),
    createdAt: time,
  })
  .meta({ id: "Mount" });
export type Mount = z.infer<typeof mount>;
