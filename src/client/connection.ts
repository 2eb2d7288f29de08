import { DURATION } from "../protocol/durations.ts";
import { traceOf } from "../protocol/traces.ts";
import { type OptionNames, unknownOption } from "./options.ts";
import { Lines } from "./socket/lines.ts";
import type { Connection } from "./transport.ts";

export type ClientOptions = {
  [Key in Exclude<keyof Connection, "lines">]?: Connection[Key] | undefined;
};

const OPTIONS: OptionNames<ClientOptions> = {
  url: true,
  token: true,
  world: true,
  attempt: true,
  retryFor: true,
  onRetry: true,
  fetch: true,
  transport: true,
  traceparent: true,
  tracestate: true,
};

/** Fills in what the options leave out from the environment, where there is one. */
export function connectionOf(options: ClientOptions): Connection {
  checkNames(options);
  const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
  const env = process?.env ?? {};
  const usual = options.fetch || isInWorker() ? "http" : env.SHAREDWORLD_TRANSPORT || "auto";
  return {
    url: checkedUrl(options.url ?? env.SHAREDWORLD_URL),
    token: checkedToken(options.token ?? env.SHAREDWORLD_TOKEN),
    world: options.world ?? (env.SHAREDWORLD_WORLD || "default"),
    attempt: options.attempt,
    retryFor: checkedPatience(options.retryFor ?? "30s"),
    onRetry: options.onRetry,
    ...traceOf(options),
    fetch: unbound(options.fetch ?? fetch),
    transport: checkedTransport(options.transport ?? usual),
    lines: new Lines(),
  };
}

/** A worker makes one for each attempt, so only what has changed is checked. */
export function changed(connection: Connection, changes: ClientOptions): Connection {
  checkNames(changes);
  const { url, token, world, retryFor, fetch, transport } = changes;
  const merged = { ...connection, ...changes };
  const trace = traceOf(merged);
  return {
    ...merged,
    url: url === undefined ? connection.url : checkedUrl(url),
    // A token that is missing by mistake must not leave the caller with this client's own.
    token: "token" in changes ? checkedToken(token) : connection.token,
    world: world ?? connection.world,
    retryFor: retryFor === undefined ? connection.retryFor : checkedPatience(retryFor),
    traceparent: trace?.traceparent,
    tracestate: trace?.tracestate,
    fetch: fetch ? unbound(fetch) : connection.fetch,
    transport: checkedTransport(transport ?? (fetch ? "http" : connection.transport)),
  };
}

/** There a socket belongs to the request that opened it, and a client may serve many. */
const isInWorker = () => "WebSocketPair" in globalThis;

/** Browsers and Workers refuse a `fetch` that is called as another object's method. */
function unbound(fetcher: Connection["fetch"]): Connection["fetch"] {
  return (address, init) => fetcher(address, init);
}

function checkNames(options: ClientOptions): void {
  const unknown = unknownOption(options, OPTIONS);
  if (unknown) throw new TypeError(`\`${unknown.field}\` ${unknown.message}.`);
}

function checkedUrl(url: string | undefined): string {
  if (url && /^https?:\/\//.test(url) && URL.canParse(url)) return url;
  throw new TypeError("Give `url`, or set SHAREDWORLD_URL, as in http://127.0.0.1:8787.");
}

function checkedToken(given: string | undefined): string {
  const token = given?.trim();
  if (token && /^[!-~]+$/.test(token)) return token;
  throw new TypeError("Give `token`, or set SHAREDWORLD_TOKEN: one word of plain ASCII.");
}

function checkedPatience(retryFor: string): string {
  if (retryFor === "forever" || DURATION.test(retryFor)) return retryFor;
  throw new TypeError("`retryFor` must be a duration such as 30s, or `forever`.");
}

function checkedTransport(transport: string): Connection["transport"] {
  if (transport === "auto" || transport === "http") return transport;
  throw new TypeError("`transport`, or SHAREDWORLD_TRANSPORT, must be `auto` or `http`.");
}
