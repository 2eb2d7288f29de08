import ipaddr from "ipaddr.js";
import type { Trace } from "../protocol/traces.ts";

export interface Outbound {
  fetch: (url: string, init: RequestInit) => Promise<Response>;
  allowsLoopback: boolean;
}

/** Its message may be shown to anyone: it holds no part of the URL and no header. */
export class OutboundError extends Error {}

export class TooLarge extends OutboundError {}

const LOCAL_NAME = /\.(local|localhost|localdomain|internal|lan|home|corp|arpa)$/;
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
const WRITTEN_HOST = /^https?:\/\/([^/?#:]*)/i;

export function outboundOf(env: { ALLOW_LOOPBACK?: string }): Outbound {
  return {
    fetch: (url, init) => globalThis.fetch(url, init),
    allowsLoopback: env.ALLOW_LOOPBACK === "true",
  };
}

/** The same way out, with a run's trace on every request. */
export function tracing(outbound: Outbound, trace: Trace | undefined): Outbound {
  if (!trace) return outbound;
  const fetch: Outbound["fetch"] = (url, init) => {
    const headers = { ...Object.fromEntries(new Headers(init.headers)), ...trace };
    return outbound.fetch(url, { ...init, headers });
  };
  return { ...outbound, fetch };
}

/**
 * Judges the URL as written. A public name that resolves to a private address is for the
 * runtime's network to refuse, since a Worker cannot see what a name resolves to.
 */
export function addressFault(url: string, allowsLoopback: boolean): string | undefined {
  const writtenHost = WRITTEN_HOST.exec(url)?.[1];
  if (!writtenHost || /[\s\p{Cc}\\]/u.test(url) || !URL.canParse(url)) {
    return "must be an https URL, such as https://example.com/path";
  }
  const { protocol, hostname, username, password } = new URL(url);
  if (username || password) return "must not hold a user name or a password";
  if (ipaddr.IPv4.isValidFourPartDecimal(hostname) && writtenHost !== hostname) {
    return "must write an IPv4 address as four decimal numbers";
  }
  const reach = reachOf(hostname);
  if (reach === "loopback" && allowsLoopback) return undefined;
  if (protocol !== "https:") return "must be an https URL, not an http one";
  if (hostname.endsWith(".")) return "must not end its host name with a dot";
  if (reach !== "public") return "must name a public host, not a private, local or reserved one";
  return undefined;
}

function reachOf(hostname: string): "public" | "loopback" | "private" {
  const literal = hostname.replace(/^\[|\]$/g, "");
  if (!ipaddr.isValid(literal)) {
    if (hostname === "localhost") return "loopback";
    const isDotted = /^[\w-]+(\.[\w-]+)+$/.test(hostname);
    return isDotted && !LOCAL_NAME.test(hostname) ? "public" : "private";
  }
  const address = ipaddr.parse(literal);
  if (address.range() === "loopback") return "loopback";
  if (address.kind() === "ipv6" && !address.match(GLOBAL_IPV6)) return "private";
  return address.range() === "unicast" ? "public" : "private";
}

/** Read the body or cancel it: until then a timer runs, which keeps an object awake. */
export async function guardedFetch(
  outbound: Outbound,
  url: string,
  init: RequestInit,
  caps: { ms: number; bytes: number },
): Promise<Response> {
  const fault = addressFault(url, outbound.allowsLoopback);
  if (fault) throw new OutboundError(`The address ${fault}.`);

  const deadline = deadlineIn(caps.ms);
  const signal = init.signal ? AbortSignal.any([init.signal, deadline.signal]) : deadline.signal;
  try {
    const response = await deadline.within(
      outbound.fetch(url, { ...init, redirect: "manual", signal }),
    );
    if (response.body && init.method?.toUpperCase() !== "HEAD") {
      const declared = Number(response.headers.get("content-length"));
      return new Response(capped(response.body, declared, caps.bytes, deadline), response);
    }
    deadline.clear();
    return response;
  } catch (error) {
    deadline.clear();
    throw withoutDetail(error, "The connection failed.");
  }
}

type Deadline = ReturnType<typeof deadlineIn>;

function deadlineIn(ms: number) {
  const controller = new AbortController();
  const { signal } = controller;
  const late = new OutboundError(`No whole answer came within ${ms} ms.`);
  let interrupt: ((error: Error) => void) | undefined;
  const timer = setTimeout(() => {
    interrupt?.(late);
    controller.abort(late);
  }, ms);
  // Not Promise.race, which would keep every chunk of a body until the deadline.
  const within = <Value>(work: Promise<Value>) =>
    new Promise<Value>((resolve, reject) => {
      interrupt = reject;
      if (signal.aborted) reject(late);
      work.then(resolve, reject);
    });
  return { signal, within, clear: () => clearTimeout(timer) };
}

function capped(body: ReadableStream, declared: number, most: number, deadline: Deadline) {
  const reader = body.getReader();
  const tooLarge = () => new TooLarge(`The answer is larger than ${most} bytes.`);
  const stop = () => {
    deadline.clear();
    reader.cancel().catch(() => {});
  };
  let bytes = 0;
  const source: UnderlyingSource<Uint8Array> = {
    async pull(controller) {
      try {
        if (declared > most) throw tooLarge();
        const { done, value } = await deadline.within(reader.read());
        if (done) {
          deadline.clear();
          return controller.close();
        }
        bytes += value.byteLength;
        if (bytes > most) throw tooLarge();
        controller.enqueue(value);
      } catch (error) {
        stop();
        controller.error(withoutDetail(error, "The answer broke off."));
      }
    },
    cancel: stop,
  };
  // Nothing is read ahead, so a caller that wants only the status can always cancel cleanly.
  return new ReadableStream(source, { highWaterMark: 0 });
}

/** The runtime's own errors can quote the URL, and a URL can hold a secret. */
function withoutDetail(error: unknown, message: string): OutboundError {
  return error instanceof OutboundError ? error : new OutboundError(message);
}
