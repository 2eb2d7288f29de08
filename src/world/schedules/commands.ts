import { fingerprint } from "../../kernel/fingerprint.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toDuration, toMoment, toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import type { ScheduleTerms } from "../../protocol/records/schedules.ts";
import type { Caller, Rule, World } from "../context.ts";
import { mayManage } from "../declared.ts";
import { namedMember, nameOf } from "../members/directory.ts";
import { rehearse } from "../rehearsal.ts";
import { checkUnseated } from "../seals.ts";
import { firingOf } from "../tasks/firings.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { liveRunsIn } from "../tasks/series.ts";
import { runView } from "../tasks/views.ts";
import { fire, unfinishedFiring, wakeFor } from "./firing.ts";
import {
  emitOnSchedule,
  type ScheduleRow,
  schedules,
  scheduleView,
  setNext,
  setRing,
  termsOf,
  timingOf,
} from "./rows.ts";
import { seriesOf, startFiring } from "./runs.ts";
import { firingsAfter, type Timing, timingFault } from "./timing.ts";

const timesIn = ({ cron, timeZone, every, at }: ScheduleTerms) =>
  fingerprint({ cron, timeZone, every, at });

/** Declared again, a schedule keeps its history and its pause, and its next firing unless its times have changed. */
export const createSchedule: Rule<"schedules.create"> = (world, caller, { name, ...terms }) => {
  checkTarget(terms);
  checkUnseated(world, caller, "declare a schedule");
  if (caller.kind === "member" && caller.member.parent !== null)
    refuse("not_permitted", "A sub-agent lives for one task, and declares no schedule.");
  const agent =
    terms.agent === undefined ? null : namedMember(world, terms.agent, "agent", "unacceptable").id;
  const old = schedules.find(world, name);
  if (old) checkManages(world, caller, old);
  else checkFree(world, caller, name);
  if (
    old?.owner === caller.id &&
    old.agent === agent &&
    fingerprint(termsOf(old)) === fingerprint(terms)
  )
    return scheduleView(world, caller, old);
  if (caller.kind === "member" && old?.owner !== caller.id)
    schedules.checkRoom(world, "schedulesPerMember", "owner = ?", caller.id);

  const keepsTimes = old !== undefined && timesIn(termsOf(old)) === timesIn(terms);
  const timing = keepsTimes ? timingOf(old) : timingIn(world, terms);
  if (old) setRing(world, old, null);
  const row = world.sql.one<ScheduleRow>(
    `INSERT INTO schedules (id, folded_name, name, owner, agent, plan, created_at, timing, terms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET owner = excluded.owner, agent = excluded.agent, plan = excluded.plan,
       timing = excluded.timing, terms = excluded.terms, last_error = NULL RETURNING *`,
    ...[old?.id ?? world.newId("s"), foldName(name), name, caller.id, agent],
    ...[
      typeof terms.plan === "string" ? foldName(terms.plan) : null,
      world.now,
      JSON.stringify(timing),
      JSON.stringify(terms),
    ],
  );
  rehearse(world, (stage) => startFiring(stage, row, world.now, "allow"));
  emitOnSchedule(world, row, "schedule.declared");
  const next = keepsTimes ? old.next_at : (firingsAfter(timing, world.now, 1)[0] ?? null);
  return scheduleView(world, caller, setNext(world, row, next));
};

function checkTarget({ agent, plan, task, version, inputs }: ScheduleTerms): void {
  if (agent === undefined && plan === undefined)
    refuseField("invalid_input", "plan", "is required, or else agent");
  if (agent !== undefined && plan !== undefined)
    refuseField(
      "unacceptable",
      "plan",
      "cannot go with agent; give the plan's tasks an assignee instead",
    );
  if (task && agent === undefined)
    refuseField("unacceptable", "task", "is for an agent's schedule; put it in the plan");
  if ((inputs || version !== undefined) && typeof plan !== "string")
    refuseField(
      "unacceptable",
      inputs ? "inputs" : "version",
      "is for a stored plan; name one, or leave it out",
    );
}

