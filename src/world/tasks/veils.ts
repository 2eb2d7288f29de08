import type { Caller, World } from "../context.ts";
import { sealOf } from "../seals.ts";
import { isUnsealedTo } from "../visibility.ts";
import type { AttemptRow } from "./attempt-rows.ts";
import type { TaskRow } from "./rows.ts";
import { holdsRival, occupy, sealAbove } from "./seats.ts";

/** Whether what a task's workers wrote is withheld from the caller. To be shown it is to enter its seats. */
export function isVeiled(world: World, caller: Caller, task: TaskRow): boolean {
  if (isUnsealedTo(world, caller, sealOf(task))) return false;
  if (!isAskedOf(world, caller, task)) return true;
  occupy(world, task, [caller.id]);
  return false;
}

/** People and grantors answer without claiming first, so they are shown what they are asked. */
function isAskedOf(world: World, caller: Caller, task: TaskRow): boolean {
  if (caller.kind !== "member" || caller.attempt || task.errand === null) return false;
  const isForPeople = task.needs === "person" || task.kind === "question";
  const isAsked = task.assignee === caller.id || (isForPeople && caller.member.kind === "person");
  return isAsked && !holdsRival(world, task, caller.id);
}

/** A task's row with what the caller may not know taken out. Its state and place stay. */
export function veiled<Row extends TaskRow>(
  world: World,
  caller: Caller,
  task: Row,
): Row & { isVeiled: boolean } {
  if (!isVeiled(world, caller, task)) return { ...task, isVeiled: false };
  const written = { result: null, gaps: null, advice: null, stop_detail: null };
  const shown = { ...task, ...written, block_detail: "The reason is sealed.", isVeiled: true };
  if (isUnsealedTo(world, caller, sealAbove(task))) return shown;
  const asked = { key: task.id, title: "Sealed", description: null, input: null, contract: "{}" };
  return { ...shown, ...asked, policy: "{}", concurrency_key: null };
}

export const veiledAttempt = (attempt: AttemptRow) => ({
  ...attempt,
  reason: null,
  progress: null,
});
