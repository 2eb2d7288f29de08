import type { z } from "zod";

/** The kinds of token: the operator's, a tenant key, a member's own, an attempt's, a partner's, a pool's, and a sign-in link's ticket. */
export type CallerKind = "operator" | "tenant" | "member" | "attempt" | "partner" | "pool" | "link";

/** The one declaration from which routes, OpenAPI, the client and the commands are made. */
export interface Operation {
  summary: string;
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** `{world}` picks the world. Any other `{name}` is the input field of that name. */
  path: string;
  /** Which object holds the rule. The world admits every call to one of its agents. */
  object: "tenant" | "world" | "agent" | "pool";
  callers: readonly CallerKind[];
  /** Set where every member may call it, whatever its role lists. */
  everyRole?: true;
  input: z.ZodObject;
  output: z.ZodType;
  /** Set where it answers 201. */
  creates?: true;
  /** Set where it answers 201 if `expectedVersion` is 0. */
  mayCreate?: true;
  /** Set on a write that is harmless to repeat, so that no idempotency record is kept. */
  repeatable?: true;
  /** Set on a POST that changes nothing and grants nothing, so that a read-only key may make it. */
  onlyReads?: true;
  /** Set on a world's operation that shows something of its tenant's, so that a key of one world may not call it. */
  showsTenant?: true;
  /** Set where no rate limit may refuse it: it keeps a lease, ends work or shuts someone out. */
  neverLimited?: true;
  /** Set where the input's `id` names the attempt that the call is made within. */
  onAttempt?: true;
  /** Where in the answer a token stands. A rule leaves a credential there, to be signed. */
  tokenAt?: readonly string[];
  /** Set where the request's or the reply's body is an artifact's bytes. */
  bytes?: "request" | "reply";
  /** Set where it needs a request of its own, since it would hold a world up or keep it awake. */
  alone?: true;
  /** The limit on its JSON body, where that is not `requestBytes`. */
  bodyLimit?: "planBytes" | "archivePartBytes";
}

export const W = "/v1/worlds/{world}";

export const OPERATOR = ["operator"] as const;
export const TENANT = ["tenant"] as const;
export const MEMBERS = ["member", "attempt"] as const;
export const ANYONE_INSIDE = ["tenant", "member", "attempt"] as const;

export function isWrite(operation: Operation): boolean {
  return operation.method !== "GET";
}

/** The status of a call that succeeded. */
export function statusOf(operation: Operation, input: Record<string, unknown>): number {
  return (operation.creates ?? (operation.mayCreate && !input.expectedVersion)) ? 201 : 200;
}

/** An artifact's path and a state key may hold slashes, so each takes all the rest of a route. */
export function takesTheRest(field: string): boolean {
  return field === "path" || field === "key";
}

/** The input fields that stand in an operation's path, in order. */
export function pathFields(operation: Pick<Operation, "path">): string[] {
  return [...operation.path.matchAll(/\{(\w+)\}/g)]
    .map(([, field = ""]) => field)
    .filter((field) => field !== "world");
}

/** Whether the input that is not in the path travels as a JSON body, and not in the query. */
export function hasJsonBody(operation: Operation): boolean {
  return isWrite(operation) && operation.bytes !== "request";
}
