import { clearTimer, setTimer } from "../../kernel/timers.ts";
import { toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { World } from "../context.ts";
import { roleAt } from "../tasks/addressing.ts";
import { guardsOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { markBlocked, settle } from "../tasks/states.ts";
import { admit, obstacleTo } from "./admission.ts";
import { closureFor } from "./slots.ts";

/** Blocks ready tasks that nobody has come for. One timer serves them all, so that a task costs none. */
export function blockUnclaimed(world: World): void {
  const overdue = world.sql.all<{ id: string }>(
    "SELECT id FROM tasks WHERE state = 'ready' AND unclaimed_at <= ? ORDER BY seq LIMIT ?",
    world.now,
    limits.cascadeBatch,
  );
  const running = world.sql.all<TaskRow>(
    "SELECT DISTINCT queue FROM tasks WHERE state = 'running'",
  );
  const served = new Set(running.map((task) => task.queue));
  for (const { id } of overdue) {
    const task = taskRow(world, id);
    if (task.state !== "ready") continue;
    const { unclaimedFor } = guardsOf(world, task);
    if (obstacleTo(world, task)?.reason === "budget" && isAtAStandstill(world, task.run)) {
      markBlocked(
        world,
        id,
        "unclaimed",
        "Its budget is set aside for tasks that cannot go on either. Cancel one of them.",
      );
      settle(world, id);
      continue;
    }
    // A backlog is not neglect, and nor is a task that may not start.
    if (served.has(task.queue) || !admit(world, task) || closureFor(world, roleAt(world, task))) {
      world.sql.run(
        "UPDATE tasks SET unclaimed_at = ? WHERE id = ?",
        world.now + toMs(unclaimedFor),
        id,
      );
      continue;
    }
    markBlocked(world, id, "unclaimed", `Nobody eligible took it in ${unclaimedFor}.`);
    settle(world, id);
  }
  const query = "SELECT min(unclaimed_at) AS at FROM tasks WHERE state = 'ready'";
  const { at } = world.sql.one<{ at: number | null }>(query);
  if (at !== null) setTimer(world, "unclaimed", "", at);
}

function isAtAStandstill(world: World, run: string): boolean {
  const query = `SELECT 1 FROM tasks INDEXED BY tasks_run WHERE run = ? AND (
    state = 'running' OR not_before IS NOT NULL OR state = 'ready' AND coalesce(held, '') NOT GLOB 'funds:*') LIMIT 1`;
  return world.sql.first(query, run) === undefined;
}

/** With nothing ready there is nothing to watch, and an idle world keeps no alarm. */
export function stopWatchingIfIdle(world: World): void {
  if (!world.sql.first("SELECT 1 FROM tasks WHERE state = 'ready' LIMIT 1"))
    clearTimer(world, "unclaimed", "");
}
