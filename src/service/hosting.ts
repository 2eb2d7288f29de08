import type { StoredKey } from "../kernel/hosting.ts";
import { refuseField } from "../kernel/refusal.ts";
import { checkAddress, keyFor } from "./connections.ts";
import type { Handler } from "./input.ts";
import { ask } from "./objects.ts";

export const putHosting: Handler<"hosting.put"> = async (session, input, idempotency) => {
  const { apiKey, mcpKeys = {}, ...settings } = input;
  const { provider, baseUrl, accountId } = settings;
  if (baseUrl !== undefined) checkAddress(session, baseUrl, "baseUrl");
  if (/[?#]|\/(chat\/completions|messages)\/?$/.test(baseUrl ?? ""))
    refuseField("unacceptable", "baseUrl", "must end before the route, as in https://host/v1");
  if (provider === "openai-compatible" && baseUrl === undefined)
    refuseField("invalid_input", "baseUrl", "is required, such as https://api.openai.com/v1");
  if ((provider === "workers-ai") !== (accountId !== undefined))
    refuseField("invalid_input", "accountId", "is required for workers-ai, and is for no other");

  const forModel = apiKey === undefined ? undefined : await keyFor(session, apiKey);
  const forServers: [string, StoredKey][] = [];
  for (const [name, key] of Object.entries(mcpKeys))
    forServers.push([name, await keyFor(session, key)]);
  return ask(session, "hosting.put", { ...settings, forModel, forServers }, idempotency);
};
