import { addressFault, outboundOf } from "../../kernel/outbound.ts";
import { refuseField } from "../../kernel/refusal.ts";
import {
  type Dialer,
  parseReply,
  quoted,
  RemoteFailure,
  requestJson,
} from "../../kernel/remotes/requests.ts";
import { type RemoteCard, remoteCard } from "../../protocol/a2a/replies.ts";
import { limits } from "../../protocol/limits.ts";
import type { Reach } from "../../protocol/records/remotes.ts";
import { cut } from "../../protocol/text.ts";
import { checkAddress, keyFor } from "../connections.ts";
import type { Handler } from "../input.ts";
import { ask, checkCaller } from "../objects.ts";
import type { Session } from "../session.ts";

/** The second is where agents before 0.3 kept it, as some of 0.3 still do. */
const CARD_PATHS = ["/.well-known/agent-card.json", "/.well-known/agent.json"];

/** The card is read here, once, so that a wrong address is refused before any task depends on it. */
export const putRemote: Handler<"remotes.put"> = async (session, input, idempotency) => {
  const { credential, ...settings } = input;
  const { url, endpoint, header } = settings;
  checkAddress(session, url);
  if (endpoint !== undefined) checkAddress(session, endpoint, "endpoint");
  for (const [field, given] of Object.entries({ url, endpoint }))
    if (/[?#]/.test(given ?? ""))
      refuseField(
        "unacceptable",
        field,
        "must have no query; a key goes in credential, where it is encrypted",
      );

  if (header === undefined && /^bearer /i.test(credential ?? ""))
    refuseField("unacceptable", "credential", "must be the token alone, without the word Bearer");

  await checkCaller(session);
  const { env, signal, origin } = session;
  const dialer = { outbound: outboundOf(env), origin: new URL(url).origin, signal, header };
  const read = await readCard({ ...dialer, credential: credential ?? undefined }, url);
  const card = reachOf(session, read, endpoint);
  if (credential && endpoint === undefined && new URL(card.url).origin !== dialer.origin) {
    const message = `is required, as the card gives ${quoted(card.url)}, at another origin. Give that to trust it with the credential`;
    refuseField("unacceptable", "endpoint", message);
  }
  const key = typeof credential === "string" ? await keyFor(session, credential) : credential;
  return ask(session, "remotes.put", { ...settings, key, card, origin }, idempotency);
};

async function readCard(dialer: Dialer, url: string): Promise<RemoteCard> {
  const base = url.replace(/\/+$/, "");
  const addresses = base.endsWith(".json")
    ? [base]
    : [...CARD_PATHS.map((path) => base + path), url];
  const failures: RemoteFailure[] = [];
  for (const address of addresses) {
    const init = { headers: { "a2a-version": "1.0", accept: "application/json" } };
    try {
      return parseReply(
        remoteCard,
        await requestJson(dialer, address, init, limits.remoteCardBytes),
      );
    } catch (error) {
      if (!(error instanceof RemoteFailure)) throw error;
      failures.push(error);
      if (!error.isRefusal) break;
    }
  }
  refuseField(
    "unacceptable",
    "url",
    `gives no agent card at ${addresses[0]}. ${failures[0]?.message}`,
  );
}

function reachOf({ env, origin }: Session, card: RemoteCard, endpoint: string | undefined): Reach {
  const [spoken] = interfacesOf(card)
    .flatMap(({ url, tenant, protocolBinding, protocolVersion }) => {
      const binding = (["JSONRPC", "HTTP+JSON"] as const).find(
        (one) => one === protocolBinding.toUpperCase(),
      );
      const version = (["1.0", "0.3"] as const).find((one) =>
        `${protocolVersion}.`.startsWith(`${one}.`),
      );
      if (!binding || !version || (version === "0.3" && binding !== "JSONRPC")) return [];
      return {
        url: endpoint ?? url,
        binding,
        version,
        tenant: (version === "1.0" && tenant) || undefined,
      };
    })
    .sort((one, other) => Number(other.version) - Number(one.version));
  if (!spoken) {
    const message =
      "has a card that offers neither A2A 1.0 over JSON-RPC or HTTP+JSON, nor 0.3 over JSON-RPC";
    refuseField("unacceptable", "url", message);
  }
  const fault =
    spoken.url.length > limits.urlChars
      ? "is too long"
      : addressFault(spoken.url, outboundOf(env).allowsLoopback);
  if (fault)
    refuseField(
      "unacceptable",
      "endpoint",
      `is required, as the card gives ${quoted(spoken.url)}, which ${fault}`,
    );
  const isPublic = (url: string) => addressFault(url, false) === undefined;
  return {
    name: cut(card.name, limits.titleChars),
    skills: card.skills.slice(0, limits.listItems).map(({ id }) => id),
    ...spoken,
    // A public agent cannot reach a local service.
    pushes:
      card.capabilities?.pushNotifications === true && (isPublic(origin) || !isPublic(spoken.url)),
  };
}

function interfacesOf(card: RemoteCard): RemoteCard["supportedInterfaces"] {
  if (card.supportedInterfaces.length > 0 || card.url === undefined)
    return card.supportedInterfaces;
  return [{ url: card.url, transport: card.preferredTransport }, ...card.additionalInterfaces].map(
    ({ url, transport }) => ({ url, protocolBinding: transport, protocolVersion: "0.3" }),
  );
}
