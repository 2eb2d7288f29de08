import { foldName } from "../../protocol/names.ts";
import type { World } from "../context.ts";
import { emit, lastSeq } from "../log/append.ts";
import type { Draft } from "./drafts.ts";
import { type TaskRow, taskRow } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";
import { storeTask } from "./storing.ts";
import { traceToStart } from "./traces.ts";

interface NewRun {
  key?: string | undefined;
  fingerprint?: string | undefined;
  series?: string | undefined;
  metadata: object | undefined;
  /** How many tasks it starts with. */
  tasks: number;
}

/** Stores a run with its root, which takes the next seq: a group, whose tasks are added next, or its one task. */
export function storeRun(world: World, run: NewRun, root: Draft): TaskRow {
  const isGroup = root.kind === "group";
  const id = world.newId(isGroup ? "r" : "t");
  const folded = (text: string | undefined) => (text === undefined ? null : foldName(text));
  const first = root.cloneOf?.id ?? root.origin;
  const trace = traceToStart(world, first);
  // What carries on a partner's run is for that partner too.
  const earlier = first === undefined ? undefined : namedRun(world, taskRow(world, first).run);
  const sequel = earlier?.id === first && earlier?.partner ? earlier : undefined;
  world.sql.run(
    `INSERT INTO runs (seq, id, key, folded_key, fingerprint, series, folded_series, live_in, result_from,
       task_count, edge_count, events_after, trace, metadata, partner, hops)
     VALUES ((SELECT coalesce(max(seq), 0) + 1 FROM tasks), ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?)`,
    id,
    run.key ?? null,
    folded(run.key),
    run.fingerprint ?? null,
    run.series ?? null,
    folded(run.series),
    folded(run.series),
    isGroup ? null : id,
    isGroup ? 0 : 1,
    lastSeq(world),
    trace ? JSON.stringify(trace) : null,
    run.metadata ? JSON.stringify(run.metadata) : null,
    sequel?.partner ?? null,
    sequel?.hops ?? 0,
  );
  if (root.topology) world.sql.run("INSERT INTO topologies (run) VALUES (?)", id);
  emit(world, "run.started", id, { run: id, data: { tasks: run.tasks } });
  storeTask(world, root, id, undefined, []);
  if (namedRun(world, id).id !== id) throw new Error(`The run ${id} is not at its root's seq.`);
  return taskRow(world, id);
}

/** The task that gives a run its result, if it merges others, may use the run's reserve. */
export function takeResultFrom(world: World, run: string, task: string): void {
  changeRun(world, run, { result_from: task });
  world.sql.run(
    "UPDATE tasks SET may_use_reserve = 1 WHERE id = ?1 AND EXISTS (SELECT 1 FROM edges WHERE dependant = ?1)",
    task,
  );
}
