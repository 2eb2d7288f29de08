import { A2A_ERROR_DOMAIN, ERROR_INFO_TYPE } from "@a2a-js/sdk/errors";
import type { Problem } from "../../protocol/refusals.ts";
import { problemFor, visitOf } from "../http/visits.ts";

/** Each reason, with its JSON-RPC code, its HTTP status and Google's name for that. */
const REASONS = {
  PARSE_ERROR: [-32700, 400, "INVALID_ARGUMENT"],
  INVALID_REQUEST: [-32600, 400, "INVALID_ARGUMENT"],
  METHOD_NOT_FOUND: [-32601, 404, "NOT_FOUND"],
  INVALID_PARAMS: [-32602, 400, "INVALID_ARGUMENT"],
  INTERNAL_ERROR: [-32603, 500, "INTERNAL"],
  TASK_NOT_FOUND: [-32001, 404, "NOT_FOUND"],
  TASK_NOT_CANCELABLE: [-32002, 400, "FAILED_PRECONDITION"],
  UNSUPPORTED_OPERATION: [-32004, 400, "FAILED_PRECONDITION"],
  CONTENT_TYPE_NOT_SUPPORTED: [-32005, 400, "INVALID_ARGUMENT"],
  VERSION_NOT_SUPPORTED: [-32009, 400, "FAILED_PRECONDITION"],
  // The protocol leaves these to HTTP, so they have their status over JSON-RPC too.
  UNAUTHENTICATED: [-32000, 401, "UNAUTHENTICATED"],
  PERMISSION_DENIED: [-32000, 403, "PERMISSION_DENIED"],
  NO_SUCH_AGENT: [-32000, 404, "NOT_FOUND"],
  METHOD_NOT_ALLOWED: [-32000, 405, "UNIMPLEMENTED"],
  RATE_LIMITED: [-32000, 429, "RESOURCE_EXHAUSTED"],
  UNAVAILABLE: [-32000, 503, "UNAVAILABLE"],
} as const;
type Reason = keyof typeof REASONS;

const BY_CODE: Record<string, Reason> = {
  not_found: "TASK_NOT_FOUND",
  no_such_route: "NO_SUCH_AGENT",
  wrong_state: "UNSUPPORTED_OPERATION",
  unsupported_type: "CONTENT_TYPE_NOT_SUPPORTED",
  malformed_request: "PARSE_ERROR",
};

const BY_STATUS: Record<number, Reason> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  405: "METHOD_NOT_ALLOWED",
  429: "RATE_LIMITED",
  500: "INTERNAL_ERROR",
  503: "UNAVAILABLE",
};

/** A refusal in A2A's terms. Its message is always fit for a partner to read. */
export class A2aRefusal extends Error {
  readonly reason: Reason;
  readonly problem: Problem | undefined;

  constructor(reason: Reason, message: string, problem?: Problem) {
    super(message);
    this.reason = reason;
    this.problem = problem;
  }
}

export function refuseAs(reason: Reason, message: string): never {
  throw new A2aRefusal(reason, message);
}

function refusalFrom(request: Request, error: unknown): A2aRefusal {
  if (error instanceof A2aRefusal) {
    visitOf(request).code = error.problem?.code ?? error.reason.toLowerCase();
    return error;
  }
  const problem = problemFor(request, error, "An A2A request");
  const reason = BY_CODE[problem.code] ?? BY_STATUS[problem.status] ?? "INVALID_PARAMS";
  const isOurs = reason === "INTERNAL_ERROR" || problem.code === "not_configured";
  const message = isOurs ? "The agent failed. It is safe to repeat the request." : problem.detail;
  return new A2aRefusal(reason, message, problem);
}

function detailsOf({ reason, problem }: A2aRefusal): object[] {
  const info = { "@type": ERROR_INFO_TYPE, reason, domain: A2A_ERROR_DOMAIN };
  const fieldViolations = problem?.errors?.map(({ field, message }) => ({
    field,
    description: message,
  }));
  const faults = { "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations };
  return fieldViolations ? [info, faults] : [info];
}

export interface Failure {
  status: number;
  body: object;
  problem: Problem | undefined;
}

export function rpcFailure(request: Request, error: unknown, id: unknown): Failure {
  const refusal = refusalFrom(request, error);
  const [code, status] = REASONS[refusal.reason];
  const { message, problem } = refusal;
  const body = { jsonrpc: "2.0", id, error: { code, message, data: detailsOf(refusal) } };
  return { status: code === -32000 ? status : 200, body, problem };
}

export function restFailure(request: Request, error: unknown): Failure {
  const refusal = refusalFrom(request, error);
  const [, code, status] = REASONS[refusal.reason];
  const { message, problem } = refusal;
  const body = { error: { code, status, message, details: detailsOf(refusal) } };
  return { status: code, body, problem };
}
