import type { Pool } from "../protocol/records/pools.ts";
import type { TenantQuotas, WorldQuotas } from "../protocol/records/quotas.ts";
import type { Keyring } from "./credentials.ts";
import type { Gauge } from "./quotas.ts";

/** All that a world knows of its tenant, so that no request has to ask. Every call parses it, so it stays small. */
export interface Tenancy {
  /** Copies may overtake each other, and a world keeps the newest. */
  version: number;
  keyring: Keyring;
  /** Folded, and so its address. */
  tenantName: string;
  origins: string[];
  /** `spent` has those of the tenant's that its worlds together have used up. */
  quotas: { tenant: TenantQuotas; world: WorldQuotas; spent: Gauge[] };
  pools: Pool[];
  webhook: TenantWebhook | null;
}

/** Each world has the tenant's webhook as one of its own, under this name. */
export const TENANT_WEBHOOK = "tenant";

export interface TenantWebhook {
  url: string;
  events: string[];
  /** In the vault. */
  secret: string;
  /** The id of the key that declared it. */
  by: string;
  /** When every world was last asked to try again what has not arrived. */
  resentAt: number;
}

/** What a world has that no tenant has opened. Any other copy is newer. */
export const NO_TENANCY: Tenancy = {
  version: -1,
  keyring: { issued: 0, live: [] },
  tenantName: "",
  origins: [],
  quotas: { tenant: {}, world: {}, spent: [] },
  pools: [],
  webhook: null,
};
