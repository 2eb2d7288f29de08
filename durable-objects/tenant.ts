import type { Bindings } from "../src/kernel/bindings.ts";
import { tenantProgram } from "../src/tenant/program.ts";
import { Shell } from "./shell.ts";

export class Tenant extends Shell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, tenantProgram);
  }
}
