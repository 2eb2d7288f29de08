import { takes } from "./access.ts";

// A verdict is how a call must end: with a refusal's status and code, or in one of these two ways.

/** The caller has a right to it, so it is not sent. */
export const ALLOWED = "allowed";
/** It acts on what is the caller's own, and may succeed there. */
export const ELSEWHERE = "elsewhere";

export const MISSING = "401 token_missing";
export const INVALID = "401 token_invalid";
export const REVOKED = "401 token_revoked";
export const EXPIRED = "401 token_expired";
export const WRONG_KIND = "403 wrong_caller";
export const OUT_OF_SCOPE = "403 out_of_scope";
export const NOT_PERMITTED = "403 not_permitted";
export const NOT_HOLDER = "403 not_holder";
export const NOT_OWNER = "403 not_owner";
export const NOT_FOUND = "404 not_found";
export const ENDED = "409 attempt_ended";
export const MISDIRECTED = "421 misdirected";

/** A caller with a token of this kind. `verdict` is for the operations that take that kind. */
export const holderOf = (kind, token, verdict, more) => ({
  kind,
  token,
  verdict(name) {
    if (!takes(name, kind)) return WRONG_KIND;
    return typeof verdict === "function" ? verdict(name) : verdict;
  },
  ...more,
});

const ID_OR_TOKEN = /"([a-z]{1,3}_[0-9a-z]{12}|sw_[\w.-]+)"/;

/** Whether an answer bears a verdict out. Elsewhere, none of the victim's ids may be found. */
export function fits(verdict, { outcome }, { name, input }) {
  if (verdict instanceof RegExp) return verdict.test(outcome);
  if (verdict !== ELSEWHERE) return outcome === verdict;
  // Ending an export that is not there succeeds, so that it can be repeated.
  const namesRecord = ID_OR_TOKEN.test(JSON.stringify(input)) && name !== "exports.end";
  return (namesRecord ? /^(403|404|409|422) / : /^(101|2\d\d|4\d\d)/).test(outcome);
}
