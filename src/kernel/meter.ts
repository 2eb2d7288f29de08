import { limits } from "../protocol/limits.ts";
import { overLimit, refuse } from "./refusal.ts";

const CHARS_PER_STEP = 16;
/** The part of a budget that a call may use however much those before it in its commit have. */
const SMALL_SHARE = 0.01;

export class OverBudget extends Error {}

/** What the call that is running has used, in whole budgets. Rules are synchronous, so there is one. */
let running: { used: number; most: number } | undefined;

/**
 * Runs the calls of one commit. Once they have used a few whole budgets, further costly ones are
 * told to come again, so that a frame cannot hold a world for a hundred times as long as a call.
 */
export function sharingWork(): <Output>(call: () => Output) => Output {
  let used = 0;
  return (call) => {
    const own = { used: 0, most: used < limits.costlyCalls ? Infinity : SMALL_SHARE };
    running = own;
    try {
      return call();
    } finally {
      used += Math.min(own.used, 1);
      running = undefined;
    }
  };
}

function refuseCrowded(): never {
  const detail =
    "Other calls have had this moment's time for checking schemas and patterns. Send this one again.";
  refuse("too_busy", detail, { ...overLimit("costlyCalls"), retryAfter: 1 });
}

/**
 * Bounds a library's work on a caller's data by counting its reads. The clock cannot do this,
 * since it stands still while a rule runs.
 */
export class Meter {
  readonly #steps: number;
  #stepsLeft: number;
  readonly #watched = new WeakMap<object, object>();

  constructor(steps: number) {
    this.#steps = steps;
    this.#stepsLeft = steps;
  }

  spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (running) running.used += steps / this.#steps;
    if (this.#stepsLeft < 0) throw new OverBudget();
    if (running && running.used > running.most) refuseCrowded();
  }

  /** The same value, where every read of it, however deep, is paid for. */
  watch<Value>(value: Value): Value {
    if (typeof value === "string") this.spend(value.length / CHARS_PER_STEP);
    if (typeof value !== "object" || value === null) return value;
    const watched = this.#watched.get(value) ?? new Proxy(value, this.#traps);
    this.#watched.set(value, watched);
    return watched as Value;
  }

  readonly #traps: ProxyHandler<object> = {
    get: (target, key) => {
      this.spend(1);
      return this.watch(Reflect.get(target, key));
    },
    ownKeys: (target) => {
      const keys = Reflect.ownKeys(target);
      this.spend(keys.length + keys.join("").length / CHARS_PER_STEP);
      return keys;
    },
  };
}
