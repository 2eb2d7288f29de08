import type { TenantRuleName } from "../kernel/call.ts";
import type { OperationName } from "../protocol/catalogue.ts";
import type { Handler } from "./input.ts";
import { ask } from "./objects.ts";

const ANNOUNCING_WAIT = "20s";

/**
 * For a rule that announces a setting, with its own name as the cause. The answer waits a while for
 * the worlds to have it; those that are slower get it all the same.
 */
export function announcing<Name extends TenantRuleName & OperationName>(rule: Name): Handler<Name> {
  return async (session, input, idempotency) => {
    const setting = await ask(session, rule, input as never, idempotency);
    await ask(session, "world.await", { ...input, id: rule, wait: ANNOUNCING_WAIT });
    return setting;
  };
}
