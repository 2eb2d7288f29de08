import { catalogue, type OperationName } from "../protocol/catalogue.ts";
import { toMs } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import {
  hasJsonBody,
  isWrite,
  type Operation,
  pathFields,
  takesTheRest,
} from "../protocol/operation.ts";
import { problem, problemOf } from "../protocol/refusals.ts";
import { type Traced, traceOf } from "../protocol/traces.ts";
import { badInput, checkOptions, RefusedError, UnreachableError } from "./errors.ts";
import { newKey } from "./keys.ts";
import type { OptionNames } from "./options.ts";
import { withRetries } from "./retries.ts";
import type { Lines } from "./socket/lines.ts";

/** Silence for this long, beyond any wait that was asked for, counts as a lost request. */
export const SILENCE_MS = 30_000;

/** How much longer the calls may take that have no `wait` to say so. */
const SLOW: Partial<Record<OperationName, number>> = {
  "tools.call": limits.toolWaitMs,
  "exports.create": limits.exportPauseMs,
  "exports.read": limits.exportIdleMs,
  "imports.append": limits.exportIdleMs,
  "imports.finish": limits.exportIdleMs,
};

/** Its `traceparent`, like a call's, is the W3C trace context of the runs that it starts. */
export interface Connection extends Traced {
  /** The service's address, such as `http://127.0.0.1:8787`. */
  url: string;
  token: string;
  world: string;
  /** An attempt's id; every call is then made within that attempt. */
  attempt?: string | undefined;
  /** How long a call is retried after a passing failure: a duration, or `forever`. */
  retryFor: string;
  /** Told of each failure that is about to be retried. */
  onRetry?: ((error: unknown) => void) | undefined;
  fetch: (url: string, init: RequestInit) => Promise<Response>;
  /** With `auto`, a worker loop or a busy caller shares one WebSocket. It is `http` if `fetch` is given. */
  transport: "auto" | "http";
  /** The sockets that this client shares with those derived from it. */
  lines: Lines;
}

export interface CallOptions extends Traced {
  /** Makes a write safe to repeat across processes. Within one call, retries share a key anyway. */
  idempotencyKey?: string | undefined;
  signal?: AbortSignal | undefined;
  retryFor?: string | undefined;
  /** On a socket, lets a call that has dozed off wait past its `wait`, so that the world sleeps on. */
  keepDozing?: boolean | undefined;
}

const OPTIONS: OptionNames<CallOptions> = {
  idempotencyKey: true,
  signal: true,
  retryFor: true,
  keepDozing: true,
  traceparent: true,
  tracestate: true,
};

export interface Exchange<T> {
  input: object;
  bytes?: BodyInit;
  headers?: Record<string, string>;
  /** Runs within the retry, so that a reply cut short is asked for again. */
  read(response: Response): Promise<T>;
}

/** Makes one call over HTTP. Every try carries the same idempotency key, so a retry is safe. */
export async function send<T>(
  connection: Connection,
  name: OperationName,
  exchange: Exchange<T>,
  options: CallOptions = {},
): Promise<T> {
  checkCall(connection, options);
  const once = requestOf(connection, name, exchange, options);
  const canRepeat = !(exchange.bytes instanceof ReadableStream);
  const retryFor = canRepeat ? (options.retryFor ?? connection.retryFor) : "0s";
  return withRetries(once, { retryFor, signal: options.signal, onRetry: connection.onRetry });
}

export function checkCall(connection: Connection, options: CallOptions): void {
  checkOptions(options, OPTIONS);
  checkHeader("attempt", connection.attempt);
  checkHeader("idempotencyKey", options.idempotencyKey);
}

