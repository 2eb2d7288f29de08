import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import type { z } from "zod";
import { parseInput } from "../../kernel/input.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { PartnerSession } from "../../service/a2a/partners.ts";
import { refuseAs } from "./errors.ts";
import { PartnerHandler } from "./handler.ts";
import { LEGACY_PARAMS, PARAMS } from "./params.ts";

export type Version = "1.0" | "0.3";

/** A method's one result, or its stream of them, as wire JSON. */
export type Outcome = { result: unknown } | { results: AsyncGenerator<unknown> };

const SCHEMAS: Record<Version, Record<string, z.ZodType<object>>> = {
  "1.0": PARAMS,
  "0.3": LEGACY_PARAMS,
};

export function namedVersion(request: Request, url: URL): string | null {
  return request.headers.get("a2a-version") ?? url.searchParams.get("A2A-Version");
}

/** Only the major and the minor count, and a request that names none is of 0.3. */
export function versionOf(request: Request, url: URL): Version {
  const named = namedVersion(request, url);
  const version = named ? /^(\d+\.\d+)(\.\d+)?$/.exec(named.trim())?.[1] : "0.3";
  if (version === "1.0" || version === "0.3") return version;
  refuseAs("VERSION_NOT_SUPPORTED", `A2A-Version is ${quote(named ?? "")}. Send 1.0 or 0.3.`);
}

function schemaOf(version: Version, method: string) {
  const find = (one: Version) =>
    Object.hasOwn(SCHEMAS[one], method) ? SCHEMAS[one][method] : null;
  const other = version === "1.0" ? "0.3" : "1.0";
  const fix = find(other) ? ` It is of ${other}: send the header A2A-Version: ${other}.` : "";
  return (
    find(version) ??
    refuseAs("METHOD_NOT_FOUND", `A2A ${version} has no method ${quote(method)}.${fix}`)
  );
}

/** Performs one method of either version, through the SDK's transport for it. It refuses by throwing. */
export async function dispatch(
  session: PartnerSession,
  version: Version,
  method: string,
  raw: object,
): Promise<Outcome> {
  const params = parseInput(schemaOf(version, method), raw);
  const isLegacy = version === "0.3";
  const { handler, failures } = watched(new PartnerHandler(session, isLegacy));
  const Transport = isLegacy ? LegacyJsonRpcTransportHandler : JsonRpcTransportHandler;
  const request = { jsonrpc: "2.0", id: 0, method, params };
  const reply = await new Transport(handler).handle(request, new ServerCallContext());
  if (Symbol.asyncIterator in reply) return { results: resultsOf(reply) };
  if ("error" in reply) throw failures[0] ?? new Error(`The A2A SDK failed on ${method}.`);
  return { result: reply.result };
}

async function* resultsOf(replies: AsyncIterable<object>) {
  for await (const reply of replies) yield withFinal(Reflect.get(reply, "result"));
}

/** A 0.3 stream closes at a question too, and must say so. The SDK marks only a task's end as final. */
function withFinal(event: { kind?: string; status?: { state: string } }) {
  const isQuestion = event.kind === "status-update" && event.status?.state === "input-required";
  return isQuestion ? { ...event, final: true } : event;
}

/** The SDK would send any error's message on, and lose its kind. So what the handler throws is kept. */
function watched(inner: PartnerHandler) {
  const failures: unknown[] = [];
  const keep = (error: unknown) => {
    failures.push(error);
    throw error;
  };
  const handler = new Proxy(inner, {
    get:
      (_, method) =>
      (...values: unknown[]) => {
        const outcome = Reflect.get(inner, method).apply(inner, values);
        return outcome instanceof Promise ? outcome.catch(keep) : outcome;
      },
  });
  return { handler, failures };
}
