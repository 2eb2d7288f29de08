import { type Paging, pageOf } from "../../kernel/pages.ts";
import { refuse } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Caller, Rule, World } from "../context.ts";
import { memberTopic } from "../members/membership.ts";
import { noteMail } from "../reads/servings.ts";
import { canSee } from "../visibility.ts";
import {
  audienceOnceDelivered,
  type MessageRow,
  mailTopic,
  messageView,
  visibleMessage,
} from "./messages.ts";

type Waiting = Pick<MessageRow, "seq" | "id" | "seal" | "task">;

function waitingFor(world: World, caller: Caller, after: number, count: number): Waiting[] {
  const query = `SELECT seq, id, seal, task FROM inboxes CROSS JOIN messages ON seq = message
    WHERE member = ? AND message > ? ORDER BY message LIMIT ?`;
  return world.sql.all(query, caller.id, after, count);
}

/** The ids of the caller's unacknowledged mail, oldest first, but for what is held. */
export function unreadBy(world: World, caller: Caller, count: number): string[] {
  return waitingFor(world, caller, 0, count)
    .filter((row) => canSee(world, caller, audienceOnceDelivered(row)))
    .map((row) => row.id);
}

export function urgentFor(world: World, caller: Caller, count: number): MessageRow[] {
  const query = `SELECT seq, id, seal, task FROM inboxes INDEXED BY inboxes_urgent CROSS JOIN messages ON seq = message
    WHERE member = ? AND inboxes.urgent ORDER BY message`;
  return world.sql
    .all<Waiting>(query, caller.id)
    .filter((row) => canSee(world, caller, audienceOnceDelivered(row)))
    .slice(0, count)
    .map(({ id }) => namedMessage(world, caller, id));
}

/** The ids of the mail from others that has not yet woken the caller. It is taken to do so now. */
export function takeNewMail(world: World, caller: Caller): string[] {
  const rows = world.sql.all<Waiting>(
    `SELECT seq, id, seal, task FROM inboxes CROSS JOIN messages ON seq = message
     WHERE member = ?1 AND NOT has_woken AND sender != ?1 ORDER BY message`,
    caller.id,
  );
  const open = rows.filter((row) => canSee(world, caller, audienceOnceDelivered(row)));
  for (const { seq } of open)
    world.sql.run(
      "UPDATE inboxes SET has_woken = 1 WHERE member = ? AND message = ?",
      caller.id,
      seq,
    );
  return open.map((row) => row.id);
}

export function inboxPage(world: World, caller: Caller, paging: Paging) {
  const page = pageOf("inbox", paging, {
    origin: 0,
    rows: (after: number, count) => waitingFor(world, caller, after, count),
    position: (row) => row.seq,
    view({ id }) {
      const row = visibleMessage(world, caller, id);
      return row && messageView(world, row);
    },
  });
  noteMail(world, caller, page.items);
  return page;
}

export const readInbox: Rule<"messages.inbox"> = (world, caller, paging) => {
  const page = inboxPage(world, caller, paging);
  if (page.items.length > 0 || page.hasMore) return page;
  return new NotYet(page, [mailTopic(caller.id), memberTopic(caller.id)]);
};

function namedMessage(world: World, caller: Caller, id: string): MessageRow {
  const row =
    visibleMessage(world, caller, id) ??
    refuse("not_found", `There is no message ${quote(id)} that you may read.`);
  noteMail(world, caller, [row]);
  return row;
}

export const getMessage: Rule<"messages.get"> = (world, caller, { id }) =>
  messageView(world, namedMessage(world, caller, id));

export const acknowledge: Rule<"messages.ack"> = (world, caller, { id }) => {
  const row = namedMessage(world, caller, id);
  const query = "DELETE FROM inboxes WHERE member = ? AND message = ? RETURNING 1";
  if (world.sql.first(query, caller.id, row.seq))
    world.sql.run("UPDATE members SET unread = unread - 1 WHERE id = ?", caller.id);
  return messageView(world, row);
};

export function emptyInbox(world: World, member: string): void {
  world.sql.run("DELETE FROM inboxes WHERE member = ?", member);
  world.sql.run("DELETE FROM subscriptions WHERE member = ?", member);
}
