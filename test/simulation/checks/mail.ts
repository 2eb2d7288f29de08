import { wasRefused } from "../calls.ts";
import { answersTo, LATENESS_MS, named, timeOf } from "./model.ts";

/** G13: an inbox has, in order, what was sent to it and not acknowledged. */
export function checkInboxes(model, fail) {
  const acks = Map.groupBy(
    model.calls("messages.ack"),
    (call) => `${call.caller.member.id} ${call.input.id}`,
  );
  const sent = Map.groupBy(model.done("messages.send"), (call) => call.input.to);
  // Mail from blind work is announced again when it is let go.
  const posting = (id) => model.eventsOn(id).findLast(({ type }) => type === "message.sent");
  const isHeld = ({ output }) => output.sealed && model.eventsOn(output.id).length < 2;
  for (const { call, sentAt, answeredAt, output } of answersTo(model.calls("messages.inbox"))) {
    const reader = call.caller.member.id;
    const acksOf = (id) => acks.get(`${reader} ${id}`) ?? [];
    const ids = output.items.map(({ id }) => id);
    if (ids.some((id) => acksOf(id).some(({ doneAt }) => doneAt < sentAt)))
      fail("G13", "acknowledged mail stays away", named(call));
    const seqs = ids.map((id) => model.eventsOn(id)[0]?.seq);
    if (seqs.some((seq, at) => seq < seqs[at - 1])) fail("G13", "mail is in order", named(call));
    if (output.hasMore || call.input.cursor) continue;
    for (const send of sent.get(reader) ?? []) {
      const { id } = send.output;
      const mayBeAcked = acksOf(id).some((ack) => ack.sentAt <= answeredAt && !wasRefused(ack));
      const isDue = posting(id) && !isHeld(send) && timeOf(posting(id)) < sentAt;
      if (isDue && !mayBeAcked && !ids.includes(id))
        fail("G13", "mail comes until it is acknowledged", `${named(call)} lacks ${named(send)}`);
    }
  }
}

const ENDS_SLEEP = ["agent.woke", "agent.slept", "agent.retired", "token.revoked"];

/** G13: a sleep ends at its time, and at once for mail. */
export function checkSleeps(model, fail) {
  const sent = Map.groupBy(model.done("messages.send"), (call) => call.input.to);
  for (const { subject, seq, data } of model.events("agent.slept")) {
    const end = model
      .eventsOn(subject)
      .find((one) => one.seq > seq && ENDS_SLEEP.includes(one.type));
    const endedAt = end ? timeOf(end) : Infinity;
    if (data.until && endedAt > Date.parse(data.until) + LATENESS_MS)
      fail("G13", "a sleeper is woken at its time", `the sleep of event ${seq}`);
    if (end?.data.reasons?.includes("time") && endedAt < Date.parse(data.until))
      fail("G13", "a sleeper is not woken early", `the sleep of event ${seq}`);
    for (const { output, caller } of sent.get(subject) ?? []) {
      const [posting] = model.eventsOn(output.id);
      const isForSleeper = !output.sealed && caller.member.id !== subject && posting?.seq > seq;
      if (isForSleeper && endedAt > timeOf(posting))
        fail("G13", "mail wakes a sleeper", `the sleep of event ${seq} outlasted ${output.id}`);
    }
  }
}

export function checkSchedules({ events, done, eventsOn }, fail) {
  const firings = Map.groupBy(
    events("schedule.fired"),
    ({ subject, data }) => `${subject} ${data.scheduledAt}`,
  );
  for (const [firing, all] of firings)
    if (all.length > 1) fail("G13", "a time has one firing", firing);
  for (const call of done("schedules.create")) {
    const isOver = ({ type }) => type !== "schedule.declared";
    if (!eventsOn(call.output.id).some(isOver)) fail("G13", "a schedule fires", named(call));
  }
}
