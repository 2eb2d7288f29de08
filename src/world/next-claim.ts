import type { RuleInput } from "../kernel/call.ts";
import { Refusal } from "../kernel/refusal.ts";
import { NotYet } from "../kernel/step.ts";
import type { Output } from "../protocol/catalogue.ts";
import type { Task } from "../protocol/records/tasks.ts";
import { asMember, authorityOf, type Caller, type Rule, type World } from "./context.ts";
import { identify, permit } from "./members/callers.ts";
import { submitOrSpeak } from "./rooms/answering.ts";
import { claim } from "./scheduling/claims.ts";
import { checkQuotasForClaim, pace } from "./usage/quotas.ts";

type Next = NonNullable<RuleInput<"attempts.submit">["next"]>;

/** All that can refuse the claim is checked before it starts, so the submission stands either way. */
export const submitAndClaim: Rule<"attempts.submit"> = (world, caller, input) => {
  const { next, overRate, ...result } = input;
  const task = submitOrSpeak(world, caller, result);
  if (!next || task instanceof Refusal || task instanceof NotYet) return task;
  if (overRate) return { ...task, next: { attempt: null, problem: overRate } };
  // The claim is to see what the submission has made ready.
  world.react();
  const member = claimantOf(world, caller, next);
  if (member instanceof Refusal)
    return { ...task, next: { attempt: null, problem: member.problem } };
  const isContested = freesWhatOthersAwait(world, member, task);
  return { ...task, next: isContested ? { attempt: null } : claimAs(world, member, next) };
};

/** Claims that wait for a cap, a key or a path are served as the commit ends, and must not be overtaken for ever. */
function freesWhatOthersAwait(world: World, member: Caller, task: Task): boolean {
  const isCapped = world.info.charter.concurrency?.world ?? asMember(member).role.concurrency;
  return isCapped !== undefined || task.concurrencyKey !== null || task.paths.length > 0;
}

/** Takes the steps of a claim of its own. Within the attempt, the caller may have been a sub-agent. */
function claimantOf(world: World, { credential }: Caller, input: Next): Caller | Refusal {
  const call = { credential, operation: "claims.create", rule: "claims.create", input } as const;
  try {
    const member = identify(world, call);
    pace(world, member);
    permit(member, call);
    checkQuotasForClaim(world, member.id);
    return member;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

function claimAs(world: World, member: Caller, input: Next): Output<"claims.create"> {
  const agency = { actor: member.id, authority: authorityOf(member), cause: "call:claims.create" };
  const prompting = { trace: world.prompting?.trace };
  const claimed = claim({ ...world, agency, prompting }, member, input);
  if (claimed instanceof Refusal) throw claimed;
  return claimed instanceof NotYet ? claimed.output : claimed;
}
