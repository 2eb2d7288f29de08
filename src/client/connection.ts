import { DURATION } from "../protocol/durations.ts";
import { traceOf } from "../protocol/traces.ts";
import { type OptionNames, unknownOption } from "./options.ts";
import type { Connection } from "./transport.ts";

export type ClientOptions = { [Key in keyof Connection]?: Connection[Key] | undefined };

const OPTIONS: OptionNames<ClientOptions> = {
  url: true,
  token: true,
  world: true,
  attempt: true,
  retryFor: true,
  onRetry: true,
  fetch: true,
  traceparent: true,
  tracestate: true,
};

/** Fills in what the options leave out from the environment, where there is one. */
export function connectionOf(options: ClientOptions): Connection {
  const unknown = unknownOption(options, OPTIONS);
  if (unknown) throw new TypeError(`\`${unknown.field}\` ${unknown.message}.`);
  const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
  const env = process?.env ?? {};
  const url = options.url ?? env.SHAREDWORLD_URL;
  const token = (options.token ?? env.SHAREDWORLD_TOKEN)?.trim();
  const retryFor = options.retryFor ?? "30s";

  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new TypeError("Give `url`, or set SHAREDWORLD_URL, as in http://127.0.0.1:8787.");
  }
  if (!token || !/^[!-~]+$/.test(token)) {
    throw new TypeError("Give `token`, or set SHAREDWORLD_TOKEN: one word of plain ASCII.");
  }
  if (retryFor !== "forever" && !DURATION.test(retryFor)) {
    throw new TypeError("`retryFor` must be a duration such as 30s, or `forever`.");
  }
  const fetcher = options.fetch ?? fetch;
  return {
    url,
    token,
    world: options.world ?? (env.SHAREDWORLD_WORLD || "default"),
    attempt: options.attempt,
    retryFor,
    onRetry: options.onRetry,
    ...traceOf(options),
    // Browsers and Workers refuse a `fetch` that is called as another object's method.
    fetch: (address, init) => fetcher(address, init),
  };
}
