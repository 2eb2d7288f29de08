import { z } from "zod";
import { OPERATOR, type Operation, TENANT } from "../operation.ts";
import { issuedKey, tenantKey } from "../records/tenants.ts";
import { id, line, name, page, paging, time, wait } from "../values.ts";

const label = line.optional().describe("What the key is for.");
const keyId = id.describe("The key's id.");

export const tenantOperations = {
  "tenants.create": {
    summary: "Create a tenant, with its first key.",
    method: "POST",
    path: "/v1/tenants",
    object: "tenant",
    callers: OPERATOR,
    input: z.strictObject({ name }),
    output: z.object({ id: z.string(), name: z.string(), key: z.string(), createdAt: time }),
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
  "keys.create": {
    summary: "Create another tenant key. To rotate, create one and revoke the old one.",
    method: "POST",
    path: "/v1/keys",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ label }),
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
  "keys.revoke": {
    summary: "Revoke a tenant key. It reads `pending` until every world knows.",
    method: "POST",
    path: "/v1/keys/{id}/revoke",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ id: keyId }),
    output: tenantKey,
  },
} as const satisfies Record<string, Operation>;
