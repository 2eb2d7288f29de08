import { limits } from "../../protocol/limits.ts";
import { asWorld, type World } from "../context.ts";
import { emit } from "../log/append.ts";
import { everyone, memberById } from "../members/directory.ts";
import { notify } from "./messages.ts";

export interface Alert {
  reason:
    | "mail_loop"
    | "reply_late"
    | "wake_ignored"
    | "firing_unclaimed"
    | "firing_failed"
    | "firing_refused"
    | "model_failed"
    | "remote_failed"
    | "skill_failed"
    | "size_warning"
    | "world_full"
    | "retention_failed"
    | "erasure_failed"
    | "delivery_failed";
  /** The id of the record that needs looking at, and the name that it goes by. */
  subject: string;
  name: string;
  text: string;
  refs?: string[];
  run?: string;
  /** A member that is told too, though it is no person. */
  owner?: string;
}

/** Alerts that go unread must not fill an inbox, since that would refuse all mail that reaches it. */
const ROOM_FOR_ALERTS = limits.unreadPerMember / 2;

export const peopleIn = (world: World) =>
  everyone(world, limits.listItems, "person").map(({ id }) => id);

/** Something needs a person. The world's people get mail, and a tenant hears of it from the log or a webhook. */
export function raise(
  world: World,
  { reason, subject, name, text, refs = [], run, owner }: Alert,
): void {
  emit(asWorld(world), "alert.raised", subject, { run, data: { reason, name } });
  for (const id of new Set([...peopleIn(world), ...(owner ? [owner] : [])]))
    if ((memberById(world, id)?.unread ?? 0) < ROOM_FOR_ALERTS) notify(world, id, text, refs);
}
