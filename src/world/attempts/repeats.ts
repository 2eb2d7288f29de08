import { asMember, type Rule } from "../context.ts";
import { actingAs } from "../members/callers.ts";
import { passOf } from "../members/objects.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";

/** Follows the fence's word that the attempt is the caller's own, and has ended. */
export const issuePassToRepeat: Rule<"pass.repeat"> = (world, caller, { attempt }) => {
  const writer = actingAs(world, asMember(caller), attemptRow(world, attempt).member);
  return { ...passOf(world, writer), isForRepeat: true };
};
