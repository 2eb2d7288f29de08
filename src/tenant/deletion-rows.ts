import { deliveryTopic, isDelivered } from "../kernel/outbox.ts";
import { refuse } from "../kernel/refusal.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import { toTime } from "../protocol/durations.ts";
import type { Deletion } from "../protocol/records/archives.ts";

export interface Doomed {
  id: string;
  folded_name: string | null;
  name: string;
}

export interface DeletionRow extends Doomed {
  requested_by: string;
  requested_at: number;
}

export const causeOf = (id: string) => `delete:${id}`;

export const deletionById = (step: Step, id: string) =>
  step.sql.first<DeletionRow>("SELECT * FROM deletions WHERE id = ?", id);

/** With no name, it is the tenant's own. */
export const lastDeletion = (step: Step, foldedName: string | null) =>
  step.sql.first<DeletionRow>(
    "SELECT * FROM deletions WHERE folded_name IS ? ORDER BY seq DESC LIMIT 1",
    foldedName,
  );

export const isBeingDeleted = (step: Step) => lastDeletion(step, null) !== undefined;

export function pendingDeletion(step: Step, foldedName: string): Doomed | undefined {
  const row = lastDeletion(step, foldedName);
  return row && !isDelivered(step.sql, causeOf(row.id)) ? row : undefined;
}

export function record(step: Step, by: string, { id, folded_name, name }: Doomed): DeletionRow {
  return step.sql.one<DeletionRow>(
    "INSERT INTO deletions VALUES (NULL, ?, ?, ?, ?, ?) RETURNING *",
    ...[id, folded_name, name, by, step.now],
  );
}

export function awaited(step: Step, row: DeletionRow | undefined): Deletion | NotYet<Deletion> {
  if (!row) refuse("not_found", "Nobody has asked to delete that.");
  const view = deletionView(step, row);
  return view.state === "pending" ? new NotYet(view, [deliveryTopic(causeOf(row.id))]) : view;
}

export function deletionView(step: Step, row: DeletionRow): Deletion {
  const isDone = row.folded_name !== null && isDelivered(step.sql, causeOf(row.id));
  return {
    id: row.id,
    name: row.name,
    state: isDone ? "deleted" : "pending",
    requestedBy: row.requested_by,
    requestedAt: toTime(row.requested_at),
  };
}
