import { roomInCommit } from "./backlog.ts";
import type { Call } from "./call.ts";
import { givesPage } from "./pages.ts";
import type { Answer } from "./refusal.ts";
import type { Shelf } from "./shelf.ts";
import type { NotYet } from "./step.ts";

/** A call and the way to answer it. */
export interface Request {
  call: Call;
  shelf: Shelf;
  answer(answer: Answer<unknown>): void;
}

interface Waiter {
  request: Request;
  notYet: NotYet<unknown>;
  timer: ReturnType<typeof setTimeout>;
}

/** The topics that a commit has woken, each with a way to tell when it has nothing left. */
export type Woken = Map<string, (() => boolean) | undefined>;

/** Calls that found nothing yet, oldest first. They live in memory: an evicted one is retried. */
export class Waiters {
  readonly #waiting = new Map<string, Waiter>();
  /** Those of them that have been woken and not yet tried, in the order of waking. */
  readonly #due = new Map<string, Request>();
  readonly #onTimeUp: (request: Request) => void;

  constructor(onTimeUp: (request: Request) => void) {
    this.#onTimeUp = onTimeUp;
  }

  get size(): number {
    return this.#waiting.size;
  }

  get hasDue(): boolean {
    return this.#due.size > 0;
  }

  has(id: string): boolean {
    return this.#waiting.has(id);
  }

  /** A call that is parked again keeps its place and its time. */
  park(request: Request, wait: { id: string; ms: number }, notYet: NotYet<unknown>): void {
    const timeUp = () => this.#end(wait.id);
    const timer = this.#waiting.get(wait.id)?.timer ?? setTimeout(timeUp, wait.ms);
    this.#waiting.set(wait.id, { request, notYet, timer });
  }

  remove(id: string): Request | undefined {
    const waiter = this.#waiting.get(id);
    if (!waiter) return undefined;
    clearTimeout(waiter.timer);
    this.#waiting.delete(id);
    this.#due.delete(id);
    return waiter.request;
  }

  /** Takes out the calls that have been woken and not yet tried. */
  removeDue(): Request[] {
    return [...this.#due.keys()].flatMap((id) => this.remove(id) ?? []);
  }

  /** Answers a call with what it has so far, and says what it waited for. */
  handBack(id: string): NotYet<unknown> | undefined {
    const notYet = this.#waiting.get(id)?.notYet;
    this.remove(id)?.answer({ ok: true, output: notYet?.output });
    return notYet;
  }

  /** Has every call's time run out now. */
  endAll(): void {
    for (const id of this.#waiting.keys()) this.#end(id);
  }

  #end(id: string): void {
    const latest = this.remove(id);
    if (latest) this.#onTimeUp({ ...latest, call: { ...latest.call, wait: undefined } });
  }

  /**
   * Tries the calls on the woken topics again, and gives all that was woken. A claim that a write
   * satisfies commits with it, and may itself add to `woken`. Pages, and whatever else is too much
   * for one commit, take turns in this one and the next.
   */
  retry(woken: Woken, tryAgain: (request: Request) => void): Woken {
    const all: Woken = new Map();
    const [atOnce, inTurn] = [roomInCommit(), roomInCommit()];
    const tryNow = (id: string, request: Request) => {
      this.#due.delete(id);
      tryAgain(request);
    };
    do {
      const round = new Map(woken);
      woken.clear();
      for (const [topic, isSpent] of round) all.set(topic, isSpent);
      for (const [id, request] of this.#on(round)) {
        if (!givesPage(request.call) && atOnce(false)) tryNow(id, request);
        else this.#due.set(id, request);
      }
      // A page that is read after the claims has their events too.
      if (woken.size > 0) continue;
      for (const [id, request] of this.#due)
        if (inTurn(givesPage(request.call))) tryNow(id, request);
    } while (woken.size > 0);
    return all;
  }

  /** A spent topic wakes nobody further. */
  *#on(woken: Woken): Generator<[string, Request]> {
    for (const [id, { request, notYet }] of this.#waiting) {
      if (woken.size === 0) return;
      for (const topic of notYet.topics) if (woken.get(topic)?.()) woken.delete(topic);
      if (notYet.topics.some((topic) => woken.has(topic))) yield [id, request];
    }
  }
}
