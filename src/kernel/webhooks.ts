import { toMs } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { retryAfterMs } from "./backoff.ts";
import type { WebhookMessage } from "./messages.ts";
import { guardedFetch, type Outbound, OutboundError } from "./outbound.ts";
import { Undelivered } from "./outbox.ts";
import { webhookHeaders } from "./signatures.ts";
import type { Vault } from "./vault.ts";

const LONGEST_REST_MS = toMs("1d");

export async function sendWebhook(
  outbound: Outbound,
  vault: Vault,
  message: WebhookMessage,
  signal: AbortSignal,
): Promise<void> {
  const { id, url, body } = message;
  const signed = webhookHeaders(vault.open(message.secret, message.tenant), id, Date.now(), body);
  const headers = { ...signed, ...message.trace, "content-type": "application/json" };
  await postOutside(outbound, url, { headers, body, signal });
}

/** Makes one try. Only a 2xx is a success, and nothing of the receiver's body is read. */
export async function postOutside(outbound: Outbound, url: string, request: RequestInit) {
  const init = { ...request, method: "POST" };
  const caps = { ms: limits.webhookMs, bytes: Infinity };
  const reply = await guardedFetch(outbound, url, init, caps).catch((error: unknown) => {
    const words =
      error instanceof OutboundError ? error.message : "The receiver could not be reached.";
    throw Object.assign(new Undelivered(words), { restMs: 0 });
  });
  await reply.body?.cancel().catch(() => {});
  if (reply.ok) return;
  const failure = new Undelivered(`The receiver answered ${reply.status}.`);
  throw Object.assign(failure, { isGone: reply.status === 410, restMs: restAskedBy(reply) });
}

function restAskedBy({ headers }: Response): number | undefined {
  const ms = retryAfterMs(headers.get("retry-after"), Date.now());
  return ms === undefined ? undefined : Math.min(ms, LONGEST_REST_MS);
}
