import { marksIn } from "../calls.ts";
import { named, timeOf } from "./model.ts";

// Clients never repeat what they read, so a mark in an answer was put there by the service. Each rule
// takes the call that wrote a mark and a later answer that has it, and says whether that is a leak.

/** Within a sub-agent's attempt, a member is both itself and the sub-agent. */
const selvesOf = ({ member, attempt }) => [member?.id, attempt?.agent].filter(Boolean);
const isSame = (one, other) => selvesOf(one).some((id) => selvesOf(other).includes(id));
const mayHaveRole = ({ member, attempt }, role) => member.role === role || attempt?.task.runsAs;

function isOnTask({ attempt }, id) {
  return attempt?.task.id === id || attempt?.task.subject?.id === id;
}

function isOutOfScope(model, { caller: author, input }, mark, reader) {
  const { scope } = input.entries?.find(({ value }) => marksIn(value)[0] === mark) ?? input;
  // An entry's owner sees it whatever its scope, and that is whoever made its first version.
  const isOwner = model.entries.some(
    ({ value, owner }) => marksIn(value)[0] === mark && selvesOf(reader).includes(owner.id),
  );
  if (isOwner) return false;
  if (scope === "role")
    return !author.attempt?.task.runsAs && !mayHaveRole(reader, author.member.role);
  return scope === "task" && !isOnTask(reader, author.attempt.task.id);
}

function isOthersMail(model, { input }, reader) {
  // A question that is not answered goes on to others.
  if (input.replyWithin) return false;
  if (input.to?.startsWith("role:")) return !mayHaveRole(reader, input.to.slice("role:".length));
  const to = input.to ?? model.messages.find(({ id }) => id === input.replyTo).from.id;
  return !selvesOf(reader).includes(to);
}

function isDraft(model, { caller: { attempt } }, reader, at) {
  const end = attempt && model.endOf(attempt.task.id);
  return end && at < timeOf(end) && !isOnTask(reader, attempt.task.id);
}

function isOutsideRoom({ calls }, { input }, reader) {
  const room = calls("rooms.create").find(({ output }) => output?.id === input.id);
  return ![room.caller.member.id, ...room.input.members].includes(reader.member.id);
}

function isSealed(model, { caller: { attempt } }, reader, at) {
  if (!attempt || !model.tasks.has(attempt.task.id)) return false;
  const hasBeenIn = (seat) =>
    [...model.attempts.values()].some(
      ({ executor, task }) => executor === reader.member.id && model.lineageOf(task).includes(seat),
    );
  return model.lineageOf(attempt.task.id).some((seat) => {
    const unsealing = model.eventsOn(seat).find(({ type }) => type === "task.unsealed");
    return model.drafts.get(seat)?.blind && unsealing && at < timeOf(unsealing) && !hasBeenIn(seat);
  });
}

function leakOf(model, origin, mark, call, at) {
  const reader = call.caller;
  const { operation } = origin;
  if (origin.caller.tenant !== reader.tenant) return "another tenant's data is hidden";
  if (isSame(origin.caller, reader)) return undefined;
  if (operation === "trajectory.append") return "private space is hidden";
  if (!reader.member) return undefined;
  if (origin.input.scope || origin.input.entries)
    if (isOutOfScope(model, origin, mark, reader)) return "a scope holds";
  if (operation === "messages.send" && isOthersMail(model, origin, reader))
    return "another's mail is hidden";
  if (operation === "artifacts.put" && isDraft(model, origin, reader, at))
    return "a draft is hidden";
  if (operation === "rooms.say" && isOutsideRoom(model, origin, reader))
    return "a room's talk is hidden";
  // Any person may answer a question without claiming it, and so is shown it.
  if (operation === "attempts.ask" && reader.member.kind === "person" && !reader.attempt)
    return undefined;
  return isSealed(model, origin, reader, at) ? "blind work is sealed" : undefined;
}

/** G10, over every answer and refusal on every route. */
export function checkSecrecy(model, fail) {
  for (const call of model.history) {
    for (const { text = "", answeredAt } of call.tries) {
      for (const mark of new Set(marksIn(text))) {
        const origin = model.originOf(mark);
        const leak = origin && leakOf(model, origin, mark, call, answeredAt);
        if (leak) fail("G10", leak, `${named(call)} was shown ${mark} of ${named(origin)}`);
      }
    }
  }
}
