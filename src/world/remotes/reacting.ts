import type { Delivery, Outcome } from "../../kernel/outbox.ts";
import { isFinal } from "../../protocol/records/tasks.ts";
import { letGo, wasToldToStop } from "../attempts/leases.ts";
import type { World } from "../context.ts";
import { raise } from "../mail/alerts.ts";
import { summon } from "../members/objects.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { taskRow } from "../tasks/rows.ts";
import { resumeCall } from "./claiming.ts";
import { attemptOf, type CallRow, callOn, callsOf, closeCall, findCall } from "./rows.ts";

/** A remote that pushes each word is still read only this often. */
const AFTER_PUSH_MS = 200;

/** Ends the call on a task that has no more use for it. A2A has no pause, so any stop cancels. */
export function reviewCall(world: World, id: string): void {
  const call = world.sql.isEmpty("remote_calls") ? undefined : callOn(world, id);
  if (!call) return;
  const task = taskRow(world, id);
  const isAnothers =
    task.attempt !== null && attemptRow(world, task.attempt).executor !== call.member;
  const isOver = isFinal(task.state) || task.state === "verifying";
  if (isOver || isAnothers || wasToldToStop(world, task)) dropCall(world, call);
  else if (task.state === "ready") {
    if (call.request !== null) resumeCall(world, call.member, task);
    // One that has no room is not asleep, so nothing else would start its turns if they had stopped.
    summon(world, call.member);
  }
}

export function reviewCallOfAttempt(world: World, attempt: string): void {
  reviewCall(world, attemptRow(world, attempt).task);
}

function dropCall(world: World, call: CallRow): void {
  const task = taskRow(world, call.task);
  closeCall(world, call);
  if (attemptOf(world, call, task))
    letGo(world, task, "released", "The remote task was cancelled.");
  summon(world, call.member);
}

export function dropCallsOf(world: World, member: string): void {
  for (const call of callsOf(world, member)) dropCall(world, call);
}

export function forgetRemote(world: World, member: string): void {
  world.sql.run("DELETE FROM remotes WHERE member = ?", member);
}

/** Nothing of a push is believed: it only brings the next reading forward. */
export function hearPushed(world: World, id: string): void {
  const call = findCall(world, id);
  const soon = world.now + AFTER_PUSH_MS;
  if (call && call.due_at > soon) {
    world.sql.run("UPDATE remote_calls SET due_at = ? WHERE id = ?", soon, id);
    summon(world, call.member);
  }
}

/** The row holds a credential, so it does not stay as others that were given up on do. */
export function hearCancel(world: World, { id }: Delivery, outcome: Outcome): void {
  if (outcome !== "failed") return;
  world.sql.run("DELETE FROM outbox WHERE id = ?", id);
  const text = "A remote agent could not be told to cancel a task, and may still be working on it.";
  raise(world, { reason: "delivery_failed", subject: world.info.id, name: world.info.name, text });
}
