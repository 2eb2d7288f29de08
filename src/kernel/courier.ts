import { limits } from "../protocol/limits.ts";
import { factsOf, idIn, type LogFacts, log } from "./logging.ts";
import type { Message } from "./messages.ts";
import {
  DELIVERY_LEASE_MS,
  type Delivery,
  LANES,
  type Lane,
  leaseDelivery,
  markDelivered,
  markUndelivered,
  nextDeliveryAfter,
  type Outcome,
  Undelivered,
} from "./outbox.ts";
import { answerOf } from "./refusal.ts";
import type { Step } from "./step.ts";

/** The runtime allows six connections that await a reply. Messages to other objects have as many to themselves. */
const MOST_IN_FLIGHT = 6;
/** Slow receivers share this many of the six, so that the rest stay free for prompt ones. */
const MOST_SLOW = 3;
/** A receiver counts as slow from when it takes this long until it is next quicker. */
const PROMPT_MS = 2000;

export type Deliver = (destination: string, message: Message, signal: AbortSignal) => Promise<void>;

/** Told how each try went, in the transaction that records it. */
export type Hear = (step: Step, delivery: Delivery, outcome: Outcome) => void;

/** Carries outbox rows beside the object's other work, one in flight to a destination. */
export class Courier {
  readonly #inFlight = new Map<string, Lane>();
  readonly #slow = new Set<string>();
  readonly #deliver: Deliver;
  readonly #commit: (work: (step: Step) => void) => Promise<unknown>;
  readonly #whereabouts: LogFacts;
  readonly #hear: Hear | undefined;

  constructor(
    deliver: Deliver,
    commit: (work: (step: Step) => void) => Promise<unknown>,
    whereabouts: LogFacts,
    hear?: Hear,
  ) {
    this.#whereabouts = whereabouts;
    this.#hear = hear;
    this.#deliver = deliver;
    this.#commit = commit;
  }

  get inFlight(): number {
    return this.#inFlight.size;
  }

  /** Starts what is due. It is called after each commit, and each delivery ends in one. */
  dispatch(step: Step): void {
    for (;;) {
      const lanes = [...this.#inFlight.values()];
      const open = LANES.filter(
        (lane) => lanes.filter((one) => one === lane).length < MOST_IN_FLIGHT,
      );
      const held = this.#slowInFlight() < MOST_SLOW ? [] : this.#slow;
      const delivery = leaseDelivery(step, open, [...this.#inFlight.keys(), ...held]);
      if (!delivery) return;
      this.#inFlight.set(delivery.destination, delivery.lane);
      void this.#carry(delivery);
    }
  }

  /** Rows that are due and held back need no alarm: a delivery in flight will end first. */
  nextDueAt(step: Step): number | null {
    return nextDeliveryAfter(step.sql, this.#inFlight.size > 0 ? step.now : 0);
  }

  #slowInFlight(): number {
    return [...this.#inFlight.keys()].filter((destination) => this.#slow.has(destination)).length;
  }

  /** Makes one try, and hangs up on a receiver that proves slow while the slow ones have their share. */
  async #try({ destination, lane, message }: Delivery): Promise<void> {
    const ended = Promise.withResolvers<never>();
    const connection = new AbortController();
    const hangUp = (error: Error) => {
      ended.reject(error);
      connection.abort();
    };
    let isPrompt = true;
    const noteSlow = () => {
      isPrompt = false;
      if (this.#slow.has(destination)) return;
      const hasRoom = this.#slowInFlight() < MOST_SLOW;
      this.#slow.add(destination);
      if (hasRoom) return;
      const error = new Undelivered("The receiver was slow, and made way for others.");
      hangUp(Object.assign(error, { restMs: 0 }));
    };
    const timers = [setTimeout(() => hangUp(new Error("No answer in time.")), DELIVERY_LEASE_MS)];
    if (lane === "outside") timers.push(setTimeout(noteSlow, PROMPT_MS));
    try {
      await Promise.race([
        this.#deliver(destination, JSON.parse(message), connection.signal),
        ended.promise,
      ]);
    } finally {
      for (const timer of timers) clearTimeout(timer);
      if (isPrompt) this.#slow.delete(destination);
    }
  }

  async #carry(delivery: Delivery): Promise<void> {
    let record = (step: Step) => this.#noteSuccess(step, delivery);
    try {
      // A try that crashes the object, or whose record fails, comes back when its lease ends.
      if (delivery.tries > limits.deliveryTries) throw new Error("Its last try left no record.");
      await this.#try(delivery);
    } catch (error) {
      record = (step) => this.#noteFailure(step, delivery, error);
    }
    let hasRun = false;
    await this.#commit((step) => {
      hasRun = true;
      this.#inFlight.delete(delivery.destination);
      record(step);
    });
    // A commit can fail before it comes to this work.
    if (!hasRun) this.#inFlight.delete(delivery.destination);
  }

  #noteSuccess(step: Step, delivery: Delivery): void {
    const outcome = markDelivered(step, delivery);
    this.#hear?.(step, delivery, outcome);
  }

  /** The failure stands even if hearing of it fails too, or the row would be tried for ever. */
  #noteFailure(step: Step, delivery: Delivery, error: unknown): void {
    const outcome = markUndelivered(step, delivery, error);
    const hear = () => step.sql.transaction(() => this.#hear?.(step, delivery, outcome));
    answerOf("A delivery's record", hear, this.#whereabouts);
    if (outcome === "retrying") return;
    const { message, cause, tries } = delivery;
    const row = { type: JSON.parse(message).type, cause: idIn(cause), tries };
    log("error", "delivery.failed", {
      ...this.#whereabouts,
      ...row,
      ...factsOf(error),
      stack: undefined,
    });
  }
}
