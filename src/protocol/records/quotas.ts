import { z } from "zod";
import { limits } from "../limits.ts";
import { name, recordOf } from "../values.ts";

const most = z.int().min(0).optional();

const requestsPerMinute = z
  .int()
  .min(1)
  .optional()
  .describe("A whole minute's worth may come at once.");

const reported = recordOf(name, z.int().min(0), limits.usageUnits).optional();

const byPeriod = <Counts extends z.ZodType>(counts: Counts) => ({
  perDay: counts.optional().describe("The most in a day, in UTC."),
  perMonth: counts.optional().describe("The most in a month, in UTC."),
});

const quota = z.strictObject({
  requestsPerMinute,
  storedBytes: most.describe("The most in databases and artifacts together."),
  ...byPeriod(z.strictObject({ runs: most, tasks: most, attempts: most, reported })),
});
export type Quota = z.infer<typeof quota>;

const agentQuota = z.strictObject({
  requestsPerMinute,
  ...byPeriod(z.strictObject({ attempts: most, reported })),
});

export const tenantQuotas = z.strictObject({
  worlds: most.describe("The most worlds."),
  ...quota.shape,
});
export type TenantQuotas = z.infer<typeof tenantQuotas>;

export const worldQuotas = z.strictObject({
  ...quota.shape,
  agent: agentQuota.optional().describe("For each member."),
  agents: recordOf(name, agentQuota)
    .optional()
    .describe("For members by name, field by field in place of `agent`."),
});
export type WorldQuotas = z.infer<typeof worldQuotas>;

export const quotas = z
  .object({
    tenant: z.object(tenantQuotas.shape).describe("The operator's, for all its worlds together."),
    world: z.object(worldQuotas.shape).describe("The tenant's, for a world by itself."),
  })
  .meta({ id: "Quotas" });
