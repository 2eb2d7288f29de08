import type { Bindings } from "../kernel/bindings.ts";
import { parseInput } from "../kernel/input.ts";
import { parseJson } from "../kernel/json.ts";
import { outputOf, refuse, refuseField } from "../kernel/refusal.ts";
import { secretsOf } from "../kernel/secrets.ts";
import { verifyDelivery } from "../kernel/signatures.ts";
import { limits } from "../protocol/limits.ts";
import type { Trigger, Triggered } from "../protocol/records/stored-plans.ts";
import { traceIn } from "../protocol/traces.ts";
import { json } from "../protocol/values.ts";
import { textOf } from "./bytes.ts";

/** The header that names a delivery, which its sender keeps the same when it tries again. */
const ID_HEADERS = {
  standard: ["webhook-id"],
  github: ["x-github-delivery"],
  none: ["idempotency-key", "webhook-id", "x-github-delivery"],
};

type Opened = Pick<Trigger, "signature"> & { secret: string; tenant: string };

/** The URL is checked before the body is read or any object wakes, and the signature before the body is parsed. */
export async function takeDelivery(
  env: Bindings,
  token: string,
  headers: Headers,
  read: () => Promise<Uint8Array>,
): Promise<Triggered> {
  const { signer, vault } = await secretsOf(env);
  const address = await signer.verify(token);
  if (address?.kind !== "trigger")
    refuse("not_found", "There is no such trigger. Check that the URL is whole.");
  const [world, trigger] = [env.WORLDS.getByName(address.world), address.id];
  const { signature, secret, tenant } = outputOf(
    await world.receive({ type: "trigger.open", trigger }),
  ) as Opened;

  const body = await read();
  const fault =
    signature !== "none" && verifyDelivery(signature, vault.open(secret, tenant), headers, body);
  if (fault) refuse("signature_invalid", fault);
  const [named = ""] = ID_HEADERS[signature];
  const [delivery] = ID_HEADERS[signature].flatMap((name) => headers.get(name) || []);
  if (delivery === undefined || delivery.length > limits.idempotencyKeyChars)
    refuseField(
      "invalid_input",
      named,
      `is required, as a header of up to ${limits.idempotencyKeyChars} characters that names this delivery`,
    );

  const payload = parseInput(json(limits.requestBytes * 2), payloadIn(headers, body));
  const event = headers.get("x-github-event")?.slice(0, limits.nameChars) ?? null;
  const trace = traceIn(headers);
  return outputOf(
    await world.receive({ type: "trigger.fire", trigger, delivery, event, payload, trace }),
  ) as Triggered;
}

/** GitHub wraps its JSON in a form unless it is told not to. */
function payloadIn(headers: Headers, body: Uint8Array): unknown {
  const text = textOf(body);
  const isForm =
    headers.get("content-type")?.includes("x-www-form-urlencoded") && text.startsWith("payload=");
  return parseJson((isForm ? new URLSearchParams(text).get("payload") : text.trim()) || "{}");
}
