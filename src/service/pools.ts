import type { Call } from "../kernel/call.ts";
import { type Hint, poolAddress, REPEATED } from "../kernel/pools.ts";
import { isRefusal, outputOf, Refusal, refuse } from "../kernel/refusal.ts";
import { quote } from "../kernel/suggestions.ts";
import type { Output, Parsed } from "../protocol/catalogue.ts";
import { toMs } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { Handler } from "./input.ts";
import { ask, askPool, awaitDelivery } from "./objects.ts";
import { type Session, tenantOf } from "./session.ts";

const REST_MS = toMs("5s");

const poolStub = ({ env }: Session, tenant: string, pool: string) =>
  env.POOLS.getByName(poolAddress(tenant, pool));

/** The pool's object says which world is next, and that world makes the claim. */
export const claimFromPool: Handler<"pools.claim"> = async (session, input, idempotency) => {
  const { credential } = session;
  const { name, wait = "0s", ...claiming } = input;
  if (credential.kind !== "pool") throw new Error("The operation let in a caller that is no pool.");
  if (foldName(name) !== credential.poolName)
    refuse("not_found", `This token sees no such pool. It is for ${quote(credential.poolName)}.`);
  const stub = () => poolStub(session, credential.tenant, credential.pool);
  const until = Date.now() + toMs(wait);
  const timeLeft = () => Math.max(until - Date.now(), 0);
  const passed = new Map<string, number>();
  let hasDropped = false;
  for (let tries = 0; tries < limits.poolTries; tries++) {
    const next = await askPool(session, stub, {
      ...{ kinds: input.kinds, passed: [...passed], key: idempotency?.key },
      wait: `${timeLeft()}ms`,
    });
    if (!next) return { attempt: null };
    const { claim, hint } = await claimIn(session, next, claiming, idempotency);
    // The answer is newer than the hint that led to it, though the world may have forgotten that.
    const version = Math.max(next.version, hint?.version ?? 0);
    // A hint that is lost on the way is only stale, so the claim does not wait for it.
    const telling = hint && stub().receive({ type: "pool.hint", ...hint, version });
    if (telling) session.waitUntil(telling.catch(() => {}));
    if (claim?.attempt) return claim;
    passed.set(next.world, version);
    hasDropped ||= hint !== undefined && !input.kinds.some((kind) => hint.kinds.includes(kind));
  }
  // All of those worlds are still in line, and a worker that was answered at once would spin on them.
  if (!hasDropped) await scheduler.wait(Math.min(timeLeft(), REST_MS));
  return { attempt: null };
};

/** One world's trouble is not the pool's. But one that did not answer may have made the claim, so that is not passed over. */
async function claimIn(
  session: Session,
  { world, version }: Omit<Hint, "kinds">,
  input: Omit<Parsed<"pools.claim">, "name" | "wait">,
  idempotency: Call["idempotency"],
): Promise<{ claim?: Output<"pools.claim">; hint?: Hint }> {
  try {
    return await ask({ ...session, world }, "pool.claim", input, idempotency);
  } catch (error) {
    if (isRefusal(error, "not_found")) return { hint: { world, version, kinds: [] } };
    const isOwn = isRefusal(error, "idempotency_mismatch") || isRefusal(error, "unavailable");
    const mayHoldAnswer = version === REPEATED && isRefusal(error, "too_busy");
    if (error instanceof Refusal && !isOwn && !mayHoldAnswer) return {};
    throw error;
  }
}

export const getPool: Handler<"pools.get"> = async (session, input) => {
  const pool = await ask(session, "pools.get", input);
  const count = await poolStub(session, tenantOf(session), pool.id).receive({ type: "pool.count" });
  return { ...pool, worldsWaiting: Number(outputOf(count)) };
};

/** None of these answers until the pool's object knows. */
export const createPool: Handler<"pools.create"> = async (session, input, idempotency) =>
  fenced(session, await ask(session, "pools.create", input, idempotency));

export const rotatePool: Handler<"pools.rotate"> = async (session, input, idempotency) =>
  fenced(session, await ask(session, "pools.rotate", input, idempotency));

export const deletePool: Handler<"pools.delete"> = async (session, input, idempotency) =>
  fenced(session, await ask(session, "pools.delete", input, idempotency));

async function fenced<Pool extends { id: string }>(session: Session, pool: Pool): Promise<Pool> {
  await awaitDelivery(session, pool.id, "It is recorded, and will hold shortly.");
  return pool;
}
