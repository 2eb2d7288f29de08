import { clearTimer } from "../../kernel/timers.ts";
import { limits } from "../../protocol/limits.ts";
import { messageRef, taskRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { deliver, type MessageRow, notify, readersOf } from "../mail/messages.ts";
import { memberById } from "../members/directory.ts";
import { startAttempt } from "../scheduling/claims.ts";
import { holds } from "../tasks/addressing.ts";
import { resultOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { atOnce, stop, stopOver } from "../tasks/stopping.ts";
import { lastAttemptOf } from "../tasks/views.ts";
import { submitSummary } from "../verification/submitting.ts";
import { ownScopes } from "../visibility.ts";

function close(world: World, { id }: MessageRow, reply: string | null): void {
  world.sql.run("UPDATE messages SET open = 0, reply = ? WHERE id = ?", reply, id);
  clearTimer(world, "late", id);
}

/** A message of any type answers a question, if it goes from one who was asked to the asker. */
export function hearReply(
  world: World,
  caller: Caller,
  asked: MessageRow,
  reply: MessageRow,
): void {
  if (
    asked.question === null ||
    reply.recipient !== `member:${asked.sender}` ||
    caller.id === asked.sender
  )
    return;
  const owers = [asked.recipient, ...readersOf(asked)];
  if (caller.kind === "member" && !ownScopes(caller).some((scope) => owers.includes(scope))) return;
  close(world, asked, reply.id);

  const task = taskRow(world, asked.question);
  const summary = `Replied in ${messageRef(reply.id)}.`;
  if (caller.kind === "member" && task.state === "ready" && !stopOver(world, task))
    submitSummary(world, caller, startAttempt(world, caller, task), summary);
  // Whoever holds the task is about to submit it.
  else if (!holds(world, caller, task)) withdraw(world, task.id, summary);
}

function withdraw(world: World, question: string, detail: string): void {
  stop(world, question, atOnce(world, { state: "cancelled", reason: "withdrawn", detail }));
}

/** No reply can reach a retired member. Withdraws one batch of its questions, and gives their number. */
export function withdrawQuestionsOf(world: World, asker: string): number {
  const rows = world.sql.all<{ question: string }>(
    "SELECT question FROM messages INDEXED BY messages_open WHERE open AND sender = ? LIMIT ?",
    asker,
    limits.cascadeBatch,
  );
  for (const { question } of rows) withdraw(world, question, "Whoever asked is retired.");
  return rows.length;
}

/** A question that ends other than by mail still tells its asker. */
export function tellAsker(world: World, task: TaskRow): void {
  if (task.kind !== "question" || task.errand !== null) return;
  const asked = world.sql.first<MessageRow>(
    "SELECT * FROM messages WHERE question = ? AND open",
    task.id,
  );
  if (!asked) return;
  const result = resultOf(world, task.id);
  if (!result) {
    close(world, asked, null);
    notify(
      world,
      asked.sender,
      `Nobody replied to your message ${asked.id}, and its question has ended.`,
      [taskRef(task.id)],
    );
    return;
  }
  const asker = memberById(world, asked.sender);
  const hasRoom = asker && asker.state !== "retired" && asker.unread < limits.unreadPerMember;
  const reply = deliver(
    world,
    {
      ...{
        id: world.newId("l"),
        sender: lastAttemptOf(world, task.id).member,
        recipient: `member:${asked.sender}`,
      },
      ...{ type: "reply", task: asked.task, reply_to: asked.id, full_text: result.fullText },
      refs: JSON.stringify([{ ref: taskRef(task.id), checked: true }]),
      content: JSON.stringify(result.summary),
    },
    hasRoom ? [asked.sender] : [],
  );
  close(world, asked, reply.id);
}
