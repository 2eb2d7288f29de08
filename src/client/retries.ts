import { toMs } from "../protocol/durations.ts";
import { isRefusal, isTransient } from "./errors.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
/** A quota may be raised long before it resets. */
const LONGEST_ASKED_MS = 60_000;

/** Resolves after `ms`, or at once when the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const done = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
  });
}

export interface Patience {
  /** How long to go on after the first failure: a duration, or `forever`. */
  retryFor: string;
  signal?: AbortSignal | undefined;
  onRetry?: ((error: unknown) => void) | undefined;
}

/** Repeats `attempt` while it fails for a passing reason, with growing, jittered pauses. */
export async function withRetries<T>(attempt: () => Promise<T>, patience: Patience): Promise<T> {
  const { retryFor, signal, onRetry } = patience;
  let giveUpAt: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      giveUpAt ??= retryFor === "forever" ? Infinity : Date.now() + toMs(retryFor);
      const askedMs = isRefusal(error) ? Number(error.problem.retryAfter ?? 0) * 1000 : 0;
      const delayMs = askedMs + pauseMs * (0.5 + Math.random() / 2);
      if (!isTransient(error) || !(Date.now() + delayMs < giveUpAt)) throw error;
      onRetry?.(error);
      await pause(Math.min(delayMs, LONGEST_ASKED_MS + pauseMs), signal);
    }
  }
}
