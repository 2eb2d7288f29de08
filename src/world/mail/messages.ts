import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Message } from "../../protocol/records/mail.ts";
import type { Evidence } from "../../protocol/records/results.ts";
import { messageRef } from "../../protocol/references.ts";
import { asWorld, type Caller, type World } from "../context.ts";
import { emit } from "../log/append.ts";
import { actorOf, memberById } from "../members/directory.ts";
import { isSealed, sealOf } from "../seals.ts";
import { type Audience, aboutTask, canSee, type Scope } from "../visibility.ts";

export interface MessageRow {
  seq: number;
  id: string;
  sender: string;
  recipient: Scope;
  scope: Scope | null;
  readers: string;
  type: Message["type"];
  task: string | null;
  reply_to: string | null;
  confidence: number | null;
  seal: string | null;
  question: string | null;
  due_at: number | null;
  open: number;
  urgent: number;
  reply: string | null;
  created_at: number;
  full_text: string | null;
  refs: string;
  content: string;
}

export type NewMessage = Pick<
  MessageRow,
  "id" | "sender" | "recipient" | "type" | "refs" | "content"
> &
  Partial<
    Pick<MessageRow, "scope" | "task" | "reply_to" | "confidence" | "seal" | "full_text" | "urgent">
  >;

/** Woken by mail to a member. */
export const mailTopic = (member: string) => `mail:${member}`;

export const readersOf = ({ readers }: Pick<MessageRow, "readers">): Scope[] => JSON.parse(readers);

export function audienceOfMessage(
  row: Pick<MessageRow, "recipient" | "scope" | "readers" | "sender" | "seal" | "task">,
): Audience {
  const scopes: Scope[] = [
    row.recipient,
    `member:${row.sender}`,
    ...readersOf(row),
    ...(row.scope ? [row.scope] : []),
  ];
  if (scopes.includes("world")) return audienceOnceDelivered(row);
  if (row.task !== null) scopes.push(`about:${row.task}`);
  return { scopes, seal: sealOf(row) };
}

/** What still holds of a message's audience for a member that has it in its inbox. */
export function audienceOnceDelivered(row: Pick<MessageRow, "seal" | "task">): Audience {
  return { ...aboutTask(row.task), seal: sealOf(row) };
}

export function findMessage(world: World, id: string): MessageRow | undefined {
  return world.sql.first<MessageRow>("SELECT * FROM messages WHERE id = ?", id);
}

export function isUnread(world: World, member: string, { seq }: MessageRow): boolean {
  const query = "SELECT 1 FROM inboxes WHERE member = ? AND message = ?";
  return world.sql.first(query, member, seq) !== undefined;
}

/** What was delivered stays readable until it is acknowledged, though its reader has changed roles. */
export function visibleMessage(world: World, caller: Caller, id: string): MessageRow | undefined {
  const row = findMessage(world, id);
  if (!row) return undefined;
  const audience = isUnread(world, caller.id, row)
    ? audienceOnceDelivered(row)
    : audienceOfMessage(row);
  return canSee(world, caller, audience) ? row : undefined;
}

const GIVEN = [
  ...(["id", "sender", "recipient", "scope", "type", "task", "reply_to", "confidence"] as const),
  ...(["seal", "full_text", "refs", "content"] as const),
];

export function deliver(world: World, message: NewMessage, members: string[]): MessageRow {
  const row = world.sql.one<MessageRow>(
    `INSERT INTO messages (created_at, urgent, ${GIVEN.join(", ")}) VALUES (?, ?${", ?".repeat(GIVEN.length)}) RETURNING *`,
    world.now,
    message.urgent ?? 0,
    ...GIVEN.map((column) => message[column] ?? null),
  );
  putInInboxes(world, row, members);
  return row;
}

export function putInInboxes(world: World, row: MessageRow, members: string[]): void {
  for (const member of members) {
    const query =
      "INSERT OR IGNORE INTO inboxes (member, message, urgent) VALUES (?, ?, ?) RETURNING 1";
    if (world.sql.first(query, member, row.seq, row.urgent))
      world.sql.run("UPDATE members SET unread = unread + 1 WHERE id = ?", member);
  }
  announceMessage(world, row);
}

export function announceMessage(world: World, row: MessageRow): void {
  const data = { type: row.type, task: row.task };
  emit(world, "message.sent", row.id, { data, audience: audienceOfMessage(row) });
  const query = "SELECT member FROM inboxes WHERE message = ?";
  for (const { member } of world.sql.all<{ member: string }>(query, row.seq))
    world.wake(mailTopic(member));
}

/** The world's own word to a member. One that is gone, or reads no mail, has the log instead. */
export function notify(
  world: World,
  id: string,
  content: string,
  refs: string[],
  more: Pick<NewMessage, "task" | "urgent"> = {},
): void {
  const member = memberById(world, id);
  if (!member || member.state === "retired" || member.unread >= limits.unreadPerMember) return;
  const references: Evidence[] = refs.map((ref) => ({ ref, checked: true }));
  const notice: NewMessage = {
    ...{ id: world.newId("l"), sender: "world", recipient: `member:${id}`, type: "notice" },
    refs: JSON.stringify(references),
    content: JSON.stringify(content),
    ...more,
  };
  deliver(asWorld(world), notice, [id]);
}

function addressOf(world: World, recipient: Scope): string {
  if (recipient === "world") return "*";
  return recipient.startsWith("member:")
    ? actorOf(world, recipient.slice("member:".length)).name
    : recipient;
}

export function messageView(world: World, row: MessageRow): Message {
  const { id, type, task, confidence, scope, question, reply } = row;
  return {
    id,
    ref: messageRef(id),
    from: actorOf(world, row.sender),
    to: addressOf(world, row.recipient),
    type,
    content: JSON.parse(row.content),
    fullText: row.full_text,
    task,
    references: JSON.parse(row.refs),
    confidence,
    urgent: row.urgent === 1,
    replyTo: row.reply_to,
    scope,
    question:
      question === null
        ? null
        : { task: question, dueAt: toTime(row.due_at ?? 0), open: row.open === 1, reply },
    sealed: isSealed(world, row),
    createdAt: toTime(row.created_at),
  };
}
