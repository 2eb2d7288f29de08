import { foldName } from "../../protocol/names.ts";
import type { World } from "../context.ts";
import { emit, lastSeq } from "../log/append.ts";
import type { Draft } from "./drafts.ts";
import { type TaskRow, taskRow } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";
import { nextTask, storeTask } from "./storing.ts";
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
  world.sql.insert("runs", {
    seq: nextTask(world).seq,
    id,
    key: run.key ?? null,
    folded_key: folded(run.key),
    fingerprint: run.fingerprint ?? null,
    series: run.series ?? null,
    folded_series: folded(run.series),
    live_in: folded(run.series),
    result_from: isGroup ? null : id,
    task_count: isGroup ? 0 : 1,
    edge_count: 0,
    events_after: lastSeq(world),
    counts: "{}",
    usage: "{}",
    firing: null,
    partner: sequel?.partner ?? null,
    hops: sequel?.hops ?? 0,
    trace: trace ? JSON.stringify(trace) : null,
    metadata: run.metadata ? JSON.stringify(run.metadata) : null,
  });
  if (root.topology) world.sql.run("INSERT INTO topologies (run) VALUES (?)", id);
  emit(world, "run.started", id, { run: id, data: { tasks: run.tasks } });
  storeTask(world, root, id, undefined, []);
  const stored = taskRow(world, id);
  if (namedRun(world, id).seq !== stored.seq)
    throw new Error(`The run ${id} lacks its root's seq.`);
  return stored;
}

/** The task that gives a run its result, if it merges others, may use the run's reserve. */
export function takeResultFrom(world: World, run: string, task: string): void {
  changeRun(world, run, { result_from: task });
  world.sql.run(
    "UPDATE tasks SET may_use_reserve = 1 WHERE id = ?1 AND EXISTS (SELECT 1 FROM edges WHERE dependant = ?1)",
    task,
  );
}
