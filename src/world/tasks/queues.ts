import { earliest, setTimer } from "../../kernel/timers.ts";
import { toMs } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { Member } from "../../protocol/records/members.ts";
import type { World } from "../context.ts";
import { memberTopic } from "../members/membership.ts";
import { type Address, changeTask, guardsOf, policyOf, type TaskRow } from "./rows.ts";

/** An idle worker takes an urgent task well within this, and then nobody need be stopped. */
const PREEMPT_AFTER_MS = 1000;

/** People take their time, and a request or a cue has its own expiry. */
const isWatched = (task: Offered) =>
  task.needs !== "person" && task.errand !== "request" && task.errand !== "cue";

/** A task's queue says all that decides who may claim it, so a claim reads only an index. */
export function queueOf({ kind, role, skill, assignee }: Address & { kind: string }): string {
  if (assignee !== null) return `${kind}/${assignee}`;
  return `${kind}/${foldName(role ?? "")}/${foldName(skill ?? "")}`;
}

export function queuesOf(member: Member, kind: string): string[] {
  const open = [member.role, null].flatMap((role) =>
    [...member.skills, null].map((skill) => queueOf({ kind, role, skill, assignee: null })),
  );
  return [queueOf({ kind, role: null, skill: null, assignee: member.id }), ...open];
}

export const queueTopic = (queue: string) => `queue:${queue}`;

/** One ready task wakes one waiting claim: the topic is spent once the queue is empty. */
export function wakeQueue(world: World, queue: string): void {
  world.wake(queueTopic(queue), () => headOf(world, queue, 1).length === 0);
}

/** Woken when an attempt ends or a hold is lifted, for claims that a cap or a stop kept waiting. */
export const SLOTS_TOPIC = "slots";

export function wakeSlots(world: World): void {
  world.wake(SLOTS_TOPIC);
}

type Offered = Pick<TaskRow, "needs" | "errand" | "policy" | "deadline">;

/** What a task's row notes as it enters a queue. */
export function offerOf(world: World, task: Offered) {
  const { actor, cause } = world.agency;
  const at = isWatched(task) ? world.now + toMs(guardsOf(world, task).unclaimedFor) : null;
  return {
    unclaimed_at: at,
    offered_by: cause.startsWith("call:") ? actor : null,
    due_at: earliest([task.deadline, at]),
  };
}

/** For a ready task that moves to another queue. */
export function enterQueue(world: World, task: TaskRow): void {
  changeTask(world, task.id, offerOf(world, task));
  callForTakers(world, task);
}

/** A sub-agent takes its own task from whatever queue that is in. */
export function wakeTakers(world: World, task: Pick<TaskRow, "queue" | "runs_as">): void {
  wakeQueue(world, task.queue);
  if (task.runs_as !== null) world.wake(memberTopic(task.runs_as));
}

/** For a blind seat that is its assignee's no longer, which barred that member from its rivals. */
export function wakeBarred(world: World, { assignee, seal }: TaskRow): void {
  if (assignee !== null && seal !== null) world.wake(memberTopic(assignee));
}

export function callForTakers(world: World, task: TaskRow): void {
  wakeTakers(world, task);
  if (policyOf(task).preempt) setTimer(world, "preempt", task.id, world.now + PREEMPT_AFTER_MS);
}

export function headOf(world: World, queue: string, count: number): string[] {
  const rows = world.sql.all<{ id: string }>(
    `SELECT id FROM tasks INDEXED BY tasks_ready WHERE state = 'ready' AND held IS NULL AND queue = +?
     ORDER BY priority DESC, seq LIMIT +?`,
    queue,
    count,
  );
  return rows.map((row) => row.id);
}
