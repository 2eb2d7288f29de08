import type { Call } from "./call.ts";
import type { Hear } from "./courier.ts";
import { keyTopics, remember, replay } from "./idempotency.ts";
import { migrate } from "./migrations.ts";
import { Refusal } from "./refusal.ts";
import { checkUnexpired } from "./scopes.ts";
import type { Sql } from "./sql.ts";
import { NotYet, type Step } from "./step.ts";
import type { Timing } from "./timers.ts";

/** What makes an object a World, an Agent or a Tenant. Each part is synchronous, and refuses by throwing. */
export interface Program<Caller extends { id: string } = { id: string }> extends Timing {
  migrations: readonly string[];
  hearDelivery?: Hear;
  /** Called when the object does not exist: returns if this call is to make it, else refuses. */
  whenAbsent(call: Call, step: Step): void;
  /** Who is calling, unless the credential was revoked. */
  identify(step: Step, call: Call): Caller;
  /** Counts a request, unless the caller is over a rate limit. */
  pace?(step: Step, caller: Caller): void;
  tenantRate?(sql: Sql): number | null;
  /** The caller within the attempt that it names, unless that has ended or is another's. */
  fence(step: Step, caller: Caller, call: Call): Caller;
  permit(caller: Caller, call: Call): void;
  rule(step: Step, caller: Caller, call: Call): unknown;
}

/**
 * The one path that every call takes. State, events, timers, outbox rows and the idempotency
 * record commit together or not at all. Gives the rule's output, or `NotYet`.
 */
export function perform(program: Program, step: Step, call: Call, exists: boolean): unknown {
  checkUnexpired(call.credential, step.now);
  const outcome = step.sql.transaction(() => {
    if (!exists) {
      program.whenAbsent(call, step);
      migrate(step.sql, program.migrations);
    }
    const identified = program.identify(step, call);
    const first = replay(step, identified.id, call);
    if (first) return first.output;

    if (call.isPaced) program.pace?.(step, identified);
    const caller = program.fence(step, identified, call);
    program.permit(caller, call);
    const output = program.rule(step, caller, call);
    if (output instanceof NotYet) {
      const topics = [...output.topics, ...keyTopics(identified.id, call)];
      return new NotYet(output.output, topics, output.resume);
    }
    if (!(output instanceof Refusal)) remember(step, identified.id, call, output);
    return output;
  });
  if (outcome instanceof Refusal) throw outcome;
  return outcome;
}
