import type { z } from "zod";
import { toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { cut } from "../../protocol/text.ts";
import { retryAfterMs } from "../backoff.ts";
import { parseInput } from "../input.ts";
import { parseJson } from "../json.ts";
import { guardedFetch, type Outbound, OutboundError, TooLarge } from "../outbound.ts";
import { Refusal } from "../refusal.ts";
import type { Line, Trouble } from "./stages.ts";

const QUOTED_CHARS = 500;
const LONGEST_WAIT_MS = toMs("1h");
const REDIRECTS = 3;
/** A shorter credential stands in for one, and is found in ordinary words. */
const SHORTEST_SECRET = 8;
const INTERNAL_ERROR = -32603;

/** Its message is a sentence about the remote agent, for the task's owner. */
export class RemoteFailure extends Error {
  readonly trouble: Trouble;
  waitMs = 0;
  /** It understood the request and said no, so nothing came of that. */
  isRefusal = false;

  constructor(trouble: Trouble, message: string) {
    super(message);
    this.trouble = trouble;
  }
}

/** A remote agent's own words, within ours. */
export const quoted = (words: string) => JSON.stringify(cut(words.toWellFormed(), QUOTED_CHARS));

export interface Dialer extends Pick<Line, "header" | "credential"> {
  outbound: Outbound;
  /** The only one to which the credential goes. */
  origin: string;
  signal: AbortSignal;
}

type Init = { method?: string; headers?: Record<string, string>; body?: string };
type Caps = { ms: number; bytes: number };

/** Only a GET follows a redirect. The guard judges each address, and the credential stays at its origin. */
export async function request(dialer: Dialer, address: string, init: Init, caps: Caps) {
  const { outbound, header, credential, signal } = dialer;
  const until = Date.now() + caps.ms;
  const proof = header ? { [header]: credential ?? "" } : { authorization: `Bearer ${credential}` };
  let url = address;
  for (let redirects = 0; ; redirects++) {
    const isOwn = credential !== undefined && URL.parse(url)?.origin === dialer.origin;
    const headers = { ...init.headers, ...(isOwn ? proof : {}) };
    const ms = redirects === 0 ? caps.ms : Math.max(until - Date.now(), 1);
    const reply = await guardedFetch(outbound, url, { ...init, headers, signal }, { ...caps, ms });
    const isMoved = reply.status >= 300 && reply.status < 400 && init.method !== "POST";
    const next = isMoved && URL.parse(reply.headers.get("location") ?? "", url);
    if (!next || redirects === REDIRECTS) return reply;
    await reply.body?.cancel();
    url = next.href;
  }
}

/** The JSON that a request is answered with, unless that or its status says that it failed. */
export async function requestJson(dialer: Dialer, url: string, init: Init, bytes: number) {
  try {
    const reply = await request(dialer, url, init, { ms: limits.remoteMs, bytes });
    const text = withoutCredential(dialer, await reply.text());
    if (!reply.ok) throw failureOf(reply, errorIn(text));
    if (!/^\s*[[{]/.test(text)) throw new RemoteFailure("spoiled", "Its reply is not JSON.");
    const body = parseJson(text, "Its reply");
    if (Object(body).error) throw failureOf(reply, errorIn(text));
    return body;
  } catch (error) {
    throw asFailure(error);
  }
}

export function parseReply<Output>(schema: z.ZodType<Output>, reply: unknown): Output {
  try {
    return parseInput(schema, reply);
  } catch (error) {
    throw asFailure(error);
  }
}

export function asFailure(error: unknown): unknown {
  if (error instanceof TooLarge) return new RemoteFailure("spoiled", error.message);
  if (error instanceof OutboundError) return new RemoteFailure("passing", error.message);
  if (!(error instanceof Refusal)) return error;
  return new RemoteFailure(
    "spoiled",
    `It does not answer in A2A: ${cut(error.message, QUOTED_CHARS)}`,
  );
}

/** What must not come back into the world, though the remote agent repeats it. */
export const secretOf = ({ credential = "" }: Dialer) =>
  credential.length < SHORTEST_SECRET ? undefined : credential;

function withoutCredential(dialer: Dialer, text: string): string {
  const secret = secretOf(dialer);
  return secret ? text.replaceAll(JSON.stringify(secret).slice(1, -1), "[credential]") : text;
}

type Said = { code?: unknown; message?: unknown };

function errorIn(text: string): Said {
  try {
    return Object(JSON.parse(text).error);
  } catch {
    return {};
  }
}

export function failureOf({ status, headers }: Response, { code, message }: Said = {}) {
  const isBusy = status >= 500 || status === 429 || status === 408 || code === INTERNAL_ERROR;
  const trouble = isBusy ? "passing" : status === 401 || status === 403 ? "denied" : "spoiled";
  const what = status === 200 ? "with an error" : status;
  const words = typeof message === "string" ? `: ${quoted(message)}` : ".";
  const fix = status === 401 ? " Check its credential." : "";
  const failure = new RemoteFailure(trouble, `It answered ${what}${words}${fix}`);
  const waitMs = retryAfterMs(headers.get("retry-after"), Date.now()) ?? 0;
  return Object.assign(failure, {
    waitMs: Math.min(waitMs, LONGEST_WAIT_MS),
    isRefusal: trouble === "spoiled",
  });
}
