import { toMs } from "../../protocol/durations.ts";
import type { World } from "../context.ts";
import { roleAt } from "../tasks/addressing.ts";
import { RUNNING } from "../tasks/attempt-rows.ts";
import { guardsOf, type TaskRow } from "../tasks/rows.ts";
import { markBlocked, settle } from "../tasks/states.ts";
import { admit, obstacleTo } from "./admission.ts";
import { closureFor } from "./slots.ts";

/** Blocks a ready task that nobody has come for, or else gives it as long again. */
export function blockUnclaimed(world: World, task: TaskRow): void {
  const { unclaimedFor } = guardsOf(world, task);
  const block = (detail: string) => {
    markBlocked(world, task.id, "unclaimed", detail);
    settle(world, task.id);
  };
  if (obstacleTo(world, task)?.reason === "budget" && isAtAStandstill(world, task.run)) {
    block("Its budget is set aside for tasks that cannot go on either. Cancel one of them.");
    return;
  }
  // A backlog is not neglect, and nor is a task that may not start.
  if (isServed(world, task) || !admit(world, task) || closureFor(world, roleAt(world, task))) {
    const query = "UPDATE tasks SET unclaimed_at = ? WHERE id = ?";
    world.sql.run(query, world.now + Math.max(toMs(unclaimedFor), 1), task.id);
    return;
  }
  block(`Nobody eligible took it in ${unclaimedFor}.`);
}

/** Asked for each task of a backlog. A running task that is reassigned counts for its old queue until it stops. */
function isServed({ sql }: World, { queue }: TaskRow): boolean {
  const query = `SELECT 1 FROM ${RUNNING} WHERE queue = ? LIMIT 1`;
  return sql.kept("attempts", `in ${queue}`, () => sql.first(query, queue) !== undefined);
}

function isAtAStandstill(world: World, run: string): boolean {
  const query = `SELECT 1 FROM tasks INDEXED BY tasks_run WHERE run = ? AND (
    state = 'running' OR not_before IS NOT NULL OR state = 'ready' AND coalesce(held, '') NOT GLOB 'funds:*') LIMIT 1`;
  return world.sql.first(query, run) === undefined;
}
