import { backoffMs } from "../../kernel/backoff.ts";
import type { MemberCredential } from "../../kernel/credentials.ts";
import type { Service } from "../../kernel/hosting.ts";
import { tracing } from "../../kernel/outbound.ts";
import { isLasting, isRefusal, problemFrom } from "../../kernel/refusal.ts";
import { traceOf } from "../../protocol/traces.ts";
import { giveBack } from "./leaving.ts";
import { closeTurn, countClaim, type LoopState, openTurn, type Shift, saveShift } from "./state.ts";
import type { Next, Turn } from "./turn.ts";

/** An alarm can be a minute late, and an eviction must not cost the attempt. */
const LEASE = "5m";
/** Turns in a row that may break before it stops, so that no fault wakes the object for ever. */
const BROKEN_TURNS = 10;
/** While a task is ready that its quota keeps it from, it asks again this often. */
const QUOTA_REST_MS = 15 * 60_000;

export interface Surroundings extends Pick<Turn, "outbound" | "now" | "store"> {
  serviceFor(credential: MemberCredential): Service;
}

/**
 * Runs a hosted agent, one turn at a time. A turn claims, or makes one model call and its tool calls,
 * or, for a remote agent, makes one round of the calls that are due.
 */
export class Loop {
  readonly #around: Surroundings;
  running: Promise<void> | undefined;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  start(): void {
    this.running ??= takeTurn(this.#around)
      .catch((error) => void problemFrom(error, "A hosted agent's storage"))
      .finally(() => {
        this.running = undefined;
      });
  }
}

async function takeTurn(around: Surroundings): Promise<void> {
  const state = await around.store(openTurn);
  const service = around.serviceFor(state.credential);
  const close = (next: Next, isWhole: boolean) =>
    around.store((step) => closeTurn(step, state, next, isWhole));
  const halt = async (detail: string) => {
    const why = "The agent stopped.";
    await Promise.allSettled([
      service.report({ detail: `${detail} Declare it again.`, retryAt: null }),
      state.shift && giveBack({ ...around, service }, state.shift, why),
    ]);
    return close(null, true);
  };
  if (state.broken > BROKEN_TURNS) return halt("Its turns keep failing.");
  try {
    await close(await play(around, service, state), true);
  } catch (error) {
    const problem = problemFrom(error, "A hosted agent's turn");
    // A new token comes with a summons, and the attempt goes on under it.
    if (problem.status === 401) return close(null, true);
    if (problem.code === "quota_exceeded") return close(around.now() + QUOTA_REST_MS, true);
    if (isLasting(problem)) return halt(problem.detail);
    return close(around.now() + backoffMs(state.broken), false);
  }
}

async function play(around: Surroundings, service: Service, state: LoopState): Promise<Next> {
  const { shift } = state;
  const orders = await service.orders();
  if (orders) {
    const turn = { ...around, service, orders, outbound: tracing(around.outbound, shift?.trace) };
    if (!shift) {
      // A schedule or a new token summons one that is resting too.
      const { problem } = orders;
      if (problem?.retryAt === null) return null;
      const restsUntil = problem ? Date.parse(problem.retryAt) : 0;
      return restsUntil > around.now() ? restsUntil : claim(turn, state);
    }
    // Loaded on first use, as the AI SDK would slow every cold start.
    return (await import("./shift.ts")).workOn(turn, shift);
  }
  if (shift) await giveBack({ ...around, service }, shift, "The agent is no longer hosted.");
  return service.callRemote();
}

/** It sleeps through mail: a model is called only within a task, whose budget pays for it. */
async function claim({ service, orders, store, now }: Turn, { claims }: LoopState): Promise<Next> {
  const { kinds } = orders;
  const idempotencyKey = `hosted/${claims}/${kinds}`;
  const claimed = await service
    .call("claims.create", { kinds, lease: LEASE }, { idempotencyKey })
    .catch((error) => {
      if (isRefusal(error, "not_permitted")) return undefined;
      throw error;
    });
  if (!claimed?.attempt) {
    await service.call("me.sleep", { mail: false, tasks: kinds });
    return null;
  }
  const { attempt, task } = claimed;
  const shift: Shift = {
    ...{ attempt: attempt.id, task: task.id, from: null, tokens: 0, calls: [], remoteTools: [] },
    leaseMs: Date.parse(attempt.expiresAt) - Date.parse(attempt.startedAt),
    trace: traceOf(attempt),
    usage: { steps: 0, tokens: 0, inputTokens: 0, outputTokens: 0 },
    ...{ silences: 0, failures: 0, retryAt: 0 },
  };
  await store((step) => {
    saveShift(step, shift);
    countClaim(step);
  });
  return now();
}
