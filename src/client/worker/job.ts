import type { Input, Output } from "../../protocol/catalogue.ts";
import type { LogLine } from "../../protocol/records/private.ts";
import type { ResultDraft, Usage } from "../../protocol/records/results.ts";
import type { Dependency, Task } from "../../protocol/records/tasks.ts";
import { type Traced, traceOf } from "../../protocol/traces.ts";
import type { Client } from "../client.ts";
import { allOf } from "../pages.ts";
import { doOnce, type EffectOptions } from "./effects.ts";
import { asNote, type Lease } from "./lease.ts";
import type { ProcessLog } from "./log.ts";
import { type Waits, waitsOf } from "./waits.ts";

/** One attempt at one task, as a handler sees it. It has the `traceparent` that started its run, if one did. */
export interface Job extends Waits, Traced {
  /** `task.lastAttempt` says why the attempt before this one ended. */
  task: Task;
  /** The token acts as the agent within this attempt, and dies with it. */
  attempt: { id: string; number: number; token: string };
  /** Calls within this attempt: the artifacts that it writes are the task's drafts. */
  client: Client;
  /** Aborts when the work is no longer wanted; its reason says why. */
  signal: AbortSignal;
  /** The task's dependencies, with their results. */
  dependencies(): Promise<Dependency[]>;
  /** The task's context within a budget of tokens, ready for a prompt. */
  brief(options?: Omit<Input<"brief.get">, "task">): Promise<Output<"brief.get">>;
  /** Says where the work stands. The attempt shows the newest note, and its log has them all. */
  progress(note: string): void;
  /** As `progress`, but sent at once and, in a partner's run, told to the partner. */
  status(note: string): Promise<void>;
  /** Adds text or JSON to the attempt's process log, as a `note` unless set. It never throws. */
  log(content: unknown, type?: LogLine["type"]): void;
  /** Adds to what this attempt has used, such as `{ tokens: 1200 }`. */
  use(amounts: Usage): void;
  /** Does something outside the world once: a later attempt is given the recorded JSON result. */
  effect<Result>(
    key: string,
    act: () => Result | Promise<Result>,
    options?: EffectOptions,
  ): Promise<Result>;
  /** Makes a sub-agent for one child task, unless it exists. `delegate()` then waits for it. */
  spawn(spawn: Omit<Input<"attempts.spawn">, "id">): Promise<Output<"attempts.spawn">>;
}

/** Returns the result, or just its summary. Throws to fail the attempt. */
export type Handler = (job: Job) => ResultDraft | string | Promise<ResultDraft | string>;

export function jobOf(
  client: Client,
  task: Task,
  attempt: Job["attempt"] & Traced,
  lease: Lease,
  log: ProcessLog,
): Job {
  const waits = waitsOf(client, attempt.id, task.id, lease, log);
  const { signal } = lease;
  return {
    ...waits,
    ...traceOf(attempt),
    task,
    attempt: { id: attempt.id, number: attempt.number, token: attempt.token },
    client,
    signal,
    dependencies: async () =>
      task.dependencies === 0
        ? []
        : allOf((query) => client.tasks.dependencies(query, { signal }), task.id),
    brief: (options) => client.brief.get(options, { signal }),
    progress(note) {
      lease.progress(note);
      log.add(note);
    },
    async status(note) {
      lease.progress(note);
      log.add(note);
      await client.attempts.heartbeat({ id: attempt.id, status: asNote(note) }, { signal });
    },
    log: (content, type) => log.add(content, type),
    use: (amounts) => lease.use(amounts),
    effect: (key, act, options = {}) => doOnce(client, attempt.id, waits, { key, act, options }),
    spawn: (spawn) => client.attempts.spawn({ ...spawn, id: attempt.id }),
  };
}
