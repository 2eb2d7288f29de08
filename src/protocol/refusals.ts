import { z } from "zod";

/** Every way that the service says no: the HTTP status, and what the code means. */
export const refusals = {
  malformed_request: [400, "The request could not be read."],
  invalid_input: [400, "A field is missing, unknown or of the wrong form."],
  invalid_cursor: [400, "The cursor does not belong to this list."],
  token_missing: [401, "The request has no token."],
  token_invalid: [401, "The token was not issued by this service."],
  signature_invalid: [401, "The delivery is not signed with the trigger's secret."],
  token_revoked: [401, "The token was revoked, rotated or used up."],
  token_expired: [401, "The token's time is up."],
  out_of_scope: [403, "The key's scope or expiry does not allow this."],
  origin_not_allowed: [403, "The tenant has not named the origin of this web page."],
  wrong_caller: [403, "This kind of token cannot call this operation."],
  not_permitted: [403, "The caller's role does not allow this."],
  not_holder: [403, "The attempt is another member's."],
  not_owner: [403, "The artifact, entry or finding is another member's."],
  not_independent: [403, "The caller had a hand in what it is to judge."],
  sealed: [403, "Blind work shares nothing until it is unsealed."],
  not_eligible: [403, "The task is meant for someone else."],
  approval_required: [403, "The charter asks for approval of this action, and there is none."],
  not_found: [404, "There is no such record, or the caller may not see it."],
  no_such_route: [404, "There is no such route."],
  method_not_allowed: [405, "The route does not take this method."],
  name_taken: [409, "The name is in use."],
  key_taken: [409, "The key is in use for something else."],
  wrong_state: [409, "The record's state does not allow this."],
  task_held: [409, "Another attempt holds the task."],
  not_your_turn: [409, "Another member of the room has the floor."],
  attempt_ended: [409, "The attempt has ended."],
  version_conflict: [409, "The expected version is not the current one."],
  stale_read: [409, "A strict task read something that has since changed."],
  path_reserved: [409, "An unfinished task is to write this path."],
  too_large: [413, "Something is over its limit."],
  unsupported_type: [415, "The media type is not one that is taken here."],
  range_unsatisfiable: [416, "The range lies outside the artifact."],
  misdirected: [421, "The call cannot travel on this socket or in this batch."],
  idempotency_mismatch: [422, "The idempotency key was first used for another request."],
  unacceptable: [422, "The request is well-formed, but does not fit this world."],
  archive_invalid: [422, "The archive is damaged, cut short, or from a newer release."],
  dependency_cycle: [422, "The tasks would wait for each other."],
  handoff_cycle: [422, "The task would go back to someone who handed it on."],
  contract_unmet: [422, "The result does not meet the contract."],
  limit_reached: [422, "There is no room for another such record."],
  world_full: [422, "The world is too large to take new work."],
  mail_loop: [422, "Agents have answered each other too often with no work in between."],
  rate_limited: [429, "The tenant, the world or the agent has made too many requests."],
  quota_exceeded: [429, "A quota of the tenant, the world or the agent is used up."],
  too_busy: [429, "The service holds as many such requests as it can."],
  internal_error: [500, "The service failed."],
  source_failed: [502, "A mount's source did not give what was asked for."],
  not_configured: [503, "The service lacks a secret or a binding."],
  unavailable: [503, "The service could not finish the request just now."],
} as const satisfies Record<string, readonly [status: number, title: string]>;

export type RefusalCode = keyof typeof refusals;

export const fault = z.object({
  field: z.string().describe("Where the fault is, such as `tasks[2].lease`."),
  message: z.string().describe("What is wrong, and how to put it right."),
});
export type Fault = z.infer<typeof fault>;

export const problem = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe("Stable; branch on this."),
    detail: z.string().describe("What happened and what to do next."),
    errors: z.array(fault).optional().describe("The faults in the request, field by field."),
    requestId: z.string().optional().describe("The request's id, as in the service's log."),
  })
  .meta({ id: "Problem", description: "An RFC 9457 problem, with whatever a retry needs." });
export type Problem = z.infer<typeof problem>;

export function problemOf(code: RefusalCode, detail: string, facts: object = {}): Problem {
  const [status, title] = refusals[code];
  return { ...facts, type: `urn:sharedworld:problem:${code}`, title, status, code, detail };
}
