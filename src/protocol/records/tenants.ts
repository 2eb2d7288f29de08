import { z } from "zod";
import { time } from "../values.ts";

export const tenantKey = z
  .object({
    id: z.string(),
    label: z.string().nullable(),
    world: z.string().nullable().describe("The one world that it reaches; null for all."),
    readOnly: z.boolean(),
    state: z
      .enum(["live", "expired", "pending", "revoked"])
      .describe("`pending` is revoked here, and not yet known to every world."),
    createdBy: z.string().describe("`operator`, or the id of the key that made it."),
    createdAt: time,
    expiresAt: time.nullable(),
    replacedBy: z.string().nullable().describe("Its successor, once it has been rotated."),
    revokedAt: time.nullable().describe("For a rotated key, this may be still to come."),
  })
  .meta({ id: "TenantKey" });
export type TenantKey = z.infer<typeof tenantKey>;

export const issuedKey = z.object({
  ...tenantKey.shape,
  key: z.string().describe("The key itself. It is shown only here."),
});
