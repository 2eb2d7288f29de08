import type { Context } from "hono";
import type { Bindings } from "../../kernel/bindings.ts";
import { catalogue, type OperationName } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { statusOf } from "../../protocol/operation.ts";
import type { Report } from "../../protocol/records/reports.ts";
import { reportMarkdown } from "../../protocol/report-markdown.ts";
import { call } from "../../service/call.ts";
import { openSocket, openWakeSocket, redeem } from "../../service/events.ts";
import { openLink } from "../../service/links.ts";
import { openRoomSocket } from "../../service/rooms.ts";
import { authenticate, type Envelope, type Session } from "../../service/session.ts";
import { download, upload } from "./artifacts.ts";
import { eventStream } from "./event-stream.ts";
import { serveBatch } from "./frames.ts";
import { IN_LINES, JSON_LINES, jsonLines } from "./json-lines.ts";
import { jsonReply, markdownReply } from "./replies.ts";
import { bearerToken, envelopeOf, header, inputOf, pathValues } from "./requests.ts";

/** Turns a request on an operation's route into a call. The token is checked before the body is read. */
export async function serve(
  name: OperationName,
  context: Context<{ Bindings: Bindings }>,
): Promise<Response> {
  const operation = catalogue[name];
  const request = context.req.raw;
  const url = new URL(request.url);
  const { world, ...inPath } = pathValues(operation, url);
  const envelope: Envelope = {
    ...envelopeOf(context, name),
    world,
    attempt: header(request, "Attempt", limits.nameChars),
    idempotencyKey: header(request, "Idempotency-Key", limits.idempotencyKeyChars),
  };
  const session = await sessionOf(envelope, request, url);
  if (name === "calls.batch") return serveBatch(session, request, url);
  const input = await inputOf(operation, request, url, inPath);

  if (operation.bytes === "request") return upload(session, request, input);
  if (operation.bytes === "reply") return download(session, request, input);
  const isUpgrade = request.headers.get("upgrade")?.toLowerCase() === "websocket";
  const accepts = (type: string) => request.headers.get("accept")?.includes(type);
  if (name === "events.list" && isUpgrade) return openSocket(session, input);
  if (name === "events.list" && accepts("text/event-stream"))
    return eventStream(session, request, input);
  if (name === "rooms.messages" && isUpgrade) return openRoomSocket(session, input);
  if (name === "me.wake" && isUpgrade) return openWakeSocket(session);
  if (IN_LINES.includes(name) && accepts(JSON_LINES)) return jsonLines(session, input);
  const output = await call(session, input);
  if (name === "runs.report" && accepts("text/markdown"))
    return markdownReply(reportMarkdown(output as Report));
  return jsonReply(output, statusOf(operation, input));
}

/** A browser cannot put a header on a stream, so the log and a room also take a ticket in its query. */
function sessionOf(envelope: Envelope, request: Request, url: URL): Promise<Session> {
  if (envelope.operation === "links.redeem") return openLink(envelope, bearerToken(request));
  const isStream = ["events.list", "rooms.messages"].includes(envelope.operation);
  const ticket = isStream ? url.searchParams.get("ticket") : null;
  if (ticket === null) return authenticate(envelope, bearerToken(request));
  url.searchParams.delete("ticket");
  return redeem(envelope, ticket);
}
