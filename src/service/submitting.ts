import { refuse } from "../kernel/refusal.ts";
import type { Handler } from "./input.ts";
import { ask } from "./objects.ts";
import { countForTenant } from "./pacing.ts";

/** A submission is never limited, and the claim that comes with one is. */
export const submit: Handler<"attempts.submit"> = (session, input, idempotency) => {
  if (!input.next) return ask(session, "attempts.submit", input, idempotency);
  // Checked before any replay, which would otherwise hand an attempt's token its agent's claim.
  if (session.credential.kind !== "member") {
    const detail = "next takes a member's token, and this is an attempt's. Submit without next.";
    refuse("wrong_caller", detail);
  }
  const overRate = countForTenant(session);
  return ask(session, "attempts.submit", { ...input, overRate }, idempotency);
};
