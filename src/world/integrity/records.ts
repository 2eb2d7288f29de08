import { LANE } from "../../kernel/outbox.ts";
import { stateRef } from "../../protocol/references.ts";
import { type Survey, timerFor } from "./surveys.ts";

/** A first failure may only mean that a bundle had to be loaded. */
const FAILURES_LET_PASS = 2;

const byId = { columns: "id", subject: ({ id }: { id: string }) => id };

/** For a row whose `seq` is that of the event which made it. Moved events are checked from their side. */
const lacksEvent = (type: string) => `it.seq >= (SELECT min(seq) FROM events)
  AND NOT EXISTS (SELECT 1 FROM events WHERE seq = it.seq AND type = '${type}')`;

export const worlds: Survey<{ id: string }> = {
  table: "world",
  key: ["only"],
  cost: "member_count",
  ...byId,
  invariants: [
    {
      check: "records",
      brokenIf: "it.member_count != (SELECT count(*) FROM members WHERE state != 'retired')",
      detail: "Its count of members is not that of its members.",
    },
  ],
};

export const members: Survey<{ id: string }> = {
  table: "members",
  key: ["id"],
  cost: "1 + unread",
  ...byId,
  invariants: [
    {
      check: "records",
      brokenIf: `it.state != 'retired' AND it.unread != (
        SELECT count(*) FROM inboxes JOIN messages ON seq = message WHERE member = it.id)`,
      detail: "Its count of unread mail is not that of its inbox (G13).",
    },
    {
      check: "records",
      brokenIf: `it.state != 'active'
        AND EXISTS (SELECT 1 FROM attempts WHERE executor = it.id AND ended_at IS NULL)
        AND NOT ${timerFor("leaver", "it.id")}`,
      detail: "It is revoked or retired, and still holds an attempt.",
    },
    {
      check: "hanging",
      brokenIf: `it.state != 'retired'
        AND it.alarm_at IS NOT (SELECT min(due_at) FROM agent_timers WHERE member = it.id)`,
      detail: "Its alarm is not set for its next sleep or schedule (G13).",
    },
  ],
};

export const entries: Survey<{ key: string; scope: string }> = {
  table: "entries",
  key: ["key", "scope"],
  columns: "key, scope",
  subject: stateRef,
  invariants: [
    {
      check: "records",
      brokenIf: `it.current IS NOT (
        SELECT max(version) FROM entry_versions WHERE key = it.key AND scope = it.scope)`,
      detail: "Its current version is not its latest.",
    },
  ],
};

export const entryVersions: Survey<{ key: string; scope: string; version: number }> = {
  table: "entry_versions",
  key: ["key", "scope", "version"],
  columns: "key, scope, version",
  subject: stateRef,
  invariants: [
    { check: "log", brokenIf: lacksEvent("state.changed"), detail: "No event wrote it." },
    {
      check: "records",
      brokenIf: "NOT EXISTS (SELECT 1 FROM entries WHERE key = it.key AND scope = it.scope)",
      detail: "It is a version of no entry.",
    },
  ],
};

export const findings: Survey<{ id: string }> = {
  table: "findings",
  key: ["seq"],
  ...byId,
  invariants: [
    { check: "log", brokenIf: lacksEvent("finding.proposed"), detail: "No event proposed it." },
  ],
};

export const rooms: Survey<{ id: string }> = {
  table: "rooms",
  key: ["seq"],
  ...byId,
  invariants: [
    {
      check: "hanging",
      brokenIf: `it.closed_at IS NULL AND NOT ${timerFor("room", "it.id")}`,
      detail: "It is open, and no timer will close it (G14).",
    },
  ],
};

export const schedules: Survey<{ id: string }> = {
  table: "schedules",
  key: ["folded_name"],
  ...byId,
  invariants: [
    {
      check: "hanging",
      brokenIf: `it.next_at IS NOT NULL AND NOT it.paused AND NOT ${timerFor("schedule", "it.id")}
        AND NOT EXISTS (SELECT 1 FROM agent_timers
          WHERE member = it.agent AND kind = 'schedule' AND subject = it.id)`,
      detail: "It has a next firing, and no timer will make it.",
    },
  ],
};

export const timers: Survey<{ kind: string; subject: string }> = {
  table: "timers",
  key: ["kind", "subject"],
  columns: "kind, subject",
  subject: ({ kind, subject }) => `timer:${kind}${subject && `:${subject}`}`,
  invariants: [
    {
      check: "hanging",
      brokenIf: `it.failures > ${FAILURES_LET_PASS}`,
      detail: "It keeps failing. The service's log has the error.",
    },
  ],
};

export const outbox: Survey<{ destination: string }> = {
  table: "outbox",
  key: ["id"],
  columns: "destination",
  subject: ({ destination }) => destination,
  invariants: [
    {
      check: "hanging",
      brokenIf: `it.due_at IS NULL AND ${LANE} = 'inside'`,
      detail: "A message to this object was given up on. The service's log has the error.",
    },
  ],
};
