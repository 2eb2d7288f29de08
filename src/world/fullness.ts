import type { Call } from "../kernel/call.ts";
import { refuse } from "../kernel/refusal.ts";
import type { OperationName } from "../protocol/catalogue.ts";
import { limits } from "../protocol/limits.ts";
import type { Size } from "../protocol/records/keeping.ts";
import type { Caller, World } from "./context.ts";

/**
 * What a full world refuses outside an attempt, since that finishes nothing. New runs are refused
 * where they start, so as to cover those of schedules, triggers and partners too.
 */
const ADDING = new Set<OperationName>([
  ...(["tasks.create", "tasks.retry", "rooms.create", "disputes.create"] as const),
  ...(["state.set", "state.commit", "findings.create", "artifacts.put"] as const),
  ...(["messages.send", "plans.put"] as const),
]);

export function thresholdsOf(world: World): Pick<Size, "warnAt" | "fullAt"> {
  const fullAt = world.info.charter.limits?.bytes ?? limits.worldBytes;
  return { warnAt: Math.floor(fullAt / 2), fullAt };
}

export function fullnessAt(world: World, bytes: number): Size["state"] {
  const { warnAt, fullAt } = thresholdsOf(world);
  if (bytes >= fullAt) return "full";
  return bytes >= warnAt ? "warning" : "ok";
}

/** The state that the world last raised an alert for, or has since shrunk to. */
export function announcedFullness({ sql }: World): Size["state"] {
  const query = "SELECT fullness AS state FROM world";
  return sql.kept("world", "fullness", () => sql.one<{ state: Size["state"] }>(query).state);
}

const STATES: Size["state"][] = ["ok", "warning", "full"];

export const isFuller = (one: Size["state"], other: Size["state"]) =>
  STATES.indexOf(one) > STATES.indexOf(other);

/** A refusal raises no alert, so a state holds only once it has been announced. */
export function fullnessOf(world: World): Size["state"] {
  const actual = fullnessAt(world, world.sql.size());
  if (actual === "ok") return actual;
  const announced = announcedFullness(world);
  return isFuller(actual, announced) ? announced : actual;
}

export function waysToMakeRoom(world: World): string {
  const raising = thresholdsOf(world).fullAt < limits.worldBytes ? "raise its limits.bytes, " : "";
  return `Set or shorten the charter's retention.after, ${raising}or go on in a new world.`;
}

export function checkHasRoom(world: World): void {
  if (fullnessOf(world) !== "full") return;
  const bytes = world.sql.size();
  const { fullAt } = thresholdsOf(world);
  refuse(
    "world_full",
    `The world holds ${bytes} bytes, and takes no new work from ${fullAt}. It can still be read, and attempts can finish. ${waysToMakeRoom(world)}`,
    { limit: "worldBytes", maximum: fullAt, bytes },
  );
}

export function checkMayAdd(world: World, caller: Caller, { operation, rule, input }: Call): void {
  const isReply = "replyTo" in input && input.replyTo !== undefined;
  const isPrivate = rule === "pass.issue";
  if (ADDING.has(operation) && !caller.attempt && !isReply && !isPrivate) checkHasRoom(world);
}