function timingIn(world: World, { cron, timeZone, every, at }: ScheduleTerms): Timing {
  const [one, other] = Object.entries({ cron, every, at }).flatMap(([field, value]) =>
    value === undefined ? [] : field,
  );
  if (one === undefined) refuseField("invalid_input", "cron", "is required, or else every or at");
  if (other !== undefined)
    refuseField("unacceptable", other, `cannot go with ${one}; give one of them`);
  if (timeZone !== undefined && cron === undefined)
    refuseField("unacceptable", "timeZone", "is only for cron; leave it out");
  const timing = {
    cron,
    timeZone,
    from: world.now,
    everyMs: every === undefined ? undefined : toMs(every),
    at: at === undefined ? undefined : toMoment(at, world.now),
  };
  if (
    timing.at !== undefined &&
    (timing.at <= world.now || timing.at > world.now + 10 * limits.deadlineMaxMs)
  )
    refuseField(
      "unacceptable",
      "at",
      `must be in the future, and within ${toDuration(10 * limits.deadlineMaxMs)}`,
    );
  const fault = timingFault(timing);
  return fault ? refuseField("unacceptable", fault.field, fault.message) : timing;
}

/** The runs of a deleted schedule go on, and a new one of its name could replace them. */
function checkFree(world: World, caller: Caller, name: string): void {
  schedules.checkRoom(world, "schedulesPerWorld");
  const run = liveRunsIn(world, seriesOf({ folded_name: foldName(name) })).find(
    (id) => !mayManage(caller, firingOf(world, id)?.owner ?? "world"),
  );
  if (run)
    refuse(
      "not_owner",
      `Another's schedule ${quote(name)} has left the run ${run} unfinished. Declare one under another name.`,
    );
}

function checkManages(world: World, caller: Caller, row: ScheduleRow): void {
  if (!mayManage(caller, row.owner))
    refuse(
      "not_owner",
      `The schedule ${quote(row.name)} is ${quote(nameOf(world, row.owner))}'s. Declare one under another name.`,
    );
}

function managed(world: World, caller: Caller, name: string): ScheduleRow {
  const row = schedules.named(world, name);
  checkUnseated(world, caller, "change a schedule");
  checkManages(world, caller, row);
  return row;
}

export const getSchedule: Rule<"schedules.get"> = (world, caller, { name }) =>
  scheduleView(world, caller, schedules.named(world, name));

export const listSchedules: Rule<"schedules.list"> = (world, caller, paging) =>
  schedules.page(world, paging, (row) => scheduleView(world, caller, row));

export const runSchedule: Rule<"schedules.run"> = (world, caller, { name }) => {
  const row = managed(world, caller, name);
  const busy = termsOf(row).overlap === "skip" ? unfinishedFiring(world, row) : undefined;
  if (busy)
    refuse(
      "wrong_state",
      `Its run ${busy} has not ended, and its overlap is skip. Wait for that, or cancel it.`,
      { run: busy },
    );
  const run = fire(world, row.id, world.now);
  // Its tasks were made in the owner's name or the world's, but they are this caller's doing.
  const query =
    "UPDATE tasks INDEXED BY tasks_run SET offered_by = ? WHERE run = ? AND state = 'ready'";
  world.sql.run(query, caller.id, run);
  if (row.agent !== caller.id) wakeFor(world, row, run);
  world.react();
  return runView(world, caller, namedRun(world, run));
};

export const pauseSchedule: Rule<"schedules.pause"> = (world, caller, { name }) => {
  const row = managed(world, caller, name);
  if (!row.paused) emitOnSchedule(world, row, "schedule.paused");
  return scheduleView(world, caller, setNext(world, row, row.next_at, 1));
};

export const resumeSchedule: Rule<"schedules.resume"> = (world, caller, { name }) => {
  const row = managed(world, caller, name);
  if (!row.paused) return scheduleView(world, caller, row);
  emitOnSchedule(world, row, "schedule.resumed");
  return scheduleView(
    world,
    caller,
    setNext(world, row, firingsAfter(timingOf(row), world.now, 1)[0] ?? row.next_at, 0),
  );
};

export const deleteSchedule: Rule<"schedules.delete"> = (world, caller, { name }) => {
  const row = managed(world, caller, name);
  remove(world, row);
  return scheduleView(world, caller, { ...row, next_at: null });
};

function remove(world: World, row: ScheduleRow): void {
  setRing(world, row, null);
  world.sql.run("DELETE FROM schedules WHERE id = ?", row.id);
  emitOnSchedule(world, row, "schedule.deleted");
}

export function removeSchedulesOf(world: World, agent: string): void {
  for (const row of world.sql.all<ScheduleRow>("SELECT * FROM schedules WHERE agent = ?", agent))
    remove(world, row);
}
