import type { TimedRows } from "../../kernel/timers.ts";
import type { World } from "../context.ts";
import { blockUnclaimed } from "../scheduling/unclaimed.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { type TaskRow, taskRow } from "../tasks/rows.ts";
import { missDeadline } from "../tasks/stopping.ts";
import { expireLease } from "./leases.ts";

// A task has three clocks and one indexed time, `due_at`. A rule that starts a clock brings that
// time forward, and one that stops or extends a clock leaves it: a look that comes early sets it anew.

export const timedTasks: TimedRows = {
  kind: "task",
  due: ({ sql, now }, count) =>
    sql.all(
      "SELECT id AS subject, due_at FROM tasks WHERE due_at <= +? ORDER BY due_at LIMIT +?",
      now,
      count,
    ),
  nextAt(sql) {
    const query = "SELECT min(due_at) AS at FROM tasks WHERE due_at IS NOT NULL";
    return sql.kept("tasks", "next due", () => sql.one<{ at: number | null }>(query).at);
  },
  clear: ({ sql }, id) => sql.run("UPDATE tasks SET due_at = NULL WHERE id = ?", id),
};

interface Clock {
  name: string;
  /** Null while it does not run. Once it has run out, `ring` must stop it or move it on. */
  endsAt(world: World, task: TaskRow): number | null;
  ring(world: World, task: TaskRow): void;
}

const CLOCKS: Clock[] = [
  {
    name: "deadline",
    endsAt: ({ now }, task) =>
      task.stop_at !== null && task.stop_at <= now ? null : task.deadline,
    ring: missDeadline,
  },
  {
    name: "lease",
    // A room's attempt is the world's own, and ends as the room closes.
    endsAt: (world, { attempt, kind }) =>
      attempt === null || kind === "room" ? null : attemptRow(world, attempt).expires_at,
    ring: expireLease,
  },
  {
    name: "unclaimed",
    endsAt: (_, task) => (task.state === "ready" ? task.unclaimed_at : null),
    ring: blockUnclaimed,
  },
];

/** Rings those of a task's clocks that have run out, earliest first, and notes when to look again. */
export function lookAtClocks(world: World, id: string): void {
  let next = firstToEnd(world, id);
  while (next && next.at <= world.now) {
    const agency = { ...world.agency, cause: `timer:${next.clock.name}` };
    next.clock.ring({ ...world, agency }, taskRow(world, id));
    world.react();
    next = firstToEnd(world, id);
  }
  world.sql.run("UPDATE tasks SET due_at = ? WHERE id = ?", next?.at ?? null, id);
}

export function firstToEnd(world: World, id: string) {
  const task = taskRow(world, id);
  if (task.ended_at !== null) return undefined;
  const running = CLOCKS.flatMap((clock) => {
    const at = clock.endsAt(world, task);
    return at === null ? [] : { clock, at };
  });
  return running.sort((one, other) => one.at - other.at)[0];
}
