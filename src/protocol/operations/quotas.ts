import { z } from "zod";
import { OPERATOR, type Operation, TENANT, W } from "../operation.ts";
import { quotas, tenantQuotas, worldQuotas } from "../records/quotas.ts";
import { billingPeriod as period, statement, worldUsage } from "../records/usage.ts";
import { name, page, paging } from "../values.ts";

const ofOperator = { object: "tenant", callers: OPERATOR } as const;
const ofTenant = { object: "tenant", callers: TENANT } as const;
const ofWorld = { object: "world", callers: TENANT } as const;
const tenant = name.describe("The tenant's name.");

export const quotaOperations = {
  "tenants.setQuotas": {
    ...ofOperator,
    summary: "Replace a tenant's quotas. What is left out is not limited.",
    method: "PUT",
    path: "/v1/tenants/{name}/quotas",
    input: z.strictObject({ name: tenant, ...tenantQuotas.shape }),
    output: quotas,
  },
  "tenants.quotas": {
    ...ofOperator,
    summary: "Read a tenant's quotas.",
    method: "GET",
    path: "/v1/tenants/{name}/quotas",
    input: z.strictObject({ name: tenant }),
    output: quotas,
  },
  "tenants.usage": {
    ...ofOperator,
    summary: "Read what a tenant used in a period.",
    method: "GET",
    path: "/v1/tenants/{name}/usage",
    input: z.strictObject({ name: tenant, period }),
    output: statement,
  },
  "quotas.set": {
    ...ofTenant,
    summary: "Replace the quotas that each world has, with its agents'.",
    method: "PUT",
    path: "/v1/quotas",
    input: worldQuotas,
    output: quotas,
  },
  "quotas.get": {
    ...ofTenant,
    summary: "Read the tenant's quotas, and those that each world has.",
    method: "GET",
    path: "/v1/quotas",
    input: z.strictObject({}),
    output: quotas,
  },
  "worlds.setQuotas": {
    ...ofTenant,
    summary: "Replace one world's own quotas. A field that is left out is that of `quotas.set`.",
    method: "PUT",
    path: "/v1/quotas/{name}",
    input: z.strictObject({ name: name.describe("The world's name."), ...worldQuotas.shape }),
    output: quotas,
    neverLimited: true,
  },
  "worlds.quotas": {
    ...ofWorld,
    summary: "Read the quotas that hold in the world.",
    method: "GET",
    path: `${W}/quotas`,
    input: z.strictObject({}),
    output: quotas,
  },
  "usage.get": {
    ...ofTenant,
    summary: "Read what the tenant used in a period. No world is woken.",
    method: "GET",
    path: "/v1/usage",
    input: z.strictObject({ period }),
    output: statement,
  },
  "usage.list": {
    ...ofTenant,
    summary: "List what each world used in a period, deleted ones too. No world is woken.",
    method: "GET",
    path: "/v1/usage/worlds",
    input: z.strictObject({ period, ...paging }),
    output: page(worldUsage),
  },
  "worlds.usage": {
    ...ofWorld,
    summary: "Read what the world used in a period, up to this moment.",
    method: "GET",
    path: `${W}/usage`,
    input: z.strictObject({ period }),
    output: statement,
  },
} as const satisfies Record<string, Operation>;
