import { answersTo, named } from "./model.ts";

/** Every member may see these, if they are not about blind work. */
const OPEN = ["run.started", "run.ended", "agent.created", "task.created", "task.claimed"];

const seqOf = (cursor) => Number(cursor?.split(".")[1] ?? 0);
const gistOf = ({ seq, type, at, actor, subject }) => [seq, type, at, actor, subject].join(" ");

/** G7: the log is whole, and each event names who did it and why. */
export function checkLog({ log, claims, attempts }, fail) {
  for (const [at, { seq, actor, authority, cause }] of log.entries()) {
    if (seq !== at + 1) return fail("G7", "the log has no gap", `${seq} stands at ${at + 1}`);
    const [kind, what] = cause.split(":");
    if (!actor || !authority || !what || (kind === "event" && !(Number(what) < seq)))
      fail("G7", "an event names its actor, authority and cause", `event ${seq}`);
  }
  for (const { call, attempt } of claims) {
    const { id, role } = call.caller.member;
    const start = attempts.get(attempt.id)?.start;
    if (start && (start.actor !== id || start.authority !== `role:${role}`))
      fail("G7", "an event is put down to its caller", `event ${start.seq} of ${named(call)}`);
  }
}

/** Each page that a reader got is the log from its cursor to the next, less what it may not see. */
export function checkPages(model, fail) {
  const { log, tasks, lineageOf } = model;
  const isOpen = ({ type, subject }) =>
    OPEN.includes(type) &&
    !(tasks.has(subject) && lineageOf(subject).some((id) => tasks.get(id).blind));
  for (const { call, output } of answersTo(model.calls("events.list"))) {
    const shown = new Set(output.items.map(({ seq }) => seq));
    const due = log
      .slice(seqOf(call.input.cursor), seqOf(output.cursor))
      .filter((event) => !call.caller.member || shown.has(event.seq) || isOpen(event));
    if (String(due.map(gistOf)) !== String(output.items.map(gistOf)))
      fail("G7", "a reader gets each event once, in order", named(call));
  }
}
