import { overLimit, refuse } from "../../kernel/refusal.ts";
import { toMs } from "../../protocol/durations.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { Caller, World } from "../context.ts";
import { checkSteers } from "./addressing.ts";
import { releaseAll, seriesHold } from "./holds.ts";
import { taskRow } from "./rows.ts";
import { changeRun, namedRun } from "./run-rows.ts";
import { atOnce, stop } from "./stopping.ts";

/** The unfinished runs of a series, oldest first. */
export function liveRunsIn(world: World, series: string): string[] {
  const query = "SELECT id FROM runs WHERE live_in = ? ORDER BY seq";
  return world.sql.all<{ id: string }>(query, foldName(series)).map((run) => run.id);
}

export function checkRoomInSeries(live: string[]): void {
  if (live.length < limits.liveRunsPerSeries) return;
  const detail = `The series has ${limits.liveRunsPerSeries} unfinished runs. Wait for some to end.`;
  refuse("limit_reached", detail, overLimit("liveRunsPerSeries"));
}

/** Settles how a new run stands to the earlier ones of its series that have not ended. */
export function joinSeries(
  world: World,
  caller: Caller,
  run: string,
  series: string,
  overlap: "replace" | "queue" | "skip" | "allow",
): void {
  if (overlap === "allow") return;
  const earlier = liveRunsIn(world, series).filter((id) => id !== run);
  if (earlier.length === 0) return;
  if (overlap === "skip") {
    const detail = `The run ${earlier[0]} of its series had not ended.`;
    stop(world, run, atOnce(world, { state: "skipped", reason: "overlap", detail }));
    return;
  }
  checkRoomInSeries(earlier);
  if (overlap === "queue") {
    world.sql.run("UPDATE tasks SET queued = 1 WHERE id = ?", run);
    return;
  }
  const detail = `The newer run ${run} of its series replaced it.`;
  const at = world.now + toMs(defaults.grace);
  for (const id of earlier) {
    checkSteers(world, caller, taskRow(world, id), "replace");
    stop(world, id, { state: "cancelled", reason: "superseded", detail, by: caller.id, at });
  }
}

/** Takes an ended run out of its series, and lets the oldest that is left go ahead. */
export function leaveSeries(world: World, run: string): void {
  const { live_in, series } = namedRun(world, run);
  if (live_in === null || series === null) return;
  changeRun(world, run, { live_in: null });
  const [next] = liveRunsIn(world, series);
  if (next === undefined) return;
  world.sql.run("UPDATE tasks SET queued = 0 WHERE id = ? AND queued", next);
  releaseAll(world, seriesHold(next));
}
