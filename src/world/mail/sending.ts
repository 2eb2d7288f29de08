import { overLimit, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { limits } from "../../protocol/limits.ts";
import { messageRef } from "../../protocol/references.ts";
import type { Caller, World } from "../context.ts";
import { asEvidence, resolveAll } from "../findings/evidence.ts";
import { checkConfident } from "../findings/sharing.ts";
import { resolveScope } from "../members/scopes.ts";
import { holdBackOrRefuse, sealFor, storedSeal } from "../seals.ts";
import { shortened } from "../sharing/long-text.ts";
import { visibleTask } from "../tasks/rows.ts";
import { countHop } from "./loops.ts";
import { audienceOfMessage, deliver, type MessageRow, visibleMessage } from "./messages.ts";
import { recipientsOf } from "./recipients.ts";

export function send(world: World, caller: Caller, input: Parsed<"messages.send">): MessageRow {
  const { type, task = caller.attempt?.task, replyTo, confidence } = input;
  const answered = replyTo === undefined ? undefined : visibleMessage(world, caller, replyTo);
  if (replyTo !== undefined && !answered)
    refuseField("not_found", "replyTo", `${quote(replyTo)} is no message that you may read`);
  const { recipient, members } = recipientsOf(world, caller, input.to, answered);
  const full = members.find((member) => member.unread >= limits.unreadPerMember);
  if (full) {
    const message = `reaches ${quote(full.name)}, who has ${limits.unreadPerMember} messages to acknowledge; wait until it has`;
    refuseField("limit_reached", "to", message, overLimit("unreadPerMember"));
  }
  if (task !== undefined && !visibleTask(world, caller, task))
    refuseField("not_found", "task", `${quote(task)} is not the id of a task in this world`);
  if (type === "finding") checkConfident(caller, confidence);
  const references = resolveAll(world, caller, input.references, "references").map(asEvidence);
  if (input.scope === "shareable")
    refuseField(
      "unacceptable",
      "scope",
      "cannot be shareable for mail; name a task of the partner's run as task",
    );
  const scope = input.scope === undefined ? null : resolveScope(world, caller, input.scope);
  countHop(world, caller, members);

  const id = world.newId("l");
  const seal = sealFor(world, caller);
  const envelope = {
    id,
    sender: caller.id,
    recipient,
    scope,
    readers: "[]",
    task: task ?? null,
    seal: storedSeal(seal),
  };
  const holder = { id, author: caller.id, audience: audienceOfMessage(envelope) };
  const { text, fullText } =
    typeof input.content === "string"
      ? shortened(world, input.content, holder)
      : { text: input.content, fullText: null };
  holdBackOrRefuse(world, seal, messageRef(id));
  const body = {
    urgent: Number(input.urgent || input.replyWithin !== undefined),
    full_text: fullText,
    refs: JSON.stringify(references),
    content: JSON.stringify(text),
  };
  const message = { ...envelope, ...body, type, reply_to: replyTo, confidence };
  return deliver(
    world,
    message,
    members.map((member) => member.id),
  );
}
