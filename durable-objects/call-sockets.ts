import type { Call } from "../src/kernel/call.ts";
import { keyId } from "../src/kernel/credentials.ts";
import type { Callee, Entrance, FrameGateway, Line, OwnWorld } from "../src/kernel/frames.ts";
import type { Host } from "../src/kernel/host.ts";
import { answerOf, overLimit } from "../src/kernel/refusal.ts";
import { limits } from "../src/protocol/limits.ts";
import { type Problem, problemOf } from "../src/protocol/refusals.ts";
import { type Attachment, attach, Dozers } from "./dozers.ts";
import { close } from "./sockets.ts";
import { UNREAD, Unread } from "./unread.ts";

const TAG = "calls";
/** A sweep reads every socket, and those that find no room keep coming back. */
const SWEEP_EVERY_MS = 60_000;

/** A world's hibernating sockets for calls. */
export class CallSockets {
  readonly #ctx: DurableObjectState;
  readonly #host: Host;
  readonly #gateway: FrameGateway;
  readonly #world: Omit<OwnWorld, "doubtOpener" | "acknowledge">;
  readonly #dozers: Dozers;
  /** Those that have been used since the object woke. */
  readonly #lines = new Map<WebSocket, { line: Line; closesAt: number }>();
  #nextSweepAt = 0;
  #quietSpell: ReturnType<typeof setTimeout> | undefined;

  constructor(ctx: DurableObjectState, host: Host, callee: Callee, gateway: FrameGateway) {
    this.#ctx = ctx;
    this.#host = host;
    this.#gateway = gateway;
    this.#world = {
      ...callee,
      handBack: (waitId) => host.handBack(waitId),
      expectWait: () => this.#awaitQuiet(),
    };
    this.#dozers = new Dozers(() => this.#open());
    host.afterWakes((woken) => {
      for (const socket of this.#dozers.wake(woken)) this.#lineOf(socket).line.stir();
    });
  }

  has(socket: WebSocket): boolean {
    return this.#lines.has(socket) || this.#ctx.getTags(socket).includes(TAG);
  }

  /** A refusal comes back as the body of an ordinary reply. */
  accept({ venue, call }: Entrance): Response {
    const admission = this.#host.read(call);
    if (!admission.ok) return Response.json(admission.problem);
    const opener = openerOf(call);
    const crowded = [
      [TAG, "callSocketsPerWorld", "are open here"],
      [opener, "callSocketsPerCaller", "that you opened are open here"],
    ] as const;
    for (const [tag, limit, which] of crowded) {
      if (this.#makeRoom(tag, limits[limit])) continue;
      const detail = `${limits[limit]} sockets for calls ${which}. Close one, or use HTTP.`;
      return Response.json(problemOf("too_busy", detail, { ...overLimit(limit), retryAfter: 5 }));
    }
    const { 0: client, 1: socket } = new WebSocketPair();
    this.#ctx.acceptWebSocket(socket, [TAG, opener]);
    const closesAt = Date.now() + limits.socketLifeMs;
    // The socket outlasts the attempt that it may have been opened in.
    const opening = { ...call, attempt: undefined };
    const attachment: Attachment = { venue, opening, closesAt, topics: [], unread: { chars: 0 } };
    socket.serializeAttachment(attachment);
    return new Response(null, { status: 101, webSocket: client });
  }

  take(socket: WebSocket, frame: string | ArrayBuffer): void {
    if (socket.readyState !== WebSocket.OPEN) return;
    const { line, closesAt } = this.#lineOf(socket);
    if (Date.now() >= closesAt) {
      this.#retire(socket);
      return;
    }
    const taken = answerOf("A frame", () => line.take(frame));
    if (!taken.ok) this.#close(socket, taken.problem);
  }

  /** For a socket that has closed, or is about to. It may be told twice. */
  forget(socket: WebSocket): void {
    this.#lines.get(socket)?.line.end();
    this.#lines.delete(socket);
    this.#dozers.remove(socket);
  }

  #open(tag = TAG): WebSocket[] {
    return this.#ctx.getWebSockets(tag).filter(({ readyState }) => readyState === WebSocket.OPEN);
  }

  /** A socket that says nothing is past its life, or its opener's, unnoticed until its place is wanted. */
  #makeRoom(tag: string, most: number): boolean {
    if (this.#open(tag).length < most) return true;
    if (Date.now() < this.#nextSweepAt) return false;
    this.#nextSweepAt = Date.now() + SWEEP_EVERY_MS;
    const read = this.#host.readingTogether();
    for (const socket of this.#open()) {
      if (socket.deserializeAttachment().closesAt <= Date.now()) this.#retire(socket);
      else this.#closeIfRevoked(socket, read);
    }
    return this.#open(tag).length < most;
  }

  #closeIfRevoked(socket: WebSocket, read = (call: Call) => this.#host.read(call)): boolean {
    const { opening }: Attachment = socket.deserializeAttachment();
    const admission = socket.readyState === WebSocket.OPEN && read(opening);
    if (!admission || admission.ok || admission.problem.status !== 401) return false;
    this.#close(socket, admission.problem);
    return true;
  }

  #close(socket: WebSocket, problem: Problem): void {
    this.forget(socket);
    close(socket, problem);
  }

  #retire(socket: WebSocket): void {
    this.forget(socket);
    socket.close(1000, "Reconnect, and send the unanswered calls again.");
  }

  #lineOf(socket: WebSocket) {
    const known = this.#lines.get(socket);
    if (known) return known;
    const { venue, closesAt, unread: tally }: Attachment = socket.deserializeAttachment();
    const unread = new Unread(
      tally,
      (frame) => socket.send(frame),
      (latest) => attach(socket, { unread: latest }),
    );
    const send = (frame: string) => {
      if (socket.readyState !== WebSocket.OPEN) return;
      if (unread.hasRoom) unread.send(frame);
      else this.#close(socket, UNREAD);
    };
    const world = {
      ...this.#world,
      doubtOpener: () => void this.#closeIfRevoked(socket),
      acknowledge: (mark: string) => unread.acknowledge(mark),
    };
    const made = { line: this.#gateway.lineFor(venue, world, send), closesAt };
    this.#lines.set(socket, made);
    return made;
  }

  /**
   * A parked call holds a timer, and so keeps the object awake, which costs nothing while it is
   * busy anyway. The first look after a commit only finds that there was one, and the second dozes.
   */
  #awaitQuiet(): void {
    const { commits } = this.#host;
    this.#quietSpell ??= setTimeout(() => {
      this.#quietSpell = undefined;
      if (this.#host.commits === commits && !this.#host.hasQueued) this.#doze();
      else if (this.#host.waiting > 0 || this.#host.hasQueued) this.#awaitQuiet();
    }, limits.dozeAfterMs / 2);
  }

  /** No commit comes between a call's being handed back and its topics' being noted. */
  #doze(): void {
    for (const [socket, { line }] of this.#lines) {
      const topics = line.doze();
      if (topics.length > 0 && socket.readyState === WebSocket.OPEN)
        this.#dozers.add(socket, topics);
    }
  }
}

function openerOf({ credential }: Call): string {
  if ("member" in credential) return credential.member;
  return credential.kind === "tenant" ? keyId(credential.key) : credential.kind;
}
