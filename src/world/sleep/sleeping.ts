import { checkEventTypes } from "../../kernel/event-types.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toDuration, toMoment, toMs, toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { WakeReason } from "../../protocol/records/sleep.ts";
import { messageRef } from "../../protocol/references.ts";
import type { MemberCaller, Rule, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { readLog, seqOf } from "../log/read.ts";
import { topicsOfFilter, watch, watchersOf } from "../log/watchers.ts";
import { raise } from "../mail/alerts.ts";
import { takeNewMail } from "../mail/inboxes.ts";
import { mailTopic } from "../mail/messages.ts";
import { standIn } from "../members/callers.ts";
import { nameOf } from "../members/directory.ts";
import { memberTopic } from "../members/membership.ts";
import { setAgentTimer } from "../members/objects.ts";
import { callerMay } from "../members/roles.ts";
import { namedRun } from "../tasks/run-rows.ts";
import { type SleepRow, sleepOf, sleepView, termsOf, wake, wakeOf, wakeTopic } from "./wakes.ts";
import { hasMoreWork, lookForWork } from "./work.ts";

export const sleep: Rule<"me.sleep"> = (world, caller, terms) => {
  const { events } = terms;
  const until = terms.until === undefined ? null : toMoment(terms.until, world.now);
  if (until !== null && until > world.now + limits.deadlineMaxMs)
    refuseField("unacceptable", "until", `must be within ${toDuration(limits.deadlineMaxMs)}`);
  if (events && !callerMay(caller, "events.list"))
    refuseField("not_permitted", "events", "needs a role that may call events.list");
  checkEventTypes(events?.types, "events.types");
  if (events?.run !== undefined) namedRun(world, events.run);
  const after = events?.cursor === undefined ? undefined : seqOf(world, events.cursor);

  const { seq } = emit(world, "agent.slept", caller.id, {
    data: { until: toTime(until) },
    audience: { scopes: [`member:${caller.id}`] },
  });
  world.sql.run(
    "INSERT OR REPLACE INTO sleeps (member, seq, since, until, terms) VALUES (?, ?, ?, ?, ?)",
    ...[caller.id, seq, world.now, until, JSON.stringify(terms)],
  );
  rouse(world, caller.id, after);
  if (sleepOf(world, caller.id)?.wake === null) setAgentTimer(world, caller.id, "sleep", "", until);
  return sleepView(world, caller.id);
};

export const awaitWake: Rule<"me.wake"> = (world, { id }) => {
  const view = sleepView(world, id);
  return view.wake ? view : new NotYet(view, [wakeTopic(id), memberTopic(id)]);
};

/** Wakes a sleeper with every reason that holds, or else files it under what may bring one. Events count from `after`. */
export function rouse(world: World, member: string, after?: number): void {
  const row = sleepOf(world, member);
  const terms = termsOf(row);
  if (!row || !terms || row.wake !== null) return;
  const sleeper = standIn(world, member);
  const topics = [memberTopic(member)];
  if (sleeper?.kind === "member") {
    const work = lookForWork(world, sleeper, terms);
    const reasons: WakeReason[] = [
      ...(row.until !== null && row.until <= world.now
        ? [{ type: "time", ref: null, detail: "The time has come." } as const]
        : []),
      ...(terms.mail ? mailFor(world, sleeper) : []),
      ...work.reasons,
      ...eventFor(world, sleeper, row, after),
    ];
    if (reasons.length > 0) {
      wake(world, member, reasons);
      return;
    }
    topics.push(
      ...work.topics,
      ...(terms.mail ? [mailTopic(member)] : []),
      ...(terms.events ? topicsOfFilter(terms.events) : []),
    );
  }
  watch(world, member, topics, row.seq);
}

function mailFor(world: World, sleeper: MemberCaller): WakeReason[] {
  const [first, ...more] = takeNewMail(world, sleeper);
  const detail = more.length > 0 ? `${more.length + 1} messages have come.` : "A message has come.";
  return first === undefined ? [] : [{ type: "mail", ref: messageRef(first), detail }];
}

/**
 * What has happened during the sleep is read to its end, as it is one transaction's. If there is too
 * much from before it to look through, the sleeper is woken to look for itself.
 */
function eventFor(
  world: World,
  sleeper: MemberCaller,
  row: SleepRow,
  after: number | undefined,
): WakeReason[] {
  const events = termsOf(row)?.events;
  if (!events || after === undefined || !callerMay(sleeper, "events.list")) return [];
  const read = (seq: number) =>
    readLog(world, sleeper, { ...events, after: seq, limit: 1, othersOnly: true }, (one) => one);
  let page = read(after);
  while (page.items.length === 0 && page.hasMore && after >= row.seq)
    page = read(seqOf(world, page.cursor));
  const [event] = page.items;
  if (event)
    return [
      { type: "event", ref: `event://${event.seq}`, detail: `${event.type} of ${event.subject}.` },
    ];
  return page.hasMore
    ? [{ type: "event", ref: null, detail: "Much has happened. Read the log from your cursor." }]
    : [];
}

/** One ready task wakes one sleeper, the one that has slept longest. */
export function rouseForWork(world: World, topic: string): void {
  if (!hasMoreWork(world, topic)) return;
  for (const member of watchersOf(world, topic)) {
    rouse(world, member);
    if (!hasMoreWork(world, topic)) return;
  }
}

/** The agent's alarm has rung: for the end of its sleep or, after a wake, because it has not slept again. */
export function ringSleeper(world: World, member: string): void {
  const row = sleepOf(world, member);
  const last = wakeOf(row);
  if (!row || !last) {
    rouse(world, member);
    return;
  }
  // A schedule may have woken it at this same ring.
  const repeatAfter = termsOf(row)?.repeatAfter;
  if (repeatAfter === undefined || Date.parse(last.at) + toMs(repeatAfter) > world.now) return;
  if (row.repeats < limits.wakeRepeats) {
    world.sql.run("UPDATE sleeps SET repeats = repeats + 1 WHERE member = ?", member);
    wake(world, member, last.reasons);
  } else {
    const name = nameOf(world, member);
    const text = `${quote(name)} was woken ${row.repeats + 1} times, and has not gone back to sleep. Its process may be broken.`;
    raise(world, { reason: "wake_ignored", subject: member, name, text });
  }
}

export function forgetSleep(world: World, member: string): void {
  world.sql.run("DELETE FROM sleeps WHERE member = ?", member);
  watch(world, member, []);
}
