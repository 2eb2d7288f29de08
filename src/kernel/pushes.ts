import type { A2aTask, A2aUpdate } from "../protocol/a2a/wire.ts";
import type { Bindings } from "./bindings.ts";
import type { PushSecrets } from "./exchanges.ts";
import type { PushMessage } from "./messages.ts";
import { outboundOf } from "./outbound.ts";
import { PartWriter } from "./parts.ts";
import { secretsOf } from "./secrets.ts";
import { postOutside } from "./webhooks.ts";

/** Makes one try at telling a partner's receiver of one update. */
export async function sendPush(env: Bindings, push: PushMessage, signal: AbortSignal) {
  const { target, holder, event } = push;
  const { vault } = await secretsOf(env);
  const secrets: PushSecrets = JSON.parse(vault.open(target.secrets, holder.tenant));
  const { token, authentication } = secrets;
  const writer = new PartWriter(env, holder, target.base);
  const { body, contentType } = await written(
    "task" in event ? { task: await writer.task(event.task) } : await writer.update(event),
  );
  const headers = {
    "content-type": contentType,
    ...push.trace,
    ...(token ? { "x-a2a-notification-token": token } : {}),
    ...(authentication?.credentials
      ? { authorization: `${authentication.scheme} ${authentication.credentials}` }
      : {}),
  };
  await postOutside(outboundOf(env), target.url, { headers, body, signal });
}

/** A whole task is for a 0.3 receiver. The SDK is loaded only then, as it would slow every cold start. */
async function written(event: A2aUpdate | { task: A2aTask }) {
  if (!("task" in event))
    return { body: JSON.stringify(event), contentType: "application/a2a+json" };
  const { StreamResponse } = await import("@a2a-js/sdk");
  const { V03PushNotificationSerializer } = await import("@a2a-js/sdk/compat/v0_3/server");
  return new V03PushNotificationSerializer().serialize(StreamResponse.fromJSON(event));
}
