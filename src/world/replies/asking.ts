import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toDuration, toMs } from "../../protocol/durations.ts";
import { defaults, limits } from "../../protocol/limits.ts";
import { checkUnconfined } from "../confinement.ts";
import { type Caller, nameOfCaller, type Rule, type World } from "../context.ts";
import { findMessage, type MessageRow, messageView } from "../mail/messages.ts";
import { send } from "../mail/sending.ts";
import { checkUnseated } from "../seals.ts";
import { ANYONE } from "../tasks/addressing.ts";
import { PLAIN } from "../tasks/drafts.ts";
import type { Address } from "../tasks/rows.ts";
import { storeRun } from "../tasks/runs.ts";
import { hearReply } from "./answering.ts";

export const sendMessage: Rule<"messages.send"> = (world, caller, input) => {
  const row = send(world, caller, input);
  const answered = row.reply_to === null ? undefined : findMessage(world, row.reply_to);
  if (answered?.open) hearReply(world, caller, answered, row);
  const { replyWithin } = input;
  return messageView(
    world,
    replyWithin === undefined ? row : requireReply(world, caller, row, toMs(replyWithin)),
  );
};

/** Anyone may read a task, so this one names the message and says nothing of what is in it. */
function requireReply(world: World, caller: Caller, row: MessageRow, withinMs: number): MessageRow {
  checkUnconfined(caller, "require a reply by mail", "Ask within the attempt.");
  checkUnseated(world, caller, "require a reply by mail; ask within the attempt");
  // The recipient has that long, and so has its parent; then people have as long as for any request.
  const deadline = toDuration(
    Math.min(2 * withinMs + toMs(defaults.requestExpiry), limits.deadlineMaxMs),
  );
  const task = storeRun(
    world,
    { tasks: 1, metadata: undefined },
    {
      ...PLAIN,
      kind: "question",
      title: `Reply to ${quote(nameOfCaller(caller))}`,
      description: `Read the message ${row.id}. Send mail with replyTo, which stays private, or answer this task.`,
      input: { message: row.id },
      address: addressOf(caller, row),
      deadline,
      guards: { unclaimedFor: deadline },
    },
  );
  const dueAt = world.now + withinMs;
  setTimer(world, "late", row.id, dueAt);
  const query = "UPDATE messages SET question = ?, due_at = ?, open = 1 WHERE id = ? RETURNING *";
  return world.sql.one(query, task.id, dueAt, row.id);
}

function addressOf(caller: Caller, { recipient }: MessageRow): Address {
  const [, kind, name = ""] = /^(\w+):(.*)$/s.exec(recipient) ?? [];
  if (kind === "role") return { ...ANYONE, role: name };
  if (kind === "member" && name.startsWith("m_") && name !== caller.id)
    return { ...ANYONE, assignee: name };
  refuseField(
    "unacceptable",
    "replyWithin",
    "needs someone to owe the reply; write to another member, or to a role",
  );
}
