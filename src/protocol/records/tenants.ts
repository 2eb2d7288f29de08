import { z } from "zod";
import { time } from "../values.ts";

export const tenantKey = z
  .object({
    id: z.string(),
    label: z.string().nullable(),
    state: z
      .enum(["live", "pending", "revoked"])
      .describe("`pending` is revoked here, and not yet known to every world."),
    createdBy: z.string().describe("`operator`, or the id of the key that made it."),
    createdAt: time,
    revokedAt: time.nullable(),
  })
  .meta({ id: "TenantKey" });
export type TenantKey = z.infer<typeof tenantKey>;

export const issuedKey = z.object({
  ...tenantKey.shape,
  key: z.string().describe("The key itself. It is shown only here."),
});
