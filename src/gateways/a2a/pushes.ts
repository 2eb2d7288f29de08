import { TaskPushNotificationConfig } from "@a2a-js/sdk";
import type { PushSecrets, PushTarget } from "../../kernel/exchanges.ts";
import { baseOf, type PartnerSession } from "../../service/a2a/partners.ts";
import { checkAddress, vaultFor } from "../../service/connections.ts";

/** A configuration as the world keeps it. `usualName` is for one that has no id. */
export async function targetOf(
  session: PartnerSession,
  { id, url, token, authentication }: TaskPushNotificationConfig,
  { usualName, isLegacy }: { usualName: string; isLegacy: boolean },
): Promise<PushTarget> {
  checkAddress(session, url);
  const { seal } = await vaultFor(session);
  const secrets: PushSecrets = { token, authentication };
  return {
    name: id || usualName,
    url,
    secrets: seal(JSON.stringify(secrets)),
    isLegacy,
    base: baseOf(session.origin, session.credential),
    tenantName: session.credential.tenantName,
  };
}

export async function configOf(session: PartnerSession, taskId: string, target: PushTarget) {
  const secrets: PushSecrets = JSON.parse((await vaultFor(session)).open(target.secrets));
  return TaskPushNotificationConfig.fromJSON({
    id: target.name,
    taskId,
    url: target.url,
    ...secrets,
  });
}
