import { once } from "node:events";
import { type ClientRequest, type OutgoingHttpHeaders, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Server } from "./server.ts";

/** A request in the default world that, unlike fetch, sends its path and headers as written. */
export function rawRequest(
  server: Server,
  method: string,
  path: string,
  headers: OutgoingHttpHeaders = {},
): ClientRequest {
  return request(server.url, {
    method,
    path: `/v1/worlds/default/${path}`,
    headers: { authorization: `Bearer ${server.tenantKey}`, ...headers },
    agent: false,
  });
}

export async function replyTo(sent: ClientRequest): Promise<{ status: number; body: unknown }> {
  const [reply] = await once(sent, "response");
  return { status: reply.statusCode, body: JSON.parse(await text(reply)) };
}
