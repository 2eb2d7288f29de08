import type { Bindings } from "../src/kernel/bindings.ts";
import type { PoolMessage } from "../src/kernel/pools.ts";
import type { Answer } from "../src/kernel/refusal.ts";
import { poolProgram, receive } from "../src/pool/program.ts";
import { Shell } from "./shell.ts";

export class PoolShell extends Shell {
  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, poolProgram);
  }

  receive(message: PoolMessage): Promise<Answer<unknown>> {
    return this.host.change((step) => receive(step, message));
  }
}
