import type { Bindings } from "../bindings.ts";
import type { CancelMessage } from "../messages.ts";
import { outboundOf, tracing } from "../outbound.ts";
import { Undelivered } from "../outbox.ts";
import { secretsOf } from "../secrets.ts";
import { RemoteClient } from "./client.ts";
import { RemoteFailure } from "./requests.ts";

/** Makes one try at cancelling a remote task. One that has ended or is unknown needs no other. */
export async function sendCancel(env: Bindings, message: CancelMessage, signal: AbortSignal) {
  const { line, tenant, remoteTask, context } = message;
  const { vault } = await secretsOf(env);
  const credential = line.credential && vault.open(line.credential, tenant);
  const outbound = tracing(outboundOf(env), message.trace);
  const client = new RemoteClient(outbound, { ...line, credential }, signal);
  try {
    const id = remoteTask ?? (await client.find(context));
    if (id !== undefined) await client.cancel(id);
  } catch (error) {
    if (!(error instanceof RemoteFailure)) throw error;
    if (error.trouble !== "spoiled") throw new Undelivered("The remote agent took no cancel.");
  }
}
