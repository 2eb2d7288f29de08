import type { Input, Output } from "../../protocol/catalogue.ts";
import { toDuration, toMs } from "../../protocol/durations.ts";
import { staleReason } from "../../protocol/records/staleness.ts";
import type { Task } from "../../protocol/records/tasks.ts";
import type { Client } from "../client.ts";
import { badInput, isRefusal, isTransient, TaskFailure } from "../errors.ts";
import type { CallOptions } from "../transport.ts";
import { type Handler, type Job, jobOf } from "./job.ts";
import { asNote, Lease } from "./lease.ts";
import { ProcessLog } from "./log.ts";

/** How long a loop that was told to stop still tries to make a report. */
const PARTING_MS = 2000;

/** A quota may be raised long before its period ends. */
const LONGEST_LIMITED_MS = toMs("15m");

const changes = staleReason.array();

/** How an attempt has ended if its handler submitted by itself, even if the result has since gone back. */
const SUBMITTED = ["submitted", "rejected", "conflict"];

export type Claim = Extract<Output<"claims.create">, { task: Task }>;

export interface AttemptReport {
  /**
   * `parked` waits for children or an answer. `lost` means that the attempt had ended, or could not
   * be reached, before it could report.
   */
  outcome: "submitted" | "parked" | "handed_off" | "failed" | "released" | "lost";
  /** The task as the report's reply gave it, or else as it was claimed. After `submitted`, see its state. */
  task: Task;
  error?: unknown;
}

/** A report, and the claim that came with the submission. */
export type Ending = AttemptReport & { next?: Claim | undefined };

type Next = Input<"attempts.submit">["next"];

/** Runs the handler under a lease, and tells the world how it went. It never throws. */
export async function runAttempt(
  agent: Client,
  { attempt, task }: Claim,
  handler: Handler,
  shutdown: AbortSignal,
  next: Next,
): Promise<Ending> {
  // Reports use the agent's own token, which outlives a lost reply to the attempt's last call.
  const lease = new Lease(agent, attempt.id, toMs(task.lease));
  const log = new ProcessLog(agent, attempt.id);
  const { token, traceparent, tracestate } = attempt;
  const job = jobOf(agent.with({ token, traceparent, tracestate }), task, attempt, lease, log);
  // An attempt that has ended takes no more lines.
  const logged: Handler = async () => {
    try {
      return await handler(job);
    } finally {
      await log.flush();
    }
  };
  const onShutdown = () => lease.abort(causeOfShutdown(shutdown));
  if (shutdown.aborted) onShutdown();
  shutdown.addEventListener("abort", onShutdown);
  try {
    return await submit(agent, job, lease, logged, shutdown, next).catch((error) =>
      promptly(shutdown, (options) => giveUp(agent, job, lease, error, options)),
    );
  } catch (error) {
    const ended = isRefusal(error, "attempt_ended") ? error.problem.outcome : undefined;
    if (ended === "parked" || ended === "handed_off") return { outcome: ended, task };
    if (SUBMITTED.includes(String(ended))) {
      const now = promptly(shutdown, (options) => agent.tasks.get({ id: task.id }, options));
      return { outcome: "submitted", task: await now.catch(() => task) };
    }
    return { outcome: "lost", task, error };
  } finally {
    shutdown.removeEventListener("abort", onShutdown);
    lease.close();
  }
}

/** Makes a call that outlasts a shutdown only briefly, however silent the service is. */
async function promptly<T>(shutdown: AbortSignal, call: (options: CallOptions) => Promise<T>) {
  const late = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const countDown = () => {
    const giveIn = () => late.abort(new Error("The worker stopped before it could report."));
    timer = setTimeout(giveIn, PARTING_MS);
  };
  if (shutdown.aborted) countDown();
  shutdown.addEventListener("abort", countDown);
  try {
    return await call({ signal: late.signal });
  } finally {
    shutdown.removeEventListener("abort", countDown);
    if (timer) clearTimeout(timer);
  }
}

/** A bare `abort()` or a timeout gives a DOMException, which says nothing worth recording. */
function causeOfShutdown({ reason }: AbortSignal): Error {
  const isTelling = reason instanceof Error && !(reason instanceof DOMException);
  return isTelling ? reason : new Error("The worker is shutting down.");
}

async function submit(
  agent: Client,
  job: Job,
  lease: Lease,
  handler: Handler,
  shutdown: AbortSignal,
  wanted: Next,
): Promise<Ending> {
  job.signal.throwIfAborted();
  const answer = await handler(job);
  if (typeof answer !== "string" && (typeof answer !== "object" || answer === null)) {
    throw new TypeError("The handler returned nothing. Return a summary, or { summary, output }.");
  }
  const result = typeof answer === "string" ? { summary: answer } : answer;
  // The loop's own would replace it unseen.
  const taken = ["id", "next"].find((field) => field in result);
  if (taken) throw badInput(taken, "is not a field of a result; put it in output");
  const own = { id: job.attempt.id, next: shutdown.aborted ? undefined : wanted };
  const report = { usage: lease.usage, ...result, ...own };
  const { next, ...task } = await promptly(shutdown, (options) =>
    agent.attempts.submit(report, options),
  );
  return { outcome: "submitted", task, next: next?.attempt ? next : undefined };
}

async function giveUp(
  agent: Client,
  job: Job,
  lease: Lease,
  error: unknown,
  options: CallOptions,
): Promise<AttemptReport> {
  const report = { id: job.attempt.id, usage: lease.usage };
  const retryWhen = job.signal.aborted ? undefined : endOfLimit(error);
  if (retryWhen) {
    const waiting = { ...report, reason: reasonOf(error), retryAt: retryWhen };
    const task = await agent.attempts.fail({ ...waiting, holds: "task" }, options);
    return { outcome: "released", task, error };
  }
  // Work that was interrupted, or cut off by an outage, has not failed. An internal error may
  // well come again for the same work, so it must use up attempts.
  if (job.signal.aborted || (isTransient(error) && !isRefusal(error, "internal_error"))) {
    const cause = job.signal.aborted ? job.signal.reason : error;
    const task = await agent.attempts.release({ ...report, reason: reasonOf(cause) }, options);
    return { outcome: "released", task, error: cause };
  }
  const { retry, retryAt, holds, reject } =
    error instanceof TaskFailure ? error : new TaskFailure("");
  const failure = { ...report, reason: reasonOf(error), retry, retryAt, holds, reject };
  const task = await agent.attempts.fail(failure, options);
  return { outcome: "failed", task, error };
}

/** A task that met a rate limit or a quota would only meet it again if it were claimed at once. */
function endOfLimit(error: unknown): string | undefined {
  if (!isRefusal(error, "rate_limited") && !isRefusal(error, "quota_exceeded")) return undefined;
  const waitMs = (Number(error.problem.retryAfter) || 1) * 1000;
  return toDuration(Math.min(waitMs, LONGEST_LIMITED_MS));
}

function reasonOf(error: unknown): string {
  // The refusal's own advice is for an attempt that goes on. The next one starts afresh.
  const changed = isRefusal(error, "stale_read") && changes.safeParse(error.problem.changed).data;
  if (changed) {
    const named = changed.map(({ ref, change, by }) => `${ref} was ${change} by ${by}`);
    return reasonOf(`The task is strict, and its result was stale: ${named.join("; ")}.`);
  }
  return asNote(error instanceof Error ? error.message : String(error)) ?? "The handler threw.";
}
