import { quote } from "../../kernel/suggestions.ts";
import { setTimerBy } from "../../kernel/timers.ts";
import { sameName } from "../../protocol/names.ts";
import type { Cause } from "../../protocol/records/why.ts";
import { shortfallOf } from "../budgets/standing.ts";
import type { World } from "../context.ts";
import { fail } from "../tasks/failing.ts";
import {
  firstHeld,
  fundsHold,
  hold,
  holdChildren,
  keyHold,
  nextHeldQueue,
  pauseHold,
  seriesHold,
  stopHold,
} from "../tasks/holds.ts";
import { isHeldToBudget, lineageOf, payerOf } from "../tasks/lineage.ts";
import { wakeTakers } from "../tasks/queues.ts";
import { policyOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { stopOver } from "../tasks/stopping.ts";
import { holdOn, overlaps, updateReservation } from "./reservations.ts";

/** Tasks looked at, each time that money comes back, for one that it will fund. */
const HELD_LOOKED_AT = 20;

/** What stands between a ready task and its start: a hold that may lift, or a failure that will not. */
export type Obstacle =
  | { hold: string; reason: Cause["reason"]; detail: string }
  | { hold?: undefined; reason: "unfundable" | "budget_spent"; detail: string };

export function obstacleTo(world: World, task: TaskRow): Obstacle | undefined {
  const shortfall = isHeldToBudget(task) ? shortfallOf(world, payerOf(world, task)) : undefined;
  if (shortfall && shortfall.kind !== "carved")
    return { reason: shortfall.kind, detail: shortfall.detail };

  for (const one of lineageOf(world, task)) {
    if (one.paused) {
      const what = one.parent === null ? "Its run" : quote(one.key);
      return { hold: pauseHold(one.id), reason: "paused", detail: `${what} is paused.` };
    }
    if (one.queued)
      return {
        hold: seriesHold(one.id),
        reason: "series",
        detail: "Its run is queued behind an earlier one of its series.",
      };
  }
  const key = task.concurrency_key;
  const isMerge = task.kind === "merge";
  if (key !== null && runningWithKey(world, key) >= (isMerge ? 1 : capOfKey(world, key))) {
    const detail = isMerge
      ? "Another merge into its repository is under way."
      : `As many tasks with the key ${quote(key)} are running as may.`;
    return { hold: keyHold(key), reason: "concurrency", detail };
  }
  const [overlap] = overlaps(world, task, policyOf(task).paths ?? []);
  if (overlap) {
    const detail = `Its path ${overlap.detail}.`;
    return { hold: holdOn(task, overlap.path), reason: "paths", detail };
  }
  return (
    shortfall && { hold: fundsHold(shortfall.account), reason: "budget", detail: shortfall.detail }
  );
}

function runningWithKey(world: World, key: string): number {
  const query =
    "SELECT count(*) AS count FROM tasks WHERE state = 'running' AND concurrency_key = ?";
  return world.sql.one<{ count: number }>(query, key).count;
}

function capOfKey(world: World, key: string): number {
  const { keys = {}, key: cap = 1 } = world.info.charter.concurrency ?? {};
  return Object.entries(keys).find(([name]) => sameName(name, key))?.[1] ?? cap;
}

/** Says whether a ready task may start now. One that may not is held, or failed. */
export function admit(world: World, task: TaskRow): boolean {
  const obstacle = obstacleTo(world, task);
  if (obstacle && obstacle.hold === undefined) failInTurn(world, task, obstacle);
  else if (task.held !== (obstacle?.hold ?? null)) hold(world, task.id, obstacle?.hold ?? null);
  if (!obstacle && task.held !== null) wakeTakers(world, task);
  return obstacle === undefined;
}

/**
 * Says whether a stop has yet to reach a ready task. Its siblings then leave their queues with it,
 * or every claim would walk past all of them until the cascade had drained.
 */
export function setAsideIfStopped(world: World, task: TaskRow): boolean {
  if (!stopOver(world, task)) return false;
  const parent = task.held === null && task.parent !== null && taskRow(world, task.parent);
  if (parent && stopOver(world, parent)) holdChildren(world, parent.id, stopHold(parent.id));
  return true;
}

/** A spent budget can doom a whole run. What does not fit this transaction is held for the next. */
function failInTurn(world: World, task: TaskRow, doom: Obstacle & { hold?: undefined }): void {
  if (world.cascade.stepsLeft-- > 0) {
    fail(world, task, doom.reason, doom.detail);
    return;
  }
  const under = task.held ?? fundsHold(task.run);
  hold(world, task.id, under);
  setTimerBy(world, "hold", under, world.now);
}

/** A task that can never be funded fails as it becomes ready, without waiting for a claim to find out. */
export function screen(world: World, task: TaskRow): void {
  if (task.budgeted && task.state === "ready" && !stopOver(world, task)) admit(world, task);
}

export function reviewReservation(world: World, task: TaskRow): void {
  for (const under of updateReservation(world, task)) releaseFirst(world, under);
}

/** A task that moves may free its key or its money, or may have been the one let go for those or a path. */
export function reviewHolds(world: World, task: TaskRow): void {
  if (task.concurrency_key !== null) releaseFirst(world, keyHold(task.concurrency_key));
  for (const path of policyOf(task).paths ?? []) releaseFirst(world, holdOn(task, path));
  if (!task.budgeted) return;
  for (const one of lineageOf(world, task)) releaseFirst(world, fundsHold(one.id));
}

/** Lets go the first task of each queue under a hold. Its next move lets go the one behind it. */
export function releaseFirst(world: World, under: string): void {
  for (
    let queue = nextHeldQueue(world, under, "");
    queue;
    queue = nextHeldQueue(world, under, queue)
  ) {
    releaseFirstIn(world, under, queue);
  }
}

function releaseFirstIn(world: World, under: string, queue: string): void {
  // A key holds every task alike, but money that is too little for one may do for the next.
  const patience =
    under.startsWith(fundsHold("")) && world.cascade.stepsLeft > 0 ? HELD_LOOKED_AT : 1;
  for (let stillHeld = 0; stillHeld < patience; ) {
    const id = firstHeld(world, under, queue, stillHeld);
    if (id === undefined) return;
    const task = taskRow(world, id);
    if (stopOver(world, task)) hold(world, id, null);
    else if (admit(world, task)) return;
    else if (taskRow(world, id).held === under) stillHeld++;
  }
}

/** The charter may have raised the cap of any key. */
export function reviewAllHolds(world: World): void {
  const query = "SELECT DISTINCT held FROM tasks INDEXED BY tasks_held WHERE held IS NOT NULL";
  for (const { held } of world.sql.all<{ held: string }>(query)) releaseFirst(world, held);
}
