import type { Bindings } from "../src/kernel/bindings.ts";
import type { Answer } from "../src/kernel/refusal.ts";
import { findId, tenantProgram } from "../src/tenant/program.ts";
import { Shell } from "./shell.ts";

export class Tenant extends Shell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, tenantProgram);
  }

  findId(): Promise<Answer<string | undefined>> {
    return this.host.change(findId);
  }
}
