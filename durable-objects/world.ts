import type { Bindings } from "../src/kernel/bindings.ts";
import type { WorldMessage } from "../src/kernel/messages.ts";
import { hasTables } from "../src/kernel/migrations.ts";
import { type Answer, outputOf } from "../src/kernel/refusal.ts";
import { secretsOf } from "../src/kernel/secrets.ts";
import { limits } from "../src/protocol/limits.ts";
import { Keeper } from "../src/world/keeping/keeper.ts";
import { KEEP } from "../src/world/keeping/timing.ts";
import { LOG_TOPIC } from "../src/world/log/append.ts";
import { infoOf } from "../src/world/members/charter.ts";
import { asKeeper, receive, worldProgram } from "../src/world/program.ts";
import { resealWorld } from "../src/world/resealing.ts";
import { Shell } from "./shell.ts";
import { callIn, Sockets } from "./sockets.ts";

export class WorldShell extends Shell {
  readonly #sockets: Sockets;
  protected readonly keeper: Keeper;

  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, worldProgram);
    this.#sockets = new Sockets(ctx, this.host, {
      frame: "events",
      mostSockets: limits.socketsPerWorld,
      window: limits.unacknowledgedEvents,
    });
    this.host.whenWoken(LOG_TOPIC, () => this.#sockets.feedAll());
    this.keeper = new Keeper({
      bucket: env.ARTIFACTS,
      agents: env.AGENTS,
      rooms: env.ROOMS,
      vault: async () => (await secretsOf(env)).vault,
      store: async (work) => outputOf(await this.host.change((step) => asKeeper(step, work))),
    });
    this.host.whenWoken(KEEP, () => this.keeper.start());
  }

  /** The object is kept alive for as long as its alarm has not returned. */
  override async alarm(info?: AlarmInvocationInfo): Promise<void> {
    super.alarm(info);
    await this.keeper.running;
  }

  receive(message: WorldMessage): Promise<Answer<unknown>> {
    return this.host.change((step) => receive(step, message));
  }

  async reseal(key: string): Promise<Answer<unknown>> {
    const { vault } = await secretsOf(this.env);
    return this.host.change((step) => resealWorld(step, vault, key));
  }

  origins(): Promise<Answer<string[] | undefined>> {
    return this.host.change((step) =>
      hasTables(step.sql) ? infoOf(step).tenancy.origins : undefined,
    );
  }

  override fetch(request: Request): Promise<Response> {
    return this.#sockets.open(callIn(request));
  }

  override webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): void {
    this.#sockets.take(socket, frame);
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close(1000);
  }
}
