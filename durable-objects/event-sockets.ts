import { z } from "zod";
import type { Call } from "../src/kernel/call.ts";
import type { Host } from "../src/kernel/host.ts";
import type { Answer } from "../src/kernel/refusal.ts";
import { limits } from "../src/protocol/limits.ts";
import type { WorldEvent } from "../src/protocol/records/events.ts";
import { type Problem, problemOf } from "../src/protocol/refusals.ts";
import type { Page } from "../src/protocol/values.ts";

const acknowledgement = z.strictObject({ type: z.literal("ack"), cursor: z.string() });

/** All that is known of a socket. It lives in the socket's attachment, so the world can sleep. */
interface Reader {
  /** The `events.list` call for its next page. */
  call: Call;
  sentCursor: string;
  unacknowledged: number;
  closesAt: number;
}

/** Hibernating sockets on the log. Each is a cursor, read afresh with its own credential. */
export class EventSockets {
  readonly #ctx: DurableObjectState;
  readonly #host: Host;

  constructor(ctx: DurableObjectState, host: Host) {
    this.#ctx = ctx;
    this.#host = host;
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
  }

  /** A refusal comes back as the body of an ordinary reply. */
  open(call: Call): Response {
    const first = this.#read(call, limits.unacknowledgedEvents);
    if (!first.ok) return Response.json(first.problem);
    if (this.#ctx.getWebSockets().length >= limits.socketsPerWorld) {
      const detail = `The world has ${limits.socketsPerWorld} sockets open. Close one, or poll.`;
      return Response.json(problemOf("too_busy", detail, { retryAfter: 5 }));
    }
    const { 0: client, 1: socket } = new WebSocketPair();
    this.#ctx.acceptWebSocket(socket);
    const reader = {
      call,
      sentCursor: "",
      unacknowledged: 0,
      closesAt: Date.now() + limits.socketLifeMs,
    };
    send(socket, reader, first.output);
    this.#feed(socket, reader);
    return new Response(null, { status: 101, webSocket: client });
  }

  feedAll(): void {
    for (const socket of this.#ctx.getWebSockets()) {
      if (socket.readyState === WebSocket.OPEN) this.#feed(socket, socket.deserializeAttachment());
    }
  }

  take(socket: WebSocket, frame: string | ArrayBuffer): void {
    const cursor = acknowledged(frame);
    if (cursor === undefined) {
      const detail =
        'A socket takes only {"type":"ack","cursor":…}, with the last frame\'s cursor.';
      close(socket, problemOf("malformed_request", detail));
      return;
    }
    const reader: Reader = socket.deserializeAttachment();
    if (cursor === reader.sentCursor) this.#feed(socket, { ...reader, unacknowledged: 0 });
  }

  /** Sends what is new, as far as the reader has room. One with none is still checked for revocation. */
  #feed(socket: WebSocket, reader: Reader): void {
    if (Date.now() >= reader.closesAt) {
      socket.close(1000, "Reconnect with your last cursor.");
      return;
    }
    for (let hasMore = true; hasMore; ) {
      const room = limits.unacknowledgedEvents - reader.unacknowledged;
      const answer = this.#read(reader.call, room);
      if (!answer.ok) {
        close(socket, answer.problem);
        return;
      }
      if (room <= 0) break;
      const page = answer.output;
      // An empty frame says that the scan was cut short; acknowledging it carries the scan on.
      if (page.items.length > 0 || page.hasMore) send(socket, reader, page);
      else advance(reader, page);
      hasMore = page.hasMore && page.items.length > 0;
    }
    socket.serializeAttachment(reader);
  }

  #read(call: Call, limit: number): Answer<Page<WorldEvent>> {
    return this.#host.read({ ...call, input: { ...call.input, limit } }) as Answer<
      Page<WorldEvent>
    >;
  }
}

function send(socket: WebSocket, reader: Reader, page: Page<WorldEvent>): void {
  socket.send(JSON.stringify({ type: "events", ...page }));
  reader.unacknowledged += page.items.length;
  reader.sentCursor = page.cursor;
  advance(reader, page);
}

function advance(reader: Reader, { cursor }: Page<WorldEvent>): void {
  reader.call = { ...reader.call, input: { ...reader.call.input, cursor } };
}

function close(socket: WebSocket, problem: Problem): void {
  socket.send(JSON.stringify({ type: "problem", problem }));
  socket.close(4000 + problem.status, problem.code);
}

function acknowledged(frame: string | ArrayBuffer): string | undefined {
  if (typeof frame !== "string" || frame.length > limits.socketFrameBytes) return undefined;
  try {
    return acknowledgement.parse(JSON.parse(frame)).cursor;
  } catch {
    return undefined;
  }
}
