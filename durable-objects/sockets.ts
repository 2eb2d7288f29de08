import { z } from "zod";
import { SOCKET_CALL } from "../src/kernel/bindings.ts";
import type { Call } from "../src/kernel/call.ts";
import type { Host } from "../src/kernel/host.ts";
import { wantedBy } from "../src/kernel/loading.ts";
import type { Answer } from "../src/kernel/refusal.ts";
import { limits } from "../src/protocol/limits.ts";
import { type Problem, problemOf } from "../src/protocol/refusals.ts";
import type { Page } from "../src/protocol/values.ts";

const acknowledgement = z.strictObject({ type: z.literal("ack"), cursor: z.string() });

/** Readers with different room ask for the same page, so that one query serves them all. */
const FRAME_ITEMS = 100;

const RECONNECT = "Reconnect with your last cursor.";

type Frame = Page<unknown> & { state?: string };

/** What an object's sockets carry. */
export interface Stream {
  /** The `type` of its frames. */
  frame: string;
  mostSockets: number;
  /** Items that are sent before they must be acknowledged. */
  window: number;
  /** Set if a page with no items is still news when its cursor has moved. */
  showsMoves?: true;
}

/** All that is known of a socket. It lives in the socket's attachment, so the object can sleep. */
export interface Reader {
  /** The call for its next page. */
  call: Call;
  sentCursor: string;
  unacknowledged: number;
  closesAt: number;
  /** The characters of all its replies to the client's own frames. */
  replied?: number;
}

export const callIn = (request: Request): Call =>
  JSON.parse(decodeURIComponent(request.headers.get(SOCKET_CALL) ?? ""));

/** Hibernating sockets on a list that grows. Each is a cursor, read afresh with its own call. */
export class Sockets {
  readonly #ctx: DurableObjectState;
  readonly #host: Host;
  readonly #stream: Stream;
  /** Those whose next page is on its way from R2. */
  readonly #loading = new Set<WebSocket>();

  constructor(ctx: DurableObjectState, host: Host, stream: Stream) {
    this.#ctx = ctx;
    this.#host = host;
    this.#stream = stream;
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
  }

  /** A refusal comes back as the body of an ordinary reply. */
  async open(call: Call): Promise<Response> {
    const { window, mostSockets } = this.#stream;
    const first = (await this.#host.readLoading(sized(call, window))) as Answer<Frame>;
    if (!first.ok) return Response.json(first.problem);
    if (this.#ctx.getWebSockets(this.#stream.frame).length >= mostSockets) {
      const detail = `${mostSockets} sockets are open here. Close one, or poll.`;
      return Response.json(problemOf("too_busy", detail, { retryAfter: 5 }));
    }
    const { 0: client, 1: socket } = new WebSocketPair();
    this.#ctx.acceptWebSocket(socket, [this.#stream.frame]);
    const closesAt = Date.now() + limits.socketLifeMs;
    const reader = { call, sentCursor: "", unacknowledged: 0, closesAt };
    this.#send(socket, reader, first.output);
    this.#feed(socket, reader);
    return new Response(null, { status: 101, webSocket: client });
  }

  feedAll(): void {
    const read = this.#host.readingTogether();
    for (const socket of this.#ctx.getWebSockets(this.#stream.frame)) {
      if (socket.readyState === WebSocket.OPEN)
        this.#feed(socket, socket.deserializeAttachment(), read);
    }
  }

  take(socket: WebSocket, frame: string | ArrayBuffer): void {
    const cursor = acknowledged(frame);
    if (cursor === undefined) {
      const detail = 'The frame is not {"type":"ack","cursor":…}, with the last frame\'s cursor.';
      close(socket, problemOf("malformed_request", detail));
      return;
    }
    const reader: Reader = socket.deserializeAttachment();
    if (cursor === reader.sentCursor) this.#feed(socket, { ...reader, unacknowledged: 0 });
  }

  /** Nothing shows that a reply was read, so there is a bound on all of them together. */
  reply(socket: WebSocket, answer: object): void {
    if (socket.readyState !== WebSocket.OPEN) return;
    const reader: Reader = socket.deserializeAttachment();
    const frame = JSON.stringify(answer);
    const replied = (reader.replied ?? 0) + frame.length;
    socket.send(frame);
    if (replied < limits.roomReplyChars) socket.serializeAttachment({ ...reader, replied });
    else socket.close(1000, RECONNECT);
  }

  /** Sends what is new, as far as the reader has room. One with none is still checked for revocation. */
  #feed(socket: WebSocket, reader: Reader, read = (call: Call) => this.#host.read(call)): void {
    if (this.#loading.has(socket)) {
      socket.serializeAttachment(reader);
      return;
    }
    if (Date.now() >= reader.closesAt) {
      socket.close(1000, RECONNECT);
      return;
    }
    for (let hasMore = true; hasMore; ) {
      const room = this.#stream.window - reader.unacknowledged;
      const answer = read(sized(reader.call, Math.min(room, FRAME_ITEMS))) as Answer<Frame>;
      if (wantedBy(answer)) {
        if (room > 0) void this.#feedMoved(socket, sized(reader.call, room));
        break;
      }
      if (!answer.ok) {
        close(socket, answer.problem);
        return;
      }
      const page = answer.output;
      if (page.state === "closed") {
        this.#send(socket, reader, page);
        socket.close(1000, "The room has closed.");
        return;
      }
      if (room <= 0) break;
      const hasMoved = this.#stream.showsMoves && page.cursor !== reader.sentCursor;
      // An empty frame says that the scan was cut short; acknowledging it carries the scan on.
      if (page.items.length > 0 || page.hasMore || hasMoved) this.#send(socket, reader, page);
      else advance(reader, page);
      hasMore = hasMoved || (page.hasMore && page.items.length > 0);
    }
    socket.serializeAttachment(reader);
  }

  async #feedMoved(socket: WebSocket, call: Call): Promise<void> {
    this.#loading.add(socket);
    const answer = (await this.#host.readLoading(call)) as Answer<Frame>;
    this.#loading.delete(socket);
    if (socket.readyState !== WebSocket.OPEN) return;
    if (!answer.ok) return close(socket, answer.problem);
    const reader: Reader = socket.deserializeAttachment();
    const page = answer.output;
    if (page.items.length > 0 || page.hasMore) this.#send(socket, reader, page);
    else advance(reader, page);
    if (page.items.length === 0 && page.hasMore) socket.serializeAttachment(reader);
    else this.#feed(socket, reader);
  }

  #send(socket: WebSocket, reader: Reader, page: Frame): void {
    socket.send(JSON.stringify({ type: this.#stream.frame, ...page }));
    reader.unacknowledged += page.items.length;
    reader.sentCursor = page.cursor;
    advance(reader, page);
  }
}

const sized = (call: Call, limit: number): Call => ({ ...call, input: { ...call.input, limit } });

function advance(reader: Reader, { cursor }: Frame): void {
  reader.call = { ...reader.call, input: { ...reader.call.input, cursor } };
}

export function close(socket: WebSocket, problem: Problem): void {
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
