import { createMcpHandler } from "@modelcontextprotocol/server";
import type { Context } from "hono";
import type { Bindings } from "../../kernel/bindings.ts";
import { isRefusal, refuse, refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { isToolName, toolNames } from "../../protocol/tools/declarations.ts";
import { ask } from "../../service/objects.ts";
import { authenticateMember, type Session } from "../../service/session.ts";
import { bearerToken, envelopeOf } from "../http/requests.ts";
import { serverFor } from "./server.ts";

/** Serves one MCP request, of either revision. Nothing is kept between two. */
export async function serveMcp(context: Context<{ Bindings: Bindings }>): Promise<Response> {
  const request = context.req.raw;
  const url = new URL(request.url);
  checkOrigin(request, url, context.env);
  const envelope = envelopeOf(context, "tools.call");
  const session = await authenticateMember(envelope, bearerToken(request));
  const omitted = omittedIn(url);
  const tools = (await toolsOf(session)).filter(({ name }) => !omitted.includes(name));
  const handler = createMcpHandler(() => serverFor(session, tools, omitted), {
    maxRequestBodySize: limits.requestBytes,
  });
  return handler.fetch(request);
}

/** A page elsewhere may not call, nor one whose own name has been pointed at a local server. */
function checkOrigin({ headers }: Request, url: URL, env: Bindings): void {
  const origin = headers.get("origin");
  const isRebound =
    env.ALLOW_LOOPBACK === "true" && !["127.0.0.1", "localhost", "[::1]"].includes(url.hostname);
  if (origin !== null && (origin !== url.origin || isRebound))
    refuse("not_permitted", "MCP takes no request from a web page of another origin.");
}

function omittedIn(url: URL): string[] {
  const names = url.searchParams.getAll("omit").flatMap((list) => list.split(","));
  const unknown = names.find((name) => !isToolName(name));
  if (unknown === undefined) return names;
  const fix = suggest(unknown, toolNames, `the tools are ${toolNames.join(", ")}`);
  refuseField("invalid_input", "omit", `${quote(unknown)} is not a tool${fix}`);
}

/** Asking is also what finds a revoked token. An ended attempt has no tools, and a call is told why. */
async function toolsOf(session: Session) {
  try {
    // No rate limit counts this, or it would stand in the way of a result.
    const listing: Session = { ...session, operation: "tools.list", pacing: undefined };
    return (await ask(listing, "tools.list", {})).tools;
  } catch (error) {
    if (isRefusal(error, "attempt_ended")) return [];
    throw error;
  }
}