/** Gives the way to try a call once over HTTP. */
export function requestOf<T>(
  connection: Connection,
  name: OperationName,
  exchange: Exchange<T>,
  options: CallOptions,
): () => Promise<T> {
  const operation = catalogue[name];
  const { url, rest } = locate(connection, operation, exchange.input);
  const trace = traceOf(options) ?? traceOf(connection);
  const headers = new Headers({
    ...exchange.headers,
    ...trace,
    authorization: `Bearer ${connection.token}`,
  });
  if (connection.attempt) headers.set("attempt", connection.attempt);
  if (isWrite(operation)) {
    headers.set("idempotency-key", options.idempotencyKey ?? newKey());
  }
  if (hasJsonBody(operation)) headers.set("content-type", "application/json");
  const body = hasJsonBody(operation) ? JSON.stringify(rest) : (exchange.bytes ?? null);
  const init = { method: operation.method, headers, body, duplex: "half" };
  const waitMs = SLOW[name] ?? (toMs(String(rest.wait)) || 0);
  const patienceMs = SILENCE_MS + waitMs;

  return async () => {
    const silence = new AbortController();
    // An artifact takes as long as the line needs.
    const timer = operation.bytes ? undefined : setTimeout(() => silence.abort(), patienceMs);
    const signal = AbortSignal.any([silence.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      const response = await connection.fetch(url, { ...init, signal });
      if (!response.ok) throw await refusalIn(response, connection.url);
      return await exchange.read(response);
    } catch (error) {
      throw error instanceof RefusedError ? error : new UnreachableError(connection.url, error);
    } finally {
      if (timer) clearTimeout(timer);
    }
  };
}

/** Puts the path's fields into the URL and, where there is no JSON body, the rest in its query. */
function locate(connection: Connection, operation: Operation, input: object) {
  const values: Record<string, unknown> = { ...input };
  const inPath = pathFields(operation);
  if (inPath.some((field) => values[field] === undefined)) checkFieldNames(operation, values);
  const rest = Object.fromEntries(
    Object.entries(values).filter(
      ([field, value]) => !inPath.includes(field) && value !== undefined,
    ),
  );
  const path = operation.path.replace(/\{(\w+)\}/g, (_, field: string) =>
    encodeField(field, field === "world" ? connection.world : values[field]),
  );
  const url = new URL(connection.url.replace(/\/+$/, "") + path);
  if (!hasJsonBody(operation)) {
    for (const [field, value] of Object.entries(rest)) {
      // As in a body or a frame, where JSON writes NaN as null too.
      if (value === null || Number.isNaN(value)) continue;
      for (const one of [value].flat()) url.searchParams.append(field, String(one));
    }
  }
  return { url: url.href, rest };
}

/** Without its path a call cannot be sent, so the service cannot point out a misnamed field. */
function checkFieldNames(operation: Operation, input: object): void {
  const known = Object.keys(operation.input.shape);
  const unknown = Object.keys(input).find((field) => !known.includes(field));
  if (unknown === undefined) return;
  throw badInput(unknown, `is not a known field; the fields are ${known.join(", ")}`);
}

function checkHeader(field: string, value: string | undefined): void {
  if (value === undefined || (typeof value === "string" && /^[ -~]+$/.test(value))) return;
  throw badInput(field, "must be text in plain ASCII and not empty, since it travels in a header");
}

/** A URL would drop `.` and `..` and so name something else: they are refused here instead. */
function encodeField(field: string, value: unknown): string {
  if (typeof value !== "string" || value === "") throw badInput(field, "is required, as text");
  const parts = takesTheRest(field) ? value.split("/") : [value];
  if (parts.some((part) => part === "." || part === "..")) {
    throw badInput(field, "must not have . or .. as a part; write it in full");
  }
  return parts.map(encodeURIComponent).join("/");
}

async function refusalIn(response: Response, url: string): Promise<RefusedError> {
  const parsed = problem.safeParse(await response.json().catch(() => undefined));
  if (parsed.success) return new RefusedError(parsed.data);
  const { status } = response;
  const detail = `${url} answered ${status}, and not as a sharedworld service does. Check the URL.`;
  const code = status >= 500 || status === 429 ? "unavailable" : "no_such_route";
  return new RefusedError({ ...problemOf(code, detail), status });
}
