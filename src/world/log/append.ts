import type { EventType } from "../../protocol/records/events.ts";
import type { Emitted, World } from "../context.ts";
import type { Audience } from "../visibility.ts";

/** Woken by every event. */
export const LOG_TOPIC = "log";

/** Ids, versions and states. Free text stays in its record, where it can be erased. */
export type EventData = Record<string, string | number | boolean | null | undefined>;

interface Details {
  data?: EventData;
  run?: string | undefined;
  audience?: Audience;
}

export function emit(
  world: World,
  type: EventType,
  subject: string,
  details: Details = {},
): Emitted {
  const { actor, authority, cause } = world.agency;
  const { seq } = world.sql.one<{ seq: number }>(
    `INSERT INTO events (type, at, actor, authority, cause, subject, run, audience, data)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING seq`,
    type,
    world.now,
    actor,
    authority,
    cause,
    subject,
    details.run ?? null,
    details.audience ? JSON.stringify(details.audience) : null,
    JSON.stringify(details.data ?? {}),
  );
  const event = { seq, type, subject };
  world.cascade.unanswered.push(event);
  world.wake(LOG_TOPIC);
  return event;
}

export function lastSeq(world: World): number {
  return world.sql.one<{ seq: number }>("SELECT coalesce(max(seq), 0) AS seq FROM events").seq;
}
