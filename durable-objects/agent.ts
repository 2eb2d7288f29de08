import { adoptAgent } from "../src/agent/adopting.ts";
import { Loop, type Surroundings } from "../src/agent/hosted/loop.ts";
import { TURN } from "../src/agent/hosted/state.ts";
import { agentProgram, receive } from "../src/agent/program.ts";
import type { Bindings } from "../src/kernel/bindings.ts";
import type { AgentMessage } from "../src/kernel/messages.ts";
import { refuseIfDeleted } from "../src/kernel/moving/tombstones.ts";
import { outboundOf } from "../src/kernel/outbound.ts";
import { type Answer, outputOf } from "../src/kernel/refusal.ts";
import { AnnexShell } from "./movable.ts";

export class AgentShell extends AnnexShell {
  protected readonly loop: Loop;

  constructor(ctx: DurableObjectState, env: Bindings, serviceFor: Surroundings["serviceFor"]) {
    super(ctx, env, agentProgram, adoptAgent);
    this.loop = new Loop({
      serviceFor,
      outbound: outboundOf(env),
      now: () => Date.now(),
      store: async (work) =>
        outputOf(
          await this.host.change((step) => {
            refuseIfDeleted(step.sql);
            return work(step);
          }),
        ),
    });
    this.host.whenWoken(TURN, () => this.loop.start());
  }

  receive(message: AgentMessage): Promise<Answer<unknown>> {
    return this.take((step) => receive(step, message));
  }

  /** The object is kept alive for as long as its alarm has not returned. */
  override async alarm(info?: AlarmInvocationInfo): Promise<void> {
    await super.alarm(info);
    await this.loop.running;
  }
}
