import { answersTo, LATENESS_MS, named, timeOf } from "./model.ts";

/** G14. */
export function checkRooms({ done, calls, events, eventsOn }, fail) {
  for (const { subject } of events("room.opened")) {
    const closings = eventsOn(subject).filter(({ type }) => type === "room.closed");
    if (closings.length !== 1) fail("G14", "a room closes once", subject);
  }
  for (const { output: room } of done("rooms.create")) {
    const closing = eventsOn(room.id).find(({ type }) => type === "room.closed");
    if (!closing || timeOf(closing) > Date.parse(room.expiresAt) + LATENESS_MS)
      fail("G14", "a room closes by its lifetime", room.id);
  }
  const heard = new Map();
  function hear(call, { seq, content }) {
    const place = `${call.input.id} ${seq}`;
    if ((heard.get(place) ?? content) !== content) fail("G14", "all hear one order", named(call));
    heard.set(place, content);
  }
  const said = Map.groupBy(done("rooms.say"), (call) => call.input.id);
  for (const call of done("rooms.say")) hear(call, call.output);
  for (const { call, sentAt, output } of answersTo(calls("rooms.messages"))) {
    const { items, state, hasMore } = output;
    for (const message of items) hear(call, message);
    const isMissing = (say) => say.doneAt < sentAt && say.output.seq > items.length;
    if (items.some(({ seq }, at) => seq !== at + 1))
      fail("G14", "a transcript has no gap", named(call));
    else if (state === "open" && !hasMore && said.get(call.input.id)?.some(isMissing))
      fail("G14", "a transcript has what was said", named(call));
  }
}
