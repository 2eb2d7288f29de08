import { z } from "zod";
import { JURISDICTIONS } from "../jurisdictions.ts";
import { defaults, limits } from "../limits.ts";
import { OPERATOR, type Operation, TENANT } from "../operation.ts";
import { originIn } from "../origins.ts";
import { issuedKey, tenantKey } from "../records/tenants.ts";
import { duration, id, line, moment, name, page, paging, time, wait } from "../values.ts";

const label = line.optional().describe("What the key is for.");
const keyId = id.describe("The key's id.");

const origin = z
  .string()
  .max(limits.originChars, { abort: true })
  .refine(
    (text) => originIn(text) !== undefined && !text.includes("*"),
    "must be one origin, such as https://app.example.com, with no path and no *",
  );
const origins = z.object({ origins: z.array(z.string()) });

export const tenantOperations = {
  "tenants.create": {
    summary: "Create a tenant, with its first key.",
    method: "POST",
    path: "/v1/tenants",
    object: "tenant",
    callers: OPERATOR,
    input: z.strictObject({
      name,
      jurisdiction: z
        .enum(JURISDICTIONS)
        .optional()
        .describe("Where all its data is kept. It cannot be changed later."),
    }),
    output: z.object({
      id: z.string(),
      name: z.string(),
      jurisdiction: z.enum(JURISDICTIONS).nullable(),
      key: z.string(),
      createdAt: time,
    }),
    creates: true,
    tokenAt: ["key"],
  },
  "tenants.issueKey": {
    summary: "Issue a key to a tenant that has lost its own.",
    method: "POST",
    path: "/v1/tenants/{name}/keys",
    object: "tenant",
    callers: OPERATOR,
    input: z.strictObject({ name: name.describe("The tenant's name."), label }),
    output: issuedKey,
    creates: true,
    tokenAt: ["key"],
  },
  "tenants.reseal": {
    summary: "Encrypt a tenant's stored secrets again, under the present `TOKEN_SECRET`.",
    method: "POST",
    path: "/v1/tenants/{name}/reseal",
    object: "tenant",
    callers: OPERATOR,
    input: z.strictObject({
      name: name.describe("The tenant's name."),
      wait: wait.default("20s").describe("How long to wait for its worlds."),
    }),
    output: z.object({
      state: z.enum(["pending", "done"]).describe("Call again for as long as it is `pending`."),
    }),
    repeatable: true,
  },
  "keys.create": {
    summary: "Create another tenant key: for all worlds or one, to write or only to read.",
    method: "POST",
    path: "/v1/keys",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      label,
      world: name.optional().describe("The one world that it reaches; all, unless set."),
      readOnly: z.boolean().default(false).describe("Whether it may only read."),
      expires: moment.optional().describe("A duration or a time; never, unless the caller does."),
    }),
    output: issuedKey,
    creates: true,
    tokenAt: ["key"],
  },
  "keys.list": {
    summary: "List the tenant's keys, revoked ones too.",
    method: "GET",
    path: "/v1/keys",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject(paging),
    output: page(tenantKey),
  },
  "keys.get": {
    summary: "Read a tenant key's state.",
    method: "GET",
    path: "/v1/keys/{id}",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      id: keyId,
      wait: wait.optional().describe("How long to wait while its revocation is pending."),
    }),
    output: tenantKey,
  },
  "keys.rotate": {
    summary: "Get a key's successor, of the same scope. The old key is revoked after an overlap.",
    method: "POST",
    path: "/v1/keys/{id}/rotate",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      id: keyId,
      overlap: duration(0, limits.keyOverlapMs)
        .default(defaults.keyOverlap)
        .describe("How long both work."),
      expires: moment.optional().describe("Unless set, it lives as long as the old key was to."),
    }),
    output: issuedKey,
    creates: true,
    tokenAt: ["key"],
  },
  "keys.revoke": {
    summary: "Revoke a tenant key. It reads `pending` until every world knows.",
    method: "POST",
    path: "/v1/keys/{id}/revoke",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ id: keyId }),
    output: tenantKey,
    neverLimited: true,
  },
  "tokens.renew": {
    summary: "Have a key, a token or a trigger's URL signed with the present `TOKEN_SECRET`.",
    method: "POST",
    path: "/v1/tokens/renew",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      previous: z
        .string()
        .max(limits.tokenChars + limits.urlChars)
        .describe("One of this tenant's, as it is held now."),
    }),
    output: z.object({ renewed: z.string().describe("It reaches the same, and ends with it.") }),
    repeatable: true,
  },
  "origins.set": {
    summary: "Name the origins whose web pages may call with the tenant's tokens.",
    method: "PUT",
    path: "/v1/origins",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      origins: z
        .array(origin)
        .max(limits.originsPerTenant)
        .default([])
        .describe("All of them; none, unless set."),
    }),
    output: origins,
  },
  "origins.get": {
    summary: "Read the origins whose web pages may call.",
    method: "GET",
    path: "/v1/origins",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({}),
    output: origins,
  },
} as const satisfies Record<string, Operation>;
