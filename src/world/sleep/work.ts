import { quote } from "../../kernel/suggestions.ts";
import type { SleepTerms, WakeReason } from "../../protocol/records/sleep.ts";
import { taskRef } from "../../protocol/references.ts";
import type { MemberCaller, World } from "../context.ts";
import { topicsOfFilter } from "../log/watchers.ts";
import { isHosted } from "../members/objects.ts";
import { mayCall } from "../members/roles.ts";
import { mostUrgent } from "../scheduling/claims.ts";
import { closureFor } from "../scheduling/slots.ts";
import { ANYONE } from "../tasks/addressing.ts";
import { firingOf } from "../tasks/firings.ts";
import { mayNudge, NUDGED, noteTold, nudge, nudgeOf } from "../tasks/nudges.ts";
import { queueOf, queuesOf, queueTopic, SLOTS_TOPIC } from "../tasks/queues.ts";
import type { TaskRow } from "../tasks/rows.ts";

export const isForWork = (topic: string) =>
  topic === SLOTS_TOPIC || topic.startsWith(queueTopic(""));

interface Look {
  reasons: WakeReason[];
  /** What may bring a reason, if there is none. */
  topics: string[];
}

/** A task to wake a sleeper for, or else the topics that may bring one. */
export function lookForWork(world: World, sleeper: MemberCaller, { tasks }: SleepTerms): Look {
  if (!mayCall(sleeper.role, "claims.create"))
    return { reasons: [], topics: topicsOfFilter({ types: ["world.updated"] }) };
  const kinds = tasks === true ? ["work", "question"] : tasks || [];
  const looks = [
    ...(kinds.length > 0 ? [lookInQueues(world, sleeper, kinds)] : []),
    ...(kinds.includes("work") ? [] : [lookForFiring(world, sleeper)]),
  ];
  return {
    reasons: looks.flatMap(({ reasons }) => reasons),
    topics: looks.flatMap(({ topics }) => topics),
  };
}

function lookInQueues(world: World, { id, role, member }: MemberCaller, kinds: string[]): Look {
  if (closureFor(world, role, id)) return { reasons: [], topics: [SLOTS_TOPIC] };
  const queues = kinds.flatMap((kind) => queuesOf(member, kind));
  // A hosted agent is not told what it offered, and waking it calls no model.
  const wantsOwn = isHosted(world, id);
  const isNews = (task: TaskRow) =>
    (wantsOwn || task.offered_by !== id) && mayNudge(world, task.id, id);
  const task = mostUrgent(world, member, queues, isNews);
  if (!task) return { reasons: [], topics: queues.map(queueTopic) };
  nudge(world, task.id, id);
  const detail = `A ${task.kind} task is ready.`;
  return { reasons: [{ type: "task", ref: taskRef(task.id), detail }], topics: [] };
}

/** A firing wakes even one that wants no work. It may have come while that was awake, or have waited its turn. */
function lookForFiring(world: World, { id, member }: MemberCaller): Look {
  const queue = queueOf({ kind: "work", ...ANYONE, assignee: id });
  const isFiring = (task: TaskRow) => task.parent === null && !!firingOf(world, task.run);
  const isNews = (task: TaskRow) =>
    task.offered_by !== id && !nudgeOf(world, task.id, id) && isFiring(task);
  const task = mostUrgent(world, member, [queue], isNews);
  const firing = task && firingOf(world, task.run);
  if (!firing) return { reasons: [], topics: [queueTopic(queue)] };
  noteTold(world, task.id, id);
  return { reasons: [firingReason(firing.name, task.id)], topics: [] };
}

export function firingReason(schedule: string, run: string): WakeReason {
  const detail = `The schedule ${quote(schedule)} has fired.`;
  return { type: "schedule", ref: taskRef(run), detail };
}

/** Whether a topic may still have a task for another sleeper. */
export function hasMoreWork(world: World, topic: string): boolean {
  const query = `SELECT 1 FROM tasks INDEXED BY tasks_ready
    WHERE state = 'ready' AND held IS NULL AND queue = ? AND NOT EXISTS (${NUDGED} = tasks.id) LIMIT 1`;
  return (
    topic === SLOTS_TOPIC ||
    world.sql.first(query, topic.slice(queueTopic("").length)) !== undefined
  );
}
