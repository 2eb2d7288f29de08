import keysAndWorlds from "../../migrations/tenant/0001-keys-and-worlds.sql";
import poolsAndTemplates from "../../migrations/tenant/0002-pools-and-templates.sql";
import usage from "../../migrations/tenant/0003-usage.sql";
import moving from "../../migrations/tenant/0004-moving.sql";
import type { TenantRuleName } from "../kernel/call.ts";
import { keyId } from "../kernel/credentials.ts";
import type { TenantMessage } from "../kernel/messages.ts";
import { hasTables } from "../kernel/migrations.ts";
import { clearTombstone, refuseIfDeleted } from "../kernel/moving/tombstones.ts";
import { refuse, refuseField } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { quote } from "../kernel/suggestions.ts";
import type { Vault } from "../kernel/vault.ts";
import type { Program } from "../kernel/write-path.ts";
import { toTime } from "../protocol/durations.ts";
import { idPrefix } from "../protocol/jurisdictions.ts";
import { type Caller, type Rule, type TenantRow, tenantOf } from "./context.ts";
import { isBeingDeleted } from "./deletion-rows.ts";
import {
  deleteTenant,
  deleteWorld,
  getTenantDeletion,
  getWorldDeletion,
  hearDeletion,
} from "./deletions.ts";
import { follow, hearFollower, unfollow } from "./followers.ts";
import {
  advanceImport,
  cancelImport,
  createImport,
  dropIdleImport,
  finishImport,
  openImport,
} from "./imports.ts";
import { endKey, getKey, issueKey, listKeys, revokeKey, rotateKey } from "./keys.ts";
import { originsOf, setOrigins } from "./origins.ts";
import { createPool, deletePool, getPool, issuePoolToken, listPools, rotatePool } from "./pools.ts";
import { quotasView, setQuotas, setTenantQuotas, setWorldQuotas } from "./quotas.ts";
import { resealTenant, startResealing } from "./resealing.ts";
import { tenantRate } from "./stored-quotas.ts";
import { deleteTemplate, getTemplate, listTemplates, putTemplate } from "./templates.ts";
import { liveKeysOf } from "./tenancy.ts";
import { collect, getUsage, listUsage, noteDue, takeReport } from "./usage.ts";
import {
  deleteTenantWebhook,
  getTenantWebhook,
  putTenantWebhook,
  resendTenantWebhook,
} from "./webhook.ts";
import { awaitWorld, createWorld, listWorlds } from "./worlds.ts";

const createTenant: Rule<"tenants.create"> = (step, caller, { name, jurisdiction }) => {
  const existing = step.sql.first<TenantRow>("SELECT * FROM tenant");
  if (existing) {
    const message = `is taken by the tenant ${quote(existing.name)}; choose another`;
    refuseField("name_taken", "name", message, { id: existing.id, name: existing.name });
  }
  const id = step.newId(idPrefix("n", jurisdiction));
  step.sql.run(
    "INSERT INTO tenant (only, id, name, created_at) VALUES (1, ?, ?, ?)",
    id,
    name,
    step.now,
  );
  const { key } = issueKey(step, caller, {});
  return { id, name, jurisdiction: jurisdiction ?? null, key, createdAt: toTime(step.now) };
};

const rules: { [Name in TenantRuleName]: Rule<Name> } = {
  "tenants.create": createTenant,
  "tenants.issueKey": issueKey,
  "keys.create": issueKey,
  "keys.list": listKeys,
  "keys.get": getKey,
  "keys.rotate": rotateKey,
  "keys.revoke": revokeKey,
  "tenants.reseal": startResealing,
  "caller.check": () => null,
  "tenants.setQuotas": setTenantQuotas,
  "tenants.quotas": (step) => quotasView(step),
  "tenants.usage": (step, caller, { period }) => getUsage(step, caller, { period }),
  "quotas.set": setQuotas,
  "quotas.get": (step) => quotasView(step),
  "worlds.setQuotas": setWorldQuotas,
  "usage.get": getUsage,
  "usage.list": listUsage,
  "origins.set": setOrigins,
  "origins.get": (step) => ({ origins: originsOf(step) }),
  "worlds.create": createWorld,
  "world.await": awaitWorld,
  "worlds.list": listWorlds,
  "pools.create": createPool,
  "pools.list": listPools,
  "pools.get": getPool,
  "pools.issueToken": issuePoolToken,
  "pools.rotate": rotatePool,
  "pools.delete": deletePool,
  "templates.put": putTemplate,
  "templates.get": getTemplate,
  "templates.list": listTemplates,
  "templates.delete": deleteTemplate,
  "templates.follow": follow,
  "templates.unfollow": unfollow,
  "tenantWebhook.put": putTenantWebhook,
  "tenantWebhook.get": getTenantWebhook,
  "tenantWebhook.resend": resendTenantWebhook,
  "tenantWebhook.delete": deleteTenantWebhook,
  "worlds.delete": deleteWorld,
  "worlds.deletion": getWorldDeletion,
  "tenants.delete": deleteTenant,
  "tenants.deletion": getTenantDeletion,
  "imports.create": createImport,
  "import.open": openImport,
  "import.advance": advanceImport,
  "imports.finish": finishImport,
  "imports.cancel": cancelImport,
};

export const tenantProgram: Program<Caller> = {
  timers: { key: endKey, usage: collect, import: dropIdleImport },
  migrations: [keysAndWorlds, poolsAndTemplates, usage, moving],
  hearDelivery(step, delivery, outcome) {
    hearFollower(step, delivery, outcome);
    if (outcome === "delivered") hearDeletion(step, delivery);
  },

  whenAbsent({ rule, credential }, { sql }) {
    if (credential.kind === "operator") {
      if (rule === "tenants.create") return clearTombstone(sql);
      refuseIfDeleted(sql);
      refuse("not_found", "There is no tenant of that name.");
    }
    refuse("token_revoked", "This key's tenant does not exist here. Use a key from this service.");
  },

  identify(step, { credential, rule }) {
    if (isBeingDeleted(step) && rule !== "tenants.delete" && rule !== "tenants.deletion")
      refuse(
        credential.kind === "operator" ? "wrong_state" : "token_revoked",
        "The tenant is being deleted.",
      );
    if (credential.kind === "operator") return { id: "operator" };
    const holds =
      credential.kind === "tenant" &&
      credential.tenant === tenantOf(step).id &&
      liveKeysOf(step, null).includes(credential.key);
    if (!holds)
      refuse("token_revoked", "This tenant key was revoked. Use another of the tenant's.");
    return { id: keyId(credential.key), expiresAt: credential.expiresAt };
  },

  tenantRate,

  // A tenant has no attempts, and the kind of token is all the permission that it asks for.
  fence: (_, caller) => caller,
  permit() {},

  // The service parsed the input for this very rule.
  rule: (step, caller, { rule, input }) =>
    rules[rule as TenantRuleName](step, caller, input as never),
};

/** Takes in a message that comes with no token. */
export function receive(step: Step, message: TenantMessage, vault: Vault): unknown {
  if (!hasTables(step.sql)) return undefined;
  switch (message.type) {
    case "tenant.reseal":
      return resealTenant(step, vault, message.key);
    case "usage.due":
      return noteDue(step, message);
    case "usage.report":
      return takeReport(step, message);
  }
}

export const findId = (step: Step) => (hasTables(step.sql) ? tenantOf(step).id : undefined);
