import type { EventType } from "../protocol/records/events.ts";
import { because, type World } from "./context.ts";
import { cascade } from "./tasks/cascades.ts";
import { freeTasksOf } from "./tasks/leases.ts";

/** What follows from an event, in the same transaction. Each is given the event's subject. */
const reactions: { [Type in EventType]?: (world: World, subject: string) => void } = {
  "token.revoked": freeTasksOf,
  "agent.retired": freeTasksOf,
  "run.stopping": cascade,
  "task.stopping": cascade,
  "task.completed": cascade,
  "task.partial": cascade,
  "task.failed": cascade,
  "task.cancelled": cascade,
  "task.skipped": cascade,
};

/** Reactions emit events in turn. A queue, and not recursion, lets a chain be of any length. */
export function react(world: World): void {
  const { unanswered } = world.cascade;
  for (const event of unanswered) reactions[event.type]?.(because(world, event), event.subject);
  unanswered.length = 0;
}
