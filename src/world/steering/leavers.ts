import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import { freeTasksOf } from "../attempts/leases.ts";
import type { World } from "../context.ts";
import { memberById } from "../members/directory.ts";
import { withdrawQuestionsOf } from "../replies/answering.ts";
import { readdress } from "../tasks/addressing.ts";
import { taskRow } from "../tasks/rows.ts";
import { atOnce, stop } from "../tasks/stopping.ts";

/** What a member in each state must give up. Each step does one batch, and says how many that was. */
const STEPS = {
  active: [],
  revoked: [freeTasksOf],
  retired: [freeTasksOf, freeAssigned, withdrawQuestionsOf],
};

/** Takes back what a revoked or retired member held, and comes back for more after a full batch. */
export function releaseLeaver(world: World, id: string): void {
  const counts = STEPS[memberById(world, id)?.state ?? "active"].map((step) => step(world, id));
  if (counts.includes(limits.cascadeBatch)) setTimer(world, "leaver", id, world.now);
}

/**
 * Opens a retired member's tasks to its role, and cancels those of its own schedules and stages.
 * A contract's choice of judge stands, and a question escalates by itself.
 */
function freeAssigned(world: World, id: string): number {
  const member = memberById(world, id);
  const rows = world.sql.all<{ id: string }>(
    `SELECT id FROM tasks INDEXED BY tasks_assigned
     WHERE assignee = ? AND ended_at IS NULL AND errand IS NULL AND kind != 'question' AND stop_at IS NULL LIMIT ?`,
    id,
    limits.cascadeBatch,
  );
  const detail = `${quote(member?.name ?? id)}, whose own task it was, is retired.`;
  for (const task of rows.map((row) => taskRow(world, row.id))) {
    if (task.created_by === "world")
      stop(world, task.id, atOnce(world, { state: "cancelled", reason: "cancelled", detail }));
    else readdress(world, task, { role: member?.role ?? null, skill: task.skill, assignee: null });
  }
  return rows.length;
}
