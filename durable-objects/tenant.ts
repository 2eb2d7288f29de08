import type { Bindings } from "../src/kernel/bindings.ts";
import type { TenantMessage } from "../src/kernel/messages.ts";
import { hasTables } from "../src/kernel/migrations.ts";
import type { Answer } from "../src/kernel/refusal.ts";
import { secretsOf } from "../src/kernel/secrets.ts";
import { originsOf } from "../src/tenant/origins.ts";
import { findId, tenantProgram } from "../src/tenant/program.ts";
import { resealTenant } from "../src/tenant/resealing.ts";
import { Shell } from "./shell.ts";

export class Tenant extends Shell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, tenantProgram);
  }

  findId(): Promise<Answer<string | undefined>> {
    return this.host.change(findId);
  }

  async receive(message: TenantMessage): Promise<Answer<unknown>> {
    const { vault } = await secretsOf(this.env);
    return this.host.change((step) => resealTenant(step, vault, message.key));
  }

  origins(): Promise<Answer<string[] | undefined>> {
    return this.host.change((step) => (hasTables(step.sql) ? originsOf(step) : undefined));
  }
}
