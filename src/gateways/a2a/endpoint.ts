import { A2A_CONTENT_TYPE, AGENT_CARD_PATH } from "@a2a-js/sdk";
import type { Context } from "hono";
import { z } from "zod";
import type { Bindings } from "../../kernel/bindings.ts";
import { fingerprint } from "../../kernel/fingerprint.ts";
import { parseJson } from "../../kernel/json.ts";
import { FILES_PATH } from "../../kernel/parts.ts";
import { refuse } from "../../kernel/refusal.ts";
import { jsonObject } from "../../protocol/values.ts";
import {
  authenticatePartner,
  baseOf,
  openLink,
  type PartnerEnvelope,
  type Place,
  placeOf,
  publicCard,
} from "../../service/a2a/partners.ts";
import { textOf } from "../../service/bytes.ts";
import { jsonReply, SAFE_HEADERS } from "../http/replies.ts";
import { bearerToken, bodyOf, bytesOf, decode, envelopeOf } from "../http/requests.ts";
import { cardForBoth, cardOf } from "./cards.ts";
import { dispatch, namedVersion, versionOf } from "./dispatch.ts";
import { refuseAs, restFailure, rpcFailure } from "./errors.ts";
import { type Framing, failureReply, outcomeReply } from "./replies.ts";
import { routeOf } from "./rest.ts";

const CARD_SECONDS = 300;

/** A request below one world's A2A address. `path` is what follows that. */
interface Visit {
  request: Request;
  url: URL;
  path: string;
  place: Place;
  envelope: PartnerEnvelope;
}

export async function serveA2a(context: Context<{ Bindings: Bindings }>): Promise<Response> {
  const request = context.req.raw;
  const url = new URL(request.url);
  const [, , tenant = "", world = "", ...below] = url.pathname.split("/");
  const path = `/${below.join("/")}`;
  const rpc = { id: null as unknown };
  const framing = path === "/" ? rpcFraming(request, rpc) : restFraming(request);
  try {
    const place = placeOf(decode("The tenant", tenant), decode("The world", world));
    const visit = { request, url, path, place, envelope: envelopeOf(context, "partners.me") };
    if (path === `/${AGENT_CARD_PATH}`) return await serveCard(visit);
    if (path.startsWith(FILES_PATH)) return await serveFile(visit);
    const outcome = await (path === "/" ? takeRpc(visit, rpc) : takeRest(visit));
    return await outcomeReply(framing, outcome, request.signal);
  } catch (error) {
    return failureReply(framing, error);
  }
}

const rpcFraming = (request: Request, rpc: { id: unknown }): Framing => ({
  contentType: "application/json",
  result: (result) => ({ jsonrpc: "2.0", id: rpc.id, result }),
  failure: (error) => rpcFailure(request, error, rpc.id),
});

/** Clients differ over the type of a reply, so each gets the one that it uses itself. */
function restFraming(request: Request): Framing {
  const isTyped = ["accept", "content-type"].some((name) =>
    request.headers.get(name)?.includes(A2A_CONTENT_TYPE),
  );
  const contentType = isTyped ? A2A_CONTENT_TYPE : "application/json";
  return {
    contentType,
    result: (result) => result ?? {},
    failure: (error) => restFailure(request, error),
  };
}

function checkVerb({ method }: Request, ...allow: string[]): void {
  if (!allow.includes(method))
    refuse("method_not_allowed", `This address takes ${allow[0]}.`, { allow });
}

async function serveCard({ request, url, place, envelope }: Visit): Promise<Response> {
  checkVerb(request, "GET", "HEAD");
  const write = namedVersion(request, url)?.startsWith("1.") ? cardOf : cardForBoth;
  const card = write(await publicCard(envelope.env, place), baseOf(envelope.origin, place));
  const headers = {
    etag: `"${fingerprint(card)}"`,
    "cache-control": `public, max-age=${CARD_SECONDS}`,
    vary: "A2A-Version",
  };
  const held = request.headers.get("if-none-match");
  if (held === "*" || held?.includes(headers.etag))
    return new Response(null, { status: 304, headers });
  return jsonReply(card, 200, headers);
}

async function serveFile({ request, path, place, envelope }: Visit): Promise<Response> {
  checkVerb(request, "GET", "HEAD");
  const { body, length } = await openLink(envelope, place, path.slice(FILES_PATH.length));
  const headers = {
    ...SAFE_HEADERS,
    "content-type": "application/octet-stream",
    "content-disposition": "attachment",
    "content-length": String(length),
  };
  return new Response(body, { headers });
}

async function textIn(request: Request): Promise<string> {
  const text = textOf(await bytesOf(bodyOf(request), "a2aBytes"));
  const type = request.headers.get("content-type") ?? "application/json";
  if (text === "" || /^application\/(a2a\+)?json *(;|$)/i.test(type)) return text;
  refuse("unsupported_type", `Send the body as application/json or ${A2A_CONTENT_TYPE}.`);
}

const rpcId = z.union([z.string().max(255), z.number(), z.null()]).default(null);
const rpcRequest = z.object({
  jsonrpc: z.literal("2.0"),
  id: rpcId,
  method: z.string().min(1),
  params: z.unknown().optional(),
});

/** `rpc` is given the request's id as soon as that is known, so that a failure can carry it. */
async function takeRpc({ request, url, place, envelope }: Visit, rpc: { id: unknown }) {
  checkVerb(request, "POST");
  const session = await authenticatePartner(envelope, place, bearerToken(request));
  const body = parseJson(await textIn(request));
  rpc.id = z.object({ id: rpcId }).safeParse(body).data?.id ?? null;
  const { data: call } = rpcRequest.safeParse(body);
  const version = versionOf(request, url);
  if (!call)
    refuseAs("INVALID_REQUEST", 'Send one object with "jsonrpc": "2.0", an id and a method.');
  return dispatch(session, version, call.method, objectIn(call.params ?? {}, "params"));
}

async function takeRest({ request, url, path, place, envelope }: Visit) {
  const { method, params } = routeOf(request.method, path, url.searchParams);
  const session = await authenticatePartner(envelope, place, bearerToken(request));
  if (versionOf(request, url) !== "1.0")
    refuseAs("VERSION_NOT_SUPPORTED", "HTTP+JSON is served for 1.0. Send A2A-Version: 1.0.");
  const text = request.method === "POST" ? await textIn(request) : "";
  const body = objectIn(text.trim() === "" ? {} : parseJson(text), "The body");
  return dispatch(session, "1.0", method, { ...body, ...params });
}

function objectIn(value: unknown, what: string): object {
  return (
    jsonObject.safeParse(value).data ?? refuseAs("INVALID_PARAMS", `${what} must be an object.`)
  );
}
