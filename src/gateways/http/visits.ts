import type { Context, Next } from "hono";
import { matchedRoutes } from "hono/route";
import type { Bindings } from "../../kernel/bindings.ts";
import { randomId } from "../../kernel/ids.ts";
import { log } from "../../kernel/logging.ts";
import { problemFrom } from "../../kernel/refusal.ts";
import { LOG_LEVELS, type LogLevel } from "../../protocol/log-levels.ts";
import type { Problem } from "../../protocol/refusals.ts";
import { type Trace, traceIdOf, traceIn } from "../../protocol/traces.ts";
import type { Visit } from "../../service/visit.ts";

const visits = new WeakMap<Request, Visit>();

/** The id is always ours: one that a caller chose would be its text in the log. */
export function visitOf(request: Request): Visit {
  const visit = visits.get(request) ?? { requestId: randomId("req") };
  visits.set(request, visit);
  return visit;
}

/** The problem with which a request is answered. A failure is logged under the request's id. */
export function problemFor(request: Request, error: unknown, during: string): Problem {
  const visit = visitOf(request);
  const { requestId } = visit;
  const problem = problemFrom(error, during, { requestId });
  visit.code = problem.code;
  return { ...problem, requestId };
}

/** Gives every reply its request's id, and writes the line that `LOG_LEVEL` asks for. */
export async function logVisit(context: Context<{ Bindings: Bindings }>, next: Next) {
  const { raw: request } = context.req;
  const visit = visitOf(request);
  const startedAt = Date.now();
  await next();
  context.header("request-id", visit.requestId);

  const outcome = { status: context.res.status, startedAt, signal: request.signal };
  logServed(context.env, visit, outcome, () => ({
    trace: traceIn(request.headers),
    method: request.method,
    route: routeOf(context),
  }));
}

/** Writes the line of a request, or of one call in a frame. `describe` is called only if there is to be one. */
export function logServed(
  env: Bindings,
  visit: Visit,
  { status, startedAt, signal }: { status: number; startedAt: number; signal: AbortSignal },
  describe: () => { trace: Trace | undefined; method: string; route: string | undefined },
): void {
  const level = levelOf(status, visit, signal);
  if (LOG_LEVELS.indexOf(level) > verbosityOf(env)) return;
  const { trace, ...where } = describe();
  const traceId = trace && traceIdOf(trace);
  log(level, "request", { ...visit, traceId, ...where, status, ms: Date.now() - startedAt });
}

/** The template, since a path holds names, and can hold a token. Only middleware takes `next`. */
const routeOf = (context: Context) =>
  matchedRoutes(context).find(({ handler }) => handler.length < 2)?.path;

/** The code counts too, as JSON-RPC answers a failure with 200. A caller that has gone is no failure of ours. */
function levelOf(status: number, { code, signedWith }: Visit, { aborted }: AbortSignal): LogLevel {
  if (code === "internal_error" || (status === 503 && !aborted)) return "error";
  return status >= 400 || code !== undefined || signedWith ? "warn" : "info";
}

let hasComplained = false;

/** A misspelt level is no reason to stop serving. */
function verbosityOf({ LOG_LEVEL = "error" }: Bindings): number {
  const verbosity = LOG_LEVELS.indexOf(LOG_LEVEL as LogLevel);
  if (verbosity >= 0) return verbosity;
  const message = `LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`;
  if (!hasComplained) log("error", "setting.ignored", { message });
  hasComplained = true;
  return 0;
}
