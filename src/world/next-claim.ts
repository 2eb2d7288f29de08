import type { RuleInput } from "../kernel/call.ts";
import { Refusal } from "../kernel/refusal.ts";
import { NotYet } from "../kernel/step.ts";
import type { Output } from "../protocol/catalogue.ts";
import { authorityOf, type Caller, type Rule, type World } from "./context.ts";
import { identify, permit } from "./members/callers.ts";
import { orRefusal } from "./rehearsal.ts";
import { submitOrSpeak } from "./rooms/answering.ts";
import { claim } from "./scheduling/claims.ts";
import { pace } from "./usage/quotas.ts";

type Next = NonNullable<RuleInput<"attempts.submit">["next"]>;

/** A refused claim is undone by itself, and the submission stands. */
export const submitAndClaim: Rule<"attempts.submit"> = (world, caller, input) => {
  const { next, overRate, ...result } = input;
  const task = submitOrSpeak(world, caller, result);
  if (!next || task instanceof Refusal || task instanceof NotYet) return task;
  if (overRate) return { ...task, next: { attempt: null, problem: overRate } };
  // This reacts first, so the claim sees what the submission has made ready.
  const claimed = orRefusal(world, () => claimAsMember(world, caller, next));
  const isRefused = claimed instanceof Refusal;
  return { ...task, next: isRefused ? { attempt: null, problem: claimed.problem } : claimed };
};

/** Takes the steps of a claim of its own. Within the attempt, the caller may have been a sub-agent. */
function claimAsMember(world: World, { credential }: Caller, input: Next): Output<"claims.create"> {
  const call = { credential, operation: "claims.create", rule: "claims.create", input } as const;
  const member = identify(world, call);
  pace(world, member);
  permit(member, call);
  const agency = { actor: member.id, authority: authorityOf(member), cause: "call:claims.create" };
  const prompting = { trace: world.prompting?.trace };
  const claimed = claim({ ...world, agency, prompting }, member, input);
  if (claimed instanceof Refusal) throw claimed;
  return claimed instanceof NotYet ? claimed.output : claimed;
}
