import { Refusal } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { clearTimer, setTimer } from "../../kernel/timers.ts";
import { toMs, toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { taskRef } from "../../protocol/references.ts";
import type { World } from "../context.ts";
import { type Alert, raise } from "../mail/alerts.ts";
import { orRefusal } from "../rehearsal.ts";
import { sleepOf, wake } from "../sleep/wakes.ts";
import { firingReason } from "../sleep/work.ts";
import { firingOf, type StoredFiring } from "../tasks/firings.ts";
import { noteTold } from "../tasks/nudges.ts";
import { taskRow } from "../tasks/rows.ts";
import { changeRun } from "../tasks/run-rows.ts";
import { checkRoomInSeries, liveRunsIn } from "../tasks/series.ts";
import { stopOver } from "../tasks/stopping.ts";
import { emitOnSchedule, type ScheduleRow, setNext, termsOf, timingOf } from "./rows.ts";
import { seriesOf, startFiring } from "./runs.ts";
import { firingsAfter, missedFirings } from "./timing.ts";

/** An alarm may be a minute late. A firing that is later than this was missed. */
const ON_TIME_MS = toMs("5m");

/** Makes the firings that have come due, as the catch-up policy says, and sets the next. */
export function ringSchedule(world: World, id: string): void {
  let row = world.sql.first<ScheduleRow>("SELECT * FROM schedules WHERE id = ? AND NOT paused", id);
  if (!row || row.next_at === null) return;
  const { catchUp } = termsOf(row);
  const { times, count } = missedFirings(
    timingOf(row),
    row.next_at,
    world.now,
    catchUp === "all" ? limits.catchUpFirings : 1,
  );
  row = setNext(world, row, firingsAfter(timingOf(row), world.now, 1)[0] ?? null);

  const reason = reasonToSkip(world, row, times);
  if (reason) {
    emitOnSchedule(world, row, "schedule.skipped", {
      scheduledAt: toTime(times.at(-1) ?? null),
      reason,
    });
    return;
  }
  const runs = times.flatMap((at, index) => {
    const run = orRefusal(world, () =>
      fire(world, id, at, { missed: index === 0 ? count - times.length : 0, isBehind: index > 0 }),
    );
    return run instanceof Refusal ? noteRefusal(world, id, run) : run;
  });
  if (runs[0] !== undefined) wakeFor(world, row, runs[0]);
}

function reasonToSkip(world: World, row: ScheduleRow, times: number[]) {
  const { catchUp, overlap } = termsOf(row);
  if (world.info.stopped) return "world_stopped";
  if (catchUp === "skip" && times.every((at) => world.now - at > ON_TIME_MS)) return "missed";
  return overlap === "skip" && unfinishedFiring(world, row) !== undefined ? "overlap" : undefined;
}

/** A run that is past its deadline, or stopping, is in nobody's way. */
export function unfinishedFiring(world: World, row: ScheduleRow): string | undefined {
  return liveRunsIn(world, seriesOf(row)).find((run) => !stopOver(world, taskRow(world, run)));
}

const scheduleRow = (world: World, id: string) =>
  world.sql.one<ScheduleRow>("SELECT * FROM schedules WHERE id = ?", id);

/** Starts one firing's run. One that is behind another, as both are made up for, waits its turn. */
export function fire(
  world: World,
  id: string,
  scheduledAt: number,
  { missed = 0, isBehind = false } = {},
): string {
  const row = scheduleRow(world, id);
  const { overlap, alertAfter } = termsOf(row);
  checkRoomInSeries(liveRunsIn(world, seriesOf(row)));
  const takesTurns = isBehind && overlap !== "allow";
  const run = startFiring(
    world,
    row,
    scheduledAt,
    takesTurns ? "queue" : overlap === "skip" ? "allow" : overlap,
  );
  const firing: StoredFiring = {
    id,
    name: row.name,
    owner: row.owner,
    scheduledAt,
    missed,
    previous: row.last_run,
  };
  changeRun(world, run, { firing: JSON.stringify(firing) });
  world.sql.run(
    "UPDATE schedules SET firings = firings + 1, last_run = ?, last_error = NULL WHERE id = ?",
    run,
    id,
  );
  setTimer(world, "firing", run, world.now + toMs(alertAfter));
  emitOnSchedule(world, row, "schedule.fired", { scheduledAt: toTime(scheduledAt), missed }, run);
  return run;
}

export function wakeFor(world: World, { agent, name }: ScheduleRow, run: string): void {
  if (agent === null) return;
  const endsSleep = sleepOf(world, agent)?.wake === null;
  if (endsSleep && !taskRow(world, run).queued) noteTold(world, run, agent);
  wake(world, agent, [firingReason(name, run)]);
}

/** The same refusal, firing after firing, is one alert. */
function noteRefusal(world: World, id: string, { message }: Refusal): [] {
  const { name, owner, last_error } = scheduleRow(world, id);
  world.sql.run("UPDATE schedules SET last_error = ? WHERE id = ?", message, id);
  const text = `The schedule ${quote(name)} could not start its run: ${message}`;
  if (message !== last_error)
    raise(world, { reason: "firing_refused", subject: id, name, text, owner });
  return [];
}

function alertOn(
  world: World,
  run: string,
  { id, name, owner }: StoredFiring,
  reason: Alert["reason"],
  what: string,
): void {
  raise(world, {
    reason,
    subject: id,
    name,
    owner,
    run,
    refs: [taskRef(run)],
    text: `A firing of the schedule ${quote(name)} ${what}`,
  });
}

/** One that waits its turn, or was paused, is not neglected. */
export function checkTaken(world: World, run: string): void {
  const [firing, root] = [firingOf(world, run), taskRow(world, run)];
  const isTaken = world.sql.first(
    "SELECT 1 FROM tasks INDEXED BY tasks_run WHERE run = ? AND attempts > 0 LIMIT 1",
    run,
  );
  if (firing && !isTaken && !root.queued && !root.paused)
    alertOn(world, run, firing, "firing_unclaimed", "has not been taken by anyone.");
}

/** A queued firing is counted as untaken only from when its turn comes. */
function awaitNext(world: World, schedule: string, ended: string): void {
  const row = world.sql.first<ScheduleRow>("SELECT * FROM schedules WHERE id = ?", schedule);
  const next = row && liveRunsIn(world, seriesOf(row)).find((run) => run !== ended);
  if (next && taskRow(world, next).queued)
    setTimer(world, "firing", next, world.now + toMs(termsOf(row).alertAfter));
}

/** Must come before the run leaves its series, which lets the next go ahead. */
export function hearFiring(world: World, run: string): void {
  const firing = firingOf(world, run);
  if (!firing) return;
  clearTimer(world, "firing", run);
  awaitNext(world, firing.id, run);
  const { state, stop_reason } = taskRow(world, run);
  if (state === "failed")
    alertOn(world, run, firing, "firing_failed", `has failed: ${stop_reason}.`);
}
