import type { Context } from "hono";
import type { Bindings } from "../../kernel/bindings.ts";
import { parseJson } from "../../kernel/json.ts";
import { publicOrigin } from "../../kernel/origin.ts";
import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import type { OperationName } from "../../protocol/catalogue.ts";
import { fieldsOf, fromText } from "../../protocol/fields.ts";
import { limits } from "../../protocol/limits.ts";
import { hasJsonBody, type Operation, takesTheRest } from "../../protocol/operation.ts";
import { traceIn } from "../../protocol/traces.ts";
import { type Body, chunksOf, textOf, withRoom } from "../../service/bytes.ts";
import type { Envelope } from "../../service/session.ts";
import { visitOf } from "./visits.ts";

type Fields = Record<string, unknown>;

/** What every gateway knows of a request. */
export function envelopeOf<Name extends OperationName>(
  context: Context<{ Bindings: Bindings }>,
  operation: Name,
): Envelope & { operation: Name } {
  const { env, req } = context;
  return {
    env,
    operation,
    visit: Object.assign(visitOf(req.raw), { operation }),
    trace: traceIn(req.raw.headers),
    origin: publicOrigin(env, new URL(req.url).origin),
    pacing: { isCounted: false },
    signal: req.raw.signal,
    waitUntil: (work) => context.executionCtx.waitUntil(work),
  };
}

export function bearerToken(request: Request): string {
  const header = request.headers.get("authorization");
  if (!header) refuse("token_missing", "Send a token, as `Authorization: Bearer TOKEN`.");
  return (
    /^bearer +(\S+)$/i.exec(header)?.[1] ??
    refuse("token_invalid", "The Authorization header must read `Bearer TOKEN`.")
  );
}

export function header(request: Request, name: string, maxChars: number): string | undefined {
  const value = request.headers.get(name);
  if (value === "") refuseField("invalid_input", name, "is an empty header; leave it out");
  if (value && value.length > maxChars) {
    refuseField("too_large", name, `is over the limit of ${maxChars} characters; make it smaller`);
  }
  return value ?? undefined;
}

/** The values in a URL's path, by the route's template. */
export function pathValues(operation: Operation, url: URL): Record<string, string> {
  const parts = url.pathname.split("/");
  const values = operation.path.split("/").flatMap((template, index) => {
    const field = /^\{(\w+)\}$/.exec(template)?.[1];
    if (field === undefined) return [];
    const text = takesTheRest(field) ? parts.slice(index).join("/") : (parts[index] ?? "");
    return [[field, decode(field, text)]];
  });
  return Object.fromEntries(values);
}

export function decode(field: string, text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    refuseField("malformed_request", field, "is not percent-encoded UTF-8; write % itself as %25");
  }
}

export function bodyOf(request: Request): Body {
  if (!/^(identity)?$/i.test(request.headers.get("content-encoding") ?? "")) {
    const message =
      "is not supported; send the body uncompressed, or leave the header out to store a compressed file as it is";
    refuseField("invalid_input", "Content-Encoding", message);
  }
  const length = request.headers.get("content-length");
  return { stream: request.body, length: length === null ? undefined : Number(length) };
}

/** An operation's whole input: the path's fields, with the JSON body or else the query. */
export async function inputOf(operation: Operation, request: Request, url: URL, inPath: Fields) {
  const isJson = hasJsonBody(operation);
  if (isJson) checkNoQuery(url);
  const fields = isJson ? await jsonBody(operation, bodyOf(request)) : queryOf(operation, url);
  const repeated = Object.keys(inPath).find(
    (field) => field in fields && fields[field] !== inPath[field],
  );
  if (repeated) refuseField("invalid_input", repeated, "is given by the route; leave it out");
  return { ...fields, ...inPath };
}

export function checkNoQuery(url: URL): void {
  const [stray] = url.searchParams.keys();
  if (stray === undefined) return;
  const message = "is in the query; this route takes its fields in a JSON body";
  refuseField("invalid_input", stray.slice(0, limits.nameChars), message);
}

function queryOf(operation: Operation, url: URL): Fields {
  decode("The query", url.search);
  const entries = [...new Set(url.searchParams.keys())].map((name) => {
    const field = fieldsOf(operation).find((one) => one.name === name);
    const [text = "", ...more] = url.searchParams.getAll(name);
    if (field?.type === "list") return [name, [text, ...more].flatMap((one) => one.split(","))];
    if (field && more.length > 0)
      refuseField("invalid_input", name, "is given twice; give it once");
    return [name, fromText(field, text)];
  });
  return Object.fromEntries(entries);
}

async function jsonBody(operation: Operation, body: Body): Promise<Fields> {
  const text = textOf(await bytesOf(body, operation.bodyLimit ?? "requestBytes"));
  if (text.trim() === "") return {};
  const value = parseJson(text);
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return { ...value };
  refuse("invalid_input", 'The body must be a JSON object, such as {"name": "…"}.');
}

export async function bytesOf(
  body: Body,
  limit: "requestBytes" | "a2aBytes" | NonNullable<Operation["bodyLimit"]>,
): Promise<Uint8Array> {
  const checkSize = (size: number) => {
    if (size <= limits[limit]) return;
    const fix = limit === "a2aBytes" ? "Give a large file by URL" : "Put large data in an artifact";
    refuse("too_large", `The body is over ${limits[limit]} bytes. ${fix}.`, overLimit(limit));
  };
  checkSize(body.length ?? 0);
  let held: Uint8Array = new Uint8Array();
  let size = 0;
  for await (const chunk of chunksOf(body)) {
    checkSize(size + chunk.length);
    held = withRoom(held, size + chunk.length);
    held.set(chunk, size);
    size += chunk.length;
  }
  return held.subarray(0, size);
}
