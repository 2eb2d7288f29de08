import type { Bindings } from "../../kernel/bindings.ts";
import type { Call } from "../../kernel/call.ts";
import type { Callee, Line, OwnWorld, Venue } from "../../kernel/frames.ts";
import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import { type CallId, type FramedAnswer, SOCKET_PATH } from "../../protocol/calls.ts";
import { limits } from "../../protocol/limits.ts";
import { answerAll, asksToWait, type Channel, type Passenger } from "./answering.ts";
import { type Arrival, readFrame } from "./frames.ts";

const STIR = JSON.stringify({ type: "stir" });

/** A call that may wait. */
interface Wait {
  cancel: AbortController;
  /** The id under which the world parks it. */
  waitId?: string | undefined;
  /** Set once it has been handed back, with how many stirs the socket had had by then. */
  handedBack?: { resume: object; stirs: number };
}

/** Answers the calls of one socket. */
export class SocketLine implements Line {
  readonly #channel: Channel;
  readonly #world: OwnWorld;
  readonly #send: (frame: string) => void;
  readonly #closing = new AbortController();
  readonly #prompt = this.#callee();
  readonly #waits = new Map<CallId | null, Wait>();
  #inFlight = 0;
  /** How many of those are queued or parked in the world, and so cannot be answered in this turn. */
  #withWorld = 0;
  #ready: string[] = [];
  #readyChars = 0;
  #flushing: ReturnType<typeof setTimeout> | undefined;
  #stirs = 0;
  #hasRefusedToken = false;

  constructor(env: Bindings, venue: Venue, world: OwnWorld, send: (frame: string) => void) {
    this.#channel = { env, venue, method: "GET", route: SOCKET_PATH };
    this.#world = world;
    this.#send = send;
  }

  take(frame: string | ArrayBuffer): void {
    const { arrivals, cancel, ack } = readFrame(frame);
    if (ack) this.#world.acknowledge(ack);
    for (const id of cancel) this.#waits.get(id)?.cancel.abort();
    const boarded = arrivals.map((arrival) => this.#board(arrival));
    for (const [place, answer] of answerAll(this.#channel, boarded).entries())
      void answer.then((ready) => this.#answer(ready, boarded[place]?.wait));
  }

  doze(): string[] {
    return [...this.#waits.values()].flatMap((wait) => {
      const notYet = wait.waitId === undefined ? undefined : this.#world.handBack(wait.waitId);
      if (notYet) wait.handedBack = { resume: notYet.resume, stirs: this.#stirs };
      return notYet?.topics ?? [];
    });
  }

  stir(): void {
    this.#stirs++;
    this.#flush();
    this.#send(STIR);
  }

  end(): void {
    this.#closing.abort();
    for (const { cancel } of this.#waits.values()) cancel.abort();
  }

  #board(arrival: Arrival): Passenger & { wait?: Wait } {
    const passenger = { ...arrival, world: this.#prompt, signal: this.#closing.signal };
    if (++this.#inFlight > limits.callsPerSocket) return { ...passenger, check: refuseBusy };
    if (!asksToWait(arrival)) return passenger;
    if (this.#waits.has(arrival.id)) return { ...passenger, check: refuseTakenId };
    const wait: Wait = { cancel: new AbortController() };
    this.#waits.set(arrival.id, wait);
    return { ...arrival, wait, world: this.#callee(wait), signal: wait.cancel.signal };
  }

  #callee(wait?: Wait): Callee {
    const call = async (call: Call) => {
      if (wait && call.wait) {
        wait.waitId = call.wait.id;
        this.#world.expectWait();
      }
      this.#withWorld++;
      try {
        return await this.#world.call(call, this.#closing.signal);
      } finally {
        this.#withWorld--;
      }
    };
    return { call, abandon: (waitId) => this.#world.abandon(waitId) };
  }

  #answer(answer: FramedAnswer, wait: Wait | undefined): void {
    this.#inFlight--;
    if (wait) this.#waits.delete(answer.id);
    const handedBack = wait?.handedBack;
    const text = JSON.stringify(handedBack ? { ...answer, dozing: handedBack.resume } : answer);
    if (this.#readyChars + text.length > limits.answerFrameChars) this.#flush();
    this.#ready.push(text);
    this.#readyChars += text.length;
    this.#hasRefusedToken ||= answer.status === 401;

    // A stir that overtook this answer would mean nothing to the client.
    if (handedBack && handedBack.stirs < this.#stirs) this.stir();
    else if (this.#inFlight === this.#withWorld) this.#flush();
    else this.#flushing ??= setTimeout(() => this.#flush(), 0);
  }

  #flush(): void {
    if (this.#flushing) clearTimeout(this.#flushing);
    this.#flushing = undefined;
    if (this.#ready.length === 0) return;
    this.#send(`{"type":"answers","answers":[${this.#ready.join(",")}]}`);
    this.#ready = [];
    this.#readyChars = 0;
    if (this.#hasRefusedToken) this.#world.doubtOpener();
    this.#hasRefusedToken = false;
  }
}

function refuseBusy(): never {
  const detail = `${limits.callsPerSocket} calls are in flight on this socket. Wait for some answers.`;
  refuse("too_busy", detail, { ...overLimit("callsPerSocket"), retryAfter: 1 });
}

function refuseTakenId(): never {
  refuseField("invalid_input", "id", "is that of a call that still waits; give each its own");
}
