import { limits } from "../../protocol/limits.ts";
import { type Usage, usage as usageSchema } from "../../protocol/records/results.ts";
import { cut } from "../../protocol/text.ts";
import type { Client } from "../client.ts";
import { isTransient } from "../errors.ts";

/** Even a long lease is renewed this often, since the reply is how a cancel arrives. */
const LONGEST_BEAT_MS = 5000;

/** Text cut to fit a note, or nothing if it is blank. */
export function asNote(text: string): string | undefined {
  return cut(text.trim(), limits.noteChars) || undefined;
}

/** Keeps an attempt alive, and aborts its signal once the work is no longer wanted. */
export class Lease {
  readonly #client: Client;
  readonly #id: string;
  readonly #unwanted = new AbortController();
  readonly #leaseMs: number;
  readonly #used = new Map<string, number>();
  #progress: string | undefined;
  #isClosed = false;
  /** Set while a heartbeat is on its way. */
  #beating: AbortController | undefined;
  #nextBeat: ReturnType<typeof setTimeout> | undefined;
  #lapse: ReturnType<typeof setTimeout> | undefined;

  constructor(client: Client, id: string, leaseMs: number) {
    this.#client = client;
    this.#id = id;
    this.#leaseMs = leaseMs;
    this.#beatSoon(Date.now() + leaseMs);
  }

  get signal(): AbortSignal {
    return this.#unwanted.signal;
  }

  get usage(): Usage {
    return Object.fromEntries(this.#used);
  }

  progress(note: string): void {
    this.#progress = asNote(note);
  }

  /** Throws on bad amounts, here, since in a heartbeat they would cost the lease. */
  use(amounts: Usage): void {
    const units = new Set([...this.#used.keys(), ...Object.keys(amounts)]);
    if (!usageSchema.safeParse(amounts).success || units.size > limits.usageUnits) {
      const given = Object.entries(amounts).map(([unit, amount]) => `${unit}: ${amount}`);
      throw new TypeError(
        `Usage is up to ${limits.usageUnits} named whole numbers, 0 or more, and not ${given.join(", ")}.`,
      );
    }
    for (const [unit, amount] of Object.entries(amounts)) {
      this.#used.set(unit, (this.#used.get(unit) ?? 0) + amount);
    }
  }

  abort(reason: unknown): void {
    this.#unwanted.abort(reason);
  }

  close(): void {
    this.#isClosed = true;
    this.#beating?.abort();
    if (this.#nextBeat) clearTimeout(this.#nextBeat);
    if (this.#lapse) clearTimeout(this.#lapse);
  }

  /** Most attempts end before their first heartbeat, and have then cost one timer. */
  #beatSoon(lapsesAt: number): void {
    if (this.#isClosed) return;
    const ms = Math.min(this.#leaseMs / 3, LONGEST_BEAT_MS);
    this.#nextBeat = setTimeout(() => this.#beat(lapsesAt), ms);
  }

  async #beat(lapsesAt: number): Promise<void> {
    // Cut off from the service, a worker must assume that its task has gone to another.
    const lapse = () => this.abort(new Error("The lease ran out before it could be renewed."));
    this.#lapse ??= setTimeout(lapse, Math.max(lapsesAt - Date.now(), 0));
    this.#beating = new AbortController();
    const { signal } = this.#beating;
    try {
      const beat = { id: this.#id, progress: this.#progress, usage: this.usage };
      const { stop } = await this.#client.attempts.heartbeat(beat, { signal });
      if (this.#isClosed) return;
      clearTimeout(this.#lapse);
      this.#lapse = undefined;
      if (stop) this.abort(new Error(`The task was told to stop: ${stop.reason}`));
      this.#beatSoon(Date.now() + this.#leaseMs);
    } catch (error) {
      if (isTransient(error)) this.#beatSoon(lapsesAt);
      else if (!this.#isClosed) this.abort(error);
    } finally {
      this.#beating = undefined;
    }
  }
}
