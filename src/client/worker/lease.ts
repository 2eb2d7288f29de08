import { limits } from "../../protocol/limits.ts";
import { type Usage, usage as usageSchema } from "../../protocol/records/results.ts";
import { cut } from "../../protocol/text.ts";
import type { Client } from "../client.ts";
import { isTransient } from "../errors.ts";
import { pause } from "../retries.ts";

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
  readonly #closed = new AbortController();
  readonly #used = new Map<string, number>();
  #progress: string | undefined;
  #lapse: ReturnType<typeof setTimeout> | undefined;

  constructor(client: Client, id: string, leaseMs: number) {
    this.#client = client;
    this.#id = id;
    void this.#renew(leaseMs);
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
    this.#closed.abort();
    if (this.#lapse) clearTimeout(this.#lapse);
  }

  async #renew(leaseMs: number): Promise<void> {
    const { signal } = this.#closed;
    this.#lapseIn(leaseMs);
    for (;;) {
      await pause(Math.min(leaseMs / 3, LONGEST_BEAT_MS), signal);
      if (signal.aborted) return;
      try {
        const beat = { id: this.#id, progress: this.#progress, usage: this.usage };
        const { stop } = await this.#client.attempts.heartbeat(beat, { signal });
        if (signal.aborted) return;
        this.#lapseIn(leaseMs);
        if (stop) this.abort(new Error(`The task was told to stop: ${stop.reason}`));
      } catch (error) {
        if (signal.aborted) return;
        if (!isTransient(error)) return this.abort(error);
      }
    }
  }

  /** Cut off from the service, a worker must assume that its task has gone to another. */
  #lapseIn(leaseMs: number): void {
    if (this.#lapse) clearTimeout(this.#lapse);
    const lapse = () => this.abort(new Error("The lease ran out before it could be renewed."));
    this.#lapse = setTimeout(lapse, leaseMs);
  }
}
