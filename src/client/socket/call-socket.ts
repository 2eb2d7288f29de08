import type { FramedAnswer, WorldFrame } from "../../protocol/calls.ts";
import { limits } from "../../protocol/limits.ts";
import { FRAME_CHARS, type Trip } from "./trip.ts";

/** A socket that takes longer to open is given up, and its calls go by HTTP. */
const OPENING_MS = 3000;
/** A line that is silent for one such spell is pinged, and after another is taken for dead. */
const PULSE_MS = 10_000;

const { process } = globalThis as { process?: { nextTick?(work: () => void): void } };

/** In Node this follows every promise that can settle now, and costs no turn of the event loop. */
function atEndOfTick(work: () => void): void {
  queueMicrotask(process?.nextTick ? () => process.nextTick?.(work) : work);
}

/** One WebSocket and the calls on it. When it ends, those without an answer are left to HTTP. */
export class CallSocket {
  readonly #socket: WebSocket;
  readonly #onEnd: (hasFailed: boolean) => void;
  readonly #trips = new Map<unknown, Trip>();
  readonly #unsent = new Set<Trip>();
  readonly #cancelled: number[] = [];
  #state: "opening" | "open" | "ended" = "opening";
  #pulse: "heard" | "silent" | "pinged" = "heard";
  #timer: ReturnType<typeof setTimeout>;
  #isFlushDue = false;

  constructor(socket: WebSocket, onEnd: (hasFailed: boolean) => void) {
    this.#socket = socket;
    this.#onEnd = onEnd;
    this.#timer = setTimeout(() => this.#end(true), OPENING_MS);
    socket.addEventListener("open", () => this.#opened());
    socket.addEventListener("message", ({ data }) => this.#hear(data));
    socket.addEventListener("close", () => this.#end(true));
    socket.addEventListener("error", () => this.#end(true));
  }

  get isOpen(): boolean {
    return this.#state === "open";
  }

  get isIdle(): boolean {
    return this.#trips.size === 0;
  }

  get hasRoom(): boolean {
    return this.#trips.size < limits.callsPerSocket;
  }

  carry(trip: Trip): void {
    this.#trips.set(trip.id, trip);
    trip.onAbandon = () => this.#abandon(trip);
    this.#queue(trip);
  }

  close(): void {
    this.#end(false);
  }

  #opened(): void {
    if (this.#state !== "opening") return;
    this.#state = "open";
    clearTimeout(this.#timer);
    this.#checkPulse();
    this.#flush();
  }

  #queue(trip: Trip): void {
    this.#unsent.add(trip);
    this.#flushSoon();
  }

  #abandon(trip: Trip): void {
    if (!this.#trips.has(trip.id)) return;
    const wasSent = !this.#unsent.delete(trip);
    if (wasSent && trip.waits && !trip.isDozing) {
      this.#cancelled.push(trip.id);
      this.#flushSoon();
    }
    this.#settle(trip, undefined);
  }

  #settle(trip: Trip, answer: FramedAnswer | undefined): void {
    this.#trips.delete(trip.id);
    if (!trip.isDozing) this.#passOn(trip);
    trip.settle(answer);
  }

  #flushSoon(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    atEndOfTick(() => this.#flush());
  }

  #flush(): void {
    this.#isFlushDue = false;
    if (this.#state !== "open") return;
    if (this.#cancelled.length > 0) this.#send(`{"cancel":[${this.#cancelled.splice(0)}]}`);
    const now = Date.now();
    let [calls, chars]: [string[], number] = [[], 0];
    for (const trip of this.#unsent) {
      const text = trip.depart(now);
      const isFull = calls.length === limits.callsPerFrame || chars + text.length > FRAME_CHARS;
      if (isFull && calls.length > 0) {
        this.#send(`{"calls":[${calls}]}`);
        [calls, chars] = [[], 0];
      }
      calls.push(text);
      chars += text.length + 1;
    }
    this.#unsent.clear();
    if (calls.length > 0) this.#send(`{"calls":[${calls}]}`);
  }

  #send(frame: string): void {
    try {
      this.#socket.send(frame);
    } catch {
      this.#end(true);
    }
  }

  #hear(data: unknown): void {
    this.#pulse = "heard";
    if (data === "pong") return;
    try {
      const frame: WorldFrame = JSON.parse(String(data));
      if (frame.type === "answers") for (const answer of frame.answers) this.#take(answer);
      if (frame.type === "stir") this.#stir();
      if (frame.type === "mark") this.#send(JSON.stringify({ ack: frame.mark }));
    } catch {
      this.#end(true);
    }
  }

  /** Of claims that are alike, one goes for all: if it finds nothing, so would they. */
  #stir(): void {
    const sent = new Set<string>();
    for (const trip of this.#dozing()) {
      if (trip.likeness === undefined || !sent.has(trip.likeness)) this.#resend(trip);
      if (trip.likeness !== undefined) sent.add(trip.likeness);
    }
  }

  /** A claim that no longer waits for its like has two of them follow, so a burst soon wakes all. */
  #passOn({ likeness }: Trip): void {
    if (likeness === undefined || this.#state === "ended") return;
    const alike = this.#dozing().filter((trip) => trip.likeness === likeness);
    for (const trip of alike.slice(0, 2)) this.#resend(trip);
  }

  #dozing(): Trip[] {
    return [...this.#trips.values()].filter((trip) => trip.isDozing);
  }

  #take(answer: FramedAnswer): void {
    const trip = this.#trips.get(answer.id);
    if (!trip) return;
    const end = () => this.#settle(trip, answer);
    if (answer.dozing) trip.doze(answer, () => this.#resend(trip), end);
    else end();
  }

  #resend(trip: Trip): void {
    trip.wake();
    this.#queue(trip);
  }

  /** The runtime answers a ping without waking the world. */
  #checkPulse(): void {
    const now = Date.now();
    const isAnyLost = [...this.#trips.values()].some((trip) => trip.lostAt <= now);
    if (this.#pulse === "pinged" || isAnyLost) {
      this.#end(true);
      return;
    }
    this.#timer = setTimeout(() => this.#checkPulse(), PULSE_MS);
    this.#pulse = this.#pulse === "heard" ? "silent" : "pinged";
    if (this.#pulse === "pinged") this.#send("ping");
  }

  #end(hasFailed: boolean): void {
    if (this.#state === "ended") return;
    this.#state = "ended";
    clearTimeout(this.#timer);
    this.#socket.close(1000);
    this.#onEnd(hasFailed);
    this.#unsent.clear();
    for (const trip of this.#trips.values()) {
      if (trip.waits) trip.wake();
      this.#settle(trip, undefined);
    }
  }
}
