import { type Trace, traceOf } from "../../protocol/traces.ts";
import type { World } from "../context.ts";

/** The trace of a task's run. A run's own id is its root's. It is checked again, as an archive may have brought it. */
export function traceOver(world: World, task: string | undefined): Trace | undefined {
  if (task === undefined) return undefined;
  const row = world.sql.first<{ trace: string | null }>(
    "SELECT trace FROM runs WHERE id = (SELECT run FROM tasks WHERE id = ?)",
    task,
  );
  return row?.trace ? traceOf(JSON.parse(row.trace)) : undefined;
}

/** A new run's: its request's, or else that of the work which it carries on, or is started from. */
export function traceToStart(world: World, origin: string | undefined): Trace | undefined {
  const { trace, task } = world.prompting ?? {};
  return trace ?? traceOver(world, origin ?? task);
}
