import { z } from "zod";
import type { Bindings } from "../src/kernel/bindings.ts";
import type { Call, RoomPass, RuleInput } from "../src/kernel/call.ts";
import type { ToRoom } from "../src/kernel/messages.ts";
import { type Answer, problemFrom, refuse } from "../src/kernel/refusal.ts";
import { limits } from "../src/protocol/limits.ts";
import { TRANSCRIPT_TOPIC, takeIn } from "../src/room/entries.ts";
import { adoptRoom, notePresence, roomProgram } from "../src/room/program.ts";
import { AnnexShell } from "./movable.ts";
import { callIn, type Reader, Sockets } from "./sockets.ts";

/** Frames that may wait to be said. */
const BACKLOG = 100;

const speech = z.looseObject({
  type: z.literal("say"),
  key: z.string().min(1).max(limits.idempotencyKeyChars).optional(),
});

/** Makes `rooms.say` as whoever made the call. */
export type Say = (call: Call, world: string, input: object, key?: string) => Promise<unknown>;

const passIn = ({ input }: Call): RoomPass => (input as RuleInput<"transcript.read">).pass;

export class RoomShell extends AnnexShell {
  readonly #sockets: Sockets;
  readonly #say: Say;
  #saying = Promise.resolve();
  #backlog = 0;

  constructor(ctx: DurableObjectState, env: Bindings, say: Say) {
    super(ctx, env, roomProgram, adoptRoom);
    this.#say = say;
    this.#sockets = new Sockets(ctx, this.host, {
      frame: "messages",
      mostSockets: limits.socketsPerRoom,
      window: limits.unacknowledgedMessages,
      showsMoves: true,
    });
    this.host.whenWoken(TRANSCRIPT_TOPIC, () => this.#sockets.feedAll());
  }

  receive(message: ToRoom): Promise<Answer<unknown>> {
    void this.#notePresence();
    return this.take((step) => takeIn(step, message));
  }

  override call(call: Call): Promise<Answer<unknown>> {
    void this.#notePresence(call);
    return super.call(call);
  }

  override async fetch(request: Request): Promise<Response> {
    const call = callIn(request);
    await this.#notePresence(call);
    return this.#sockets.open(call);
  }

  override async webSocketMessage(socket: WebSocket, frame: string | ArrayBuffer): Promise<void> {
    if (socket.readyState !== WebSocket.OPEN) return;
    const { call }: Reader = socket.deserializeAttachment();
    void this.#notePresence(call);
    const said = speechIn(frame);
    if (!said) return this.#sockets.take(socket, frame);
    const { type: _, key, ...input } = said;
    const answer = await this.#inOrder(() =>
      this.#say(call, passIn(call).world, { ...input, id: passIn(call).room }, key),
    ).then(
      (message) => ({ type: "said", key, message }),
      (error) => ({ type: "refused", key, problem: problemFrom(error, "A room's frame") }),
    );
    this.#sockets.reply(socket, answer);
  }

  override webSocketClose(socket: WebSocket): void {
    socket.close(1000);
  }

  async #inOrder(work: () => Promise<unknown>): Promise<unknown> {
    if (this.#backlog >= BACKLOG)
      refuse("too_busy", "Wait for your earlier frames to be answered.", { retryAfter: 1 });
    this.#backlog++;
    const done = this.#saying.then(work);
    const release = () => void this.#backlog--;
    this.#saying = done.then(release, release);
    return done;
  }

  /** A ping is answered without waking the object, so its time is collected at the next wake. */
  #notePresence(call?: Call) {
    const signs = this.ctx.getWebSockets().flatMap((socket) => {
      const at = this.ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime();
      const reader: Reader | null = socket.deserializeAttachment();
      const isOpen = socket.readyState === WebSocket.OPEN;
      return at && reader && isOpen ? { pass: passIn(reader.call), at } : [];
    });
    if (call) signs.push({ pass: passIn(call), at: Date.now() });
    return this.take((step) => notePresence(step, signs));
  }
}

function speechIn(frame: string | ArrayBuffer) {
  if (typeof frame !== "string" || frame.length > limits.roomFrameBytes) return undefined;
  try {
    return speech.safeParse(JSON.parse(frame)).data;
  } catch {
    return undefined;
  }
}
