import { refuse } from "./refusal.ts";

const MINUTE_MS = 60_000;

export interface Rate {
  of: "tenant" | "world" | "agent";
  /** Whose requests are counted together. */
  key: string;
  perMinute: number;
}

/** Token buckets, in memory: counting a request writes no row, and a restart fills them. */
export class Buckets {
  /** In order of last use. One that has rested for a minute is full, and is dropped. */
  readonly #buckets = new Map<string, { left: number; at: number }>();

  /** Counts one request against every rate or, if any has no room, against none. */
  take(rates: Rate[], now: number): void {
    for (const rate of rates) {
      const waitMs = this.msUntil(1, rate, now);
      if (waitMs > 0) refuseOverRate(rate, waitMs);
    }
    for (const rate of rates) this.#add(rate, -1, now);
  }

  /** How long it is until there is room for so many requests. */
  msUntil(requests: number, rate: Rate, now: number): number {
    return (Math.max(requests - this.#left(rate, now), 0) * MINUTE_MS) / rate.perMinute;
  }

  giveBack(rates: Rate[], now: number): void {
    for (const rate of rates) this.#add(rate, 1, now);
  }

  #left({ key, perMinute }: Rate, now: number): number {
    const { left, at } = this.#buckets.get(key) ?? { left: perMinute, at: now };
    return Math.min(perMinute, left + (Math.max(now - at, 0) * perMinute) / MINUTE_MS);
  }

  #add(rate: Rate, change: number, now: number): void {
    const left = this.#left(rate, now) + change;
    this.#buckets.delete(rate.key);
    this.#buckets.set(rate.key, { left, at: now });
    for (const [key, { at }] of this.#buckets) {
      if (now - at < MINUTE_MS) break;
      this.#buckets.delete(key);
    }
  }
}

function refuseOverRate({ of, perMinute }: Rate, waitMs: number): never {
  const retryAfter = Math.ceil(waitMs / 1000);
  refuse(
    "rate_limited",
    `The ${of} may make ${perMinute} requests a minute. Try again in ${retryAfter} s.`,
    { of, quota: "requestsPerMinute", maximum: perMinute, retryAfter },
  );
}
