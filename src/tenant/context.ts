import type { RuleInput, RuleOutput, TenantRuleName } from "../kernel/call.ts";
import type { NotYet, Step } from "../kernel/step.ts";

/** The operator, or a tenant key by its id. */
export interface Caller {
  id: string;
  expiresAt?: number | undefined;
}

export type Rule<Name extends TenantRuleName> = (
  step: Step,
  caller: Caller,
  input: RuleInput<Name>,
) => RuleOutput<Name> | NotYet<RuleOutput<Name>>;

export interface TenantRow {
  id: string;
  name: string;
  tenancy_version: number;
  webhook: string | null;
  world_count: number;
  origins: string;
  resealing: string | null;
  created_at: number;
}

export function tenantOf(step: Step): TenantRow {
  return step.sql.one<TenantRow>("SELECT * FROM tenant");
}
