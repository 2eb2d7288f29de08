import type { Keyring } from "../kernel/credentials.ts";
import { worldAddress } from "../kernel/messages.ts";
import { post } from "../kernel/outbox.ts";
import type { Step } from "../kernel/step.ts";
import type { Tenancy, TenantWebhook } from "../kernel/tenancy.ts";
import { foldName } from "../protocol/names.ts";
import type { Pool } from "../protocol/records/pools.ts";
import { tenantOf } from "./context.ts";
import { quotasOf } from "./stored-quotas.ts";

/** The keys for that world alone or, given null, those for the whole tenant. */
export function liveKeysOf(step: Step, world: string | null): number[] {
  const query = `SELECT number FROM keys
    WHERE revoked_at IS NULL AND world IS ? AND coalesce(expires_at, 1e18) > ?`;
  return step.sql.all<{ number: number }>(query, world, step.now).map((key) => key.number);
}

function keyringOf(step: Step, world: string): Keyring {
  const { issued } = step.sql.one<{ issued: number }>(
    "SELECT coalesce(max(number), 0) AS issued FROM keys",
  );
  return { issued, live: [...liveKeysOf(step, null), ...liveKeysOf(step, world)] };
}

export function poolsOf(step: Step): Pool[] {
  const rows = step.sql.all<{ record: string }>("SELECT record FROM pools ORDER BY folded_name");
  return rows.map(({ record }) => JSON.parse(record));
}

export const webhookOf = (step: Step): TenantWebhook | null =>
  JSON.parse(tenantOf(step).webhook ?? "null");

/** What the world of this id is to know. */
export function tenancyOf(step: Step, world: string): Tenancy {
  const tenant = tenantOf(step);
  return {
    version: tenant.tenancy_version,
    keyring: keyringOf(step, world),
    tenantName: foldName(tenant.name),
    origins: JSON.parse(tenant.origins),
    quotas: quotasOf(step, world),
    pools: poolsOf(step),
    webhook: webhookOf(step),
  };
}

/**
 * Sends every world, or the one with the id `only`, its tenancy as it now stands. All have it once
 * the rows with this cause are delivered.
 */
export function announce(step: Step, cause: string, only?: string): void {
  step.sql.run("UPDATE tenant SET tenancy_version = tenancy_version + 1");
  const tenant = tenantOf(step).id;
  const worlds = step.sql.all<{ id: string; folded_name: string }>(
    "SELECT id, folded_name FROM worlds WHERE id = coalesce(?, id)",
    only ?? null,
  );
  for (const { id, folded_name } of worlds) {
    const message = { type: "tenancy", tenancy: tenancyOf(step, id) } as const;
    post(step, worldAddress(tenant, folded_name), message, cause);
  }
}
