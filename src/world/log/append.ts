import { setTimer } from "../../kernel/timers.ts";
import type { EventType } from "../../protocol/records/events.ts";
import type { Emitted, World } from "../context.ts";
import { stillSealed } from "../seals.ts";
import type { Audience } from "../visibility.ts";

/** Woken by every event. */
export const LOG_TOPIC = "log";

/** The search index follows the log so many events at a time, and is less than three times that behind. */
export const INDEX_EVERY = 500;

/** Ids, versions and states. Free text stays in its record, where it can be erased. */
export type EventData = Record<string, string | string[] | number | boolean | null | undefined>;

interface Details {
  data?: EventData;
  run?: string | undefined;
  audience?: Audience | undefined;
}

export function emit(
  world: World,
  type: EventType,
  subject: string,
  details: Details = {},
): Emitted {
  const { actor, authority, cause } = world.agency;
  const seq = lastSeq(world) + 1;
  world.sql.run(
    `INSERT INTO events (seq, type, at, actor, authority, cause, subject, run, audience, data)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    seq,
    type,
    world.now,
    actor,
    authority,
    cause,
    subject,
    details.run ?? null,
    frozen(world, details.audience ?? {}),
    JSON.stringify(details.data ?? {}),
  );
  newest(world).seq = seq;
  const event = { seq, type, subject, run: details.run };
  world.cascade.unanswered.push(event);
  world.cascade.untold.push(event);
  world.wake(LOG_TOPIC);
  if (seq % INDEX_EVERY === 0) setTimer(world, "index", "", world.now);
  return event;
}

/** An event's audience never changes, so no unsealing opens it. */
function frozen(world: World, { seal = [], ...audience }: Audience): string | null {
  const seats = stillSealed(world, seal);
  const stored = JSON.stringify(seats.length > 0 ? { ...audience, seats } : audience);
  return stored === "{}" ? null : stored;
}

export const lastSeq = (world: World) => newest(world).seq;

/** Only `emit` adds to the log. */
function newest({ sql }: World): { seq: number } {
  const query = "SELECT coalesce(max(seq), 0) AS seq FROM events";
  return sql.tracked("newest event", () => sql.one(query));
}
