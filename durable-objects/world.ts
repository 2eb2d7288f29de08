import { type Bindings, SOCKET_CALL } from "../src/kernel/bindings.ts";
import type { WorldMessage } from "../src/kernel/messages.ts";
import type { Answer } from "../src/kernel/refusal.ts";
import { LOG_TOPIC } from "../src/world/log/append.ts";
import { receive, worldProgram } from "../src/world/program.ts";
import { EventSockets } from "./event-sockets.ts";
import { Shell } from "./shell.ts";

export class World extends Shell {
  readonly #sockets: EventSockets;

  constructor(ctx: DurableObjectState, env: Bindings) {
    super(ctx, env, worldProgram);
    this.#sockets = new EventSockets(ctx, this.host);
    this.host.whenWoken(LOG_TOPIC, () => this.#sockets.feedAll());
  }

  receive(message: WorldMessage): Promise<Answer<unknown>> {
    return this.host.change((step) => receive(step, message));
  }

  override fetch(request: Request): Response {
    return this.#sockets.open(
      JSON.parse(decodeURIComponent(request.headers.get(SOCKET_CALL) ?? "")),
    );
  }

  override webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): void {
    this.#sockets.take(socket, frame);
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close(1000);
  }
}
