import type { StopReason } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { readdress } from "./addressing.ts";
import { policyOf, type TaskRow } from "./rows.ts";
import { atOnce, stop } from "./stopping.ts";

/** The failures that another member might not have had. */
const OF_THE_WORKER: StopReason[] = ["attempts_exhausted", "gave_up", "leases_lost", "rejected"];

/**
 * Fails a task that no attempt holds, unless its policy replaces its worker or skips it. What its
 * policy asks of its parent follows by reaction. The caller settles the task afterwards.
 */
export function fail(world: World, task: TaskRow, reason: StopReason, detail: string): void {
  const { onFailure, replacement } = policyOf(task);
  if (replacement && OF_THE_WORKER.includes(reason)) {
    world.sql.run(
      `UPDATE tasks SET policy = json_remove(policy, '$.replacement'), may_use_reserve = 1,
         failures = 0, lost_leases = 0, rejections = 0, same_errors = 0 WHERE id = ?`,
      task.id,
    );
    readdress(world, task, replacement);
    return;
  }
  stop(
    world,
    task.id,
    atOnce(world, { state: onFailure === "skip" ? "skipped" : "failed", reason, detail }),
  );
}
