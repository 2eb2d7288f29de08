import { foldName } from "../../protocol/names.ts";
import type { Member } from "../../protocol/records/members.ts";
import type { World } from "../context.ts";

interface Addressed {
  kind: string;
  role: string | null;
  skill: string | null;
  assignee: string | null;
}

/** A task's queue says all that decides who may claim it, so a claim reads only an index. */
export function queueOf({ kind, role, skill, assignee }: Addressed): string {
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

export function headOf(world: World, queue: string, count: number): string[] {
  const rows = world.sql.all<{ id: string }>(
    `SELECT id FROM tasks INDEXED BY tasks_ready WHERE state = 'ready' AND queue = ?
     ORDER BY priority DESC, seq LIMIT ?`,
    queue,
    count,
  );
  return rows.map((row) => row.id);
}
