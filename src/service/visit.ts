import type { Credential } from "../kernel/credentials.ts";
import type { OperationName } from "../protocol/catalogue.ts";

/** What is learnt of one request as it is served, for its line in the log. */
export interface Visit {
  requestId: string;
  operation?: OperationName;
  caller?: Credential["kind"];
  tenant?: string;
  world?: string;
  member?: string;
  /** Set if its token will end with `PREVIOUS_TOKEN_SECRET`. */
  signedWith?: "previous";
  /** The code of the problem that it was answered with. */
  code?: string | undefined;
}

export function noteCaller(visit: Visit | undefined, credential: Credential): void {
  if (!visit) return;
  visit.caller = credential.kind;
  if ("tenant" in credential) visit.tenant = credential.tenant;
  if ("worldName" in credential) visit.world = credential.world;
  if ("member" in credential) visit.member = credential.member;
}

export const notePreviousSecret = (visit: Visit | undefined) => () => {
  if (visit) visit.signedWith = "previous";
};
