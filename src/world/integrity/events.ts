import type { SqlValue } from "../../kernel/sql.ts";
import type { EventType } from "../../protocol/records/events.ts";
import type { EventRow } from "../bundles.ts";
import type { World } from "../context.ts";

// What an event says of the tables that must be true for ever after. In the SQL, ?1 is its subject,
// ?2 its data and ?3 its seq.

const task = (more = "1") => `tasks WHERE id = ?1 AND ${more}`;
const ended = (state: string) => task(`state = ${state} AND stop_reason = ?2 ->> 'stopReason'`);
const version = "artifact_versions WHERE path = ?1 AND version = ?2 ->> 'version'";

const ROWS: { [Type in EventType]?: string } = {
  "run.started": task("parent IS NULL"),
  "run.ended": ended("?2 ->> 'state'"),
  "task.created": task("kind = ?2 ->> 'kind' AND parent IS ?2 ->> 'parent'"),
  "task.claimed": "attempts WHERE id = ?2 ->> 'attempt' AND task = ?1 AND number = ?2 ->> 'number'",
  "task.returned": "attempts WHERE id = ?2 ->> 'attempt' AND outcome = ?2 ->> 'outcome'",
  "task.completed": ended("'completed'"),
  "task.partial": ended("'partial'"),
  "task.failed": ended("'failed'"),
  "task.cancelled": ended("'cancelled'"),
  "task.skipped": ended("'skipped'"),
  "attempt.ended": "attempts WHERE id = ?1 AND outcome = ?2 ->> 'outcome'",
  "artifact.drafted": version,
  "artifact.published": `${version} AND published`,
  "state.changed": `entry_versions WHERE key = ?2 ->> 'key' AND scope = ?2 ->> 'scope'
    AND version = ?2 ->> 'version' AND seq = ?3 AND (value IS NULL) = ?2 ->> 'deleted'`,
  "finding.proposed": "findings WHERE id = ?1 AND seq = ?3",
  "finding.superseded": "findings WHERE id = ?1 AND superseded_by = ?2 ->> 'by'",
  "dispute.opened": "disputes WHERE id = ?1",
  "message.sent": "messages WHERE id = ?1",
  "agent.created": "members WHERE id = ?1",
  "agent.retired": "members WHERE id = ?1 AND state = 'retired'",
  "partner.created": "partners WHERE id = ?1",
  "room.opened": "rooms WHERE id = ?1",
  "room.closed": "rooms WHERE id = ?1 AND closed_at IS NOT NULL",
};

/** What is wrong with an event, or with the row that it speaks of. */
export function faultOf(world: World, event: EventRow): string | undefined {
  const { seq, type, subject, data, actor, authority, cause } = event;
  if (!actor || !authority || !cause)
    return `The event ${seq} lacks its actor, authority or cause (G7).`;
  const rows = ROWS[type as EventType];
  if (rows === undefined) return undefined;
  const values: SqlValue[] = [subject, data, seq];
  if (world.sql.first(`SELECT ?3 FROM ${rows}`, ...values)) return undefined;
  return `Its record is missing, or is not as the event ${seq}, ${type}, says.`;
}
