import type { Context } from "hono";
import type { Bindings } from "../../kernel/bindings.ts";
import { refuse } from "../../kernel/refusal.ts";
import { BEARER_PROTOCOL, SOCKET_PROTOCOL } from "../../protocol/calls.ts";
import { catalogue } from "../../protocol/catalogue.ts";
import { textOf } from "../../service/bytes.ts";
import { openCallSocket, sendBatch } from "../../service/frames.ts";
import { authenticate, type Session } from "../../service/session.ts";
import { SAFE_HEADERS } from "./replies.ts";
import { bearerToken, bodyOf, bytesOf, checkNoQuery, envelopeOf, pathValues } from "./requests.ts";

const protocolsOf = ({ headers }: Request) =>
  (headers.get("sec-websocket-protocol") ?? "").split(",").map((one) => one.trim());

/** The token that a socket's opener gave as a subprotocol. */
export function offeredToken(request: Request): string | undefined {
  const offered = protocolsOf(request).find((one) => one.startsWith(BEARER_PROTOCOL));
  return offered?.slice(BEARER_PROTOCOL.length);
}

/** Whoever may send a batch may open a socket. */
export async function serveSocket(context: Context<{ Bindings: Bindings }>): Promise<Response> {
  const request = context.req.raw;
  const { world } = pathValues(catalogue["calls.batch"], new URL(request.url));
  const envelope = { ...envelopeOf(context, "calls.batch"), world };
  const session = await authenticate(envelope, offeredToken(request) ?? bearerToken(request));
  if (request.headers.get("upgrade")?.toLowerCase() !== "websocket")
    refuse("malformed_request", "This route opens a WebSocket. Without one, POST to /batch.");
  const isOffered = protocolsOf(request).includes(SOCKET_PROTOCOL);
  const headers = new Headers(isOffered ? { "sec-websocket-protocol": SOCKET_PROTOCOL } : {});
  return new Response(null, { status: 101, headers, webSocket: await openCallSocket(session) });
}

/** The world parses the body, call by call. */
export async function serveBatch(session: Session, request: Request, url: URL): Promise<Response> {
  checkNoQuery(url);
  const text = textOf(await bytesOf(bodyOf(request), "requestBytes"));
  const headers = { ...SAFE_HEADERS, "content-type": "application/json" };
  return new Response(await sendBatch(session, bearerToken(request), text), { headers });
}
