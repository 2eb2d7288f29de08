import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { messageRef, taskRef } from "../../protocol/references.ts";
import type { World } from "../context.ts";
import { peopleIn, raise } from "../mail/alerts.ts";
import {
  audienceOfMessage,
  findMessage,
  type MessageRow,
  messageView,
  putInInboxes,
  readersOf,
} from "../mail/messages.ts";
import { type MemberRow, memberById, membersOf } from "../members/directory.ts";
import { rescope } from "../sharing/long-text.ts";
import { ANYONE, readdress, roleAt } from "../tasks/addressing.ts";
import { type Address, type TaskRow, taskRow } from "../tasks/rows.ts";

/** A late reply goes to the recipient's parent, and after as long again to people. The recipient may still give it. */
export function escalateLate(world: World, id: string): void {
  const asked = findMessage(world, id);
  if (!asked?.open || asked.question === null) return;
  const task = taskRow(world, asked.question);
  const parent = readersOf(asked).length === 0 ? parentOf(world, task, asked.sender) : undefined;
  if (parent) {
    readdress(world, task, parent.address);
    share(world, asked, parent.members);
    setTimer(world, "late", id, world.now + (asked.due_at ?? 0) - asked.created_at);
    return;
  }
  const people = peopleIn(world).filter((person) => person !== asked.sender);
  if (people.length > 0) {
    world.sql.run("UPDATE tasks SET needs = 'person' WHERE id = ?", task.id);
    readdress(world, task, ANYONE);
    share(world, asked, people);
  }
  const { from, to } = messageView(world, asked);
  const text = `${quote(to)} has not replied to ${quote(from.name)} in time. A person may answer the task ${task.id}.`;
  raise(world, {
    reason: "reply_late",
    subject: task.id,
    name: to,
    text,
    refs: [taskRef(task.id), messageRef(id)],
    run: task.run,
  });
}

/** Whoever spawned the recipient, or else the role that it reports to. Nobody is asked its own question. */
function parentOf(
  world: World,
  task: TaskRow,
  asker: string,
): { address: Address; members: string[] } | undefined {
  const able = (members: (MemberRow | undefined)[]) =>
    members.flatMap((one) =>
      one?.state === "active" && one.id !== asker && one.parent === null ? one.id : [],
    );
  const [spawner] = able([memberById(world, memberById(world, task.assignee ?? "")?.parent ?? "")]);
  if (spawner) return { address: { ...ANYONE, assignee: spawner }, members: [spawner] };
  const role = roleAt(world, task)?.reportsTo;
  const members = role ? able(membersOf(world, role, "", limits.listItems)) : [];
  return role && members.length > 0 ? { address: { ...ANYONE, role }, members } : undefined;
}

function share(world: World, asked: MessageRow, members: string[]): void {
  const readers = JSON.stringify([...readersOf(asked), ...members.map((id) => `member:${id}`)]);
  const shared = world.sql.one<MessageRow>(
    "UPDATE messages SET readers = ? WHERE id = ? RETURNING *",
    readers,
    asked.id,
  );
  if (shared.full_text !== null) rescope(world, shared.full_text, audienceOfMessage(shared).scopes);
  const unasked = members.filter((id) => !wasAsked(world, asked, id));
  putInInboxes(world, shared, unasked);
}

/** Such a member has had the message, and may have acknowledged it. */
function wasAsked(world: World, asked: MessageRow, id: string): boolean {
  const names = [`member:${id}`, `role:${foldName(memberById(world, id)?.role ?? "")}`];
  return [asked.recipient, ...readersOf(asked)].some((scope) => names.includes(scope));
}
