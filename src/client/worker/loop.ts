import type { Input } from "../../protocol/catalogue.ts";
import type { Member } from "../../protocol/records/members.ts";
import type { Client } from "../client.ts";
import { badInput } from "../errors.ts";
import { LONG_POLL } from "../waiting.ts";
import { type AttemptReport, runAttempt } from "./attempt.ts";
import { type IdentityOptions, identify } from "./identity.ts";
import type { Handler } from "./job.ts";

const MAX_CONCURRENCY = 1000;

export interface WorkOptions extends IdentityOptions {
  /** How many tasks run at once; 1 unless set. */
  concurrency?: number | undefined;
  /** The kinds of task to take; only `work` unless set. */
  kinds?: Input<"claims.create">["kinds"];
  /** Stops the loop. Handlers are aborted, and their tasks go back without using an attempt. */
  signal?: AbortSignal | undefined;
  /** Stops the loop once it has held no task for this long: a duration of up to `60s`. */
  exitWhenIdle?: string | undefined;
  /** Told who the loop works as, before its first claim. */
  onStart?: ((member: Member) => void) | undefined;
  /** Told how each attempt went. */
  onAttempt?: ((report: AttemptReport) => void) | undefined;
}

/**
 * Resolves once stopped and every handler has returned. Outages are waited out; it rejects only
 * when no claim can succeed, as with a revoked token.
 */
export async function work(client: Client, options: WorkOptions, handler: Handler): Promise<void> {
  const { concurrency = 1, kinds, exitWhenIdle } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_CONCURRENCY) {
    throw badInput("concurrency", `must be a whole number from 1 to ${MAX_CONCURRENCY}`);
  }
  const identity = await identify(client, options);
  const broken = new AbortController();
  let busy = 0;
  let finished = 0;

  async function slot(): Promise<void> {
    const signal = AbortSignal.any([broken.signal, ...(options.signal ? [options.signal] : [])]);
    const request = { kinds, wait: exitWhenIdle ?? LONG_POLL };
    try {
      while (!signal.aborted) {
        const finishedBefore = finished;
        const claim = await identity.client.claims.create(request, { signal, retryFor: "forever" });
        if (!claim.attempt) {
          if (exitWhenIdle !== undefined && busy === 0 && finished === finishedBefore) return;
          continue;
        }
        busy++;
        const report = await runAttempt(identity.client, claim, handler, signal);
        busy--;
        finished++;
        options.onAttempt?.(report);
      }
    } catch (error) {
      if (!signal.aborted) broken.abort(error);
    }
  }

  try {
    options.onStart?.(identity.member);
    await Promise.all(Array.from({ length: concurrency }, slot));
  } finally {
    await identity.leave();
  }
  broken.signal.throwIfAborted();
}
