import { type Trace, traceOf } from "../../protocol/traces.ts";
import type { World } from "../context.ts";
import { findTask } from "./rows.ts";
import { namedRun } from "./run-rows.ts";

/** The trace of a task's run. A run's own id is its root's. It is checked again, as an archive may have brought it. */
export function traceOver(world: World, task: string | undefined): Trace | undefined {
  const run = task === undefined ? undefined : findTask(world, task)?.run;
  const trace = run && namedRun(world, run).trace;
  return trace ? traceOf(JSON.parse(trace)) : undefined;
}

/** A new run's: its request's, or else that of the work which it carries on, or is started from. */
export function traceToStart(world: World, origin: string | undefined): Trace | undefined {
  const { trace, task } = world.prompting ?? {};
  return trace ?? traceOver(world, origin ?? task);
}
