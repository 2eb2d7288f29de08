import type { Call, PacedAnswer } from "../kernel/call.ts";
import { Buckets, type Rate } from "../kernel/rates.ts";
import { answerOf } from "../kernel/refusal.ts";
import { catalogue } from "../protocol/catalogue.ts";
import type { Problem } from "../protocol/refusals.ts";
import type { Session } from "./session.ts";

// No object sees all of a tenant's requests, so each instance of the Worker counts those that it
// serves. It learns the rate from the objects' answers, and so never has to ask the tenant.

const buckets = new Buckets();
const tenantRates = new Map<string, number>();

/** Sends a call, counted against the rate limits if it is its request's first that counts. */
export async function paced(
  { credential, pacing }: Session,
  call: Call,
  send: (call: Call) => Promise<PacedAnswer>,
): Promise<PacedAnswer> {
  if (!pacing || credential.kind === "operator" || isFree(call)) return send(call);
  const key = credential.tenant;
  if (pacing.isCounted) return noteRate(key, await send(call));
  pacing.isCounted = true;
  const rates = ratesOf(key);
  buckets.take(rates, Date.now());

  const answer = noteRate(key, await send({ ...call, isPaced: true }));
  // Or a revoked token, or one world's flood, would use up the other worlds' share.
  if (!answer.ok && [401, 429].includes(answer.problem.status)) buckets.giveBack(rates, Date.now());
  return answer;
}

/** Counts a request that travels within a free one, or says why it is refused. */
export function countForTenant({ credential, pacing }: Session): Problem | undefined {
  if (!pacing || credential.kind === "operator") return undefined;
  const counted = answerOf("Pacing", () => buckets.take(ratesOf(credential.tenant), Date.now()));
  return counted.ok ? undefined : counted.problem;
}

function ratesOf(key: string): Rate[] {
  const perMinute = tenantRates.get(key);
  return perMinute === undefined ? [] : [{ of: "tenant", key, perMinute }];
}

function noteRate(tenant: string, answer: PacedAnswer): PacedAnswer {
  if (answer.tenantRate === null) tenantRates.delete(tenant);
  else if (answer.tenantRate !== undefined) tenantRates.set(tenant, answer.tenantRate);
  return answer;
}

/** An attempt's files are part of its result. */
function isFree({ operation, attempt }: Call): boolean {
  return (
    catalogue[operation].neverLimited ?? (operation === "artifacts.put" && attempt !== undefined)
  );
}
