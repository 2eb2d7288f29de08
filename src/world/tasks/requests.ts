import type { Step } from "../../kernel/step.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Request } from "../../protocol/records/requests.ts";

export interface RequestRow {
  task: string;
  number: number;
  id: string;
  kind: Request["kind"];
  action: string | null;
  effect: string | null;
  fingerprint: string;
  errand: string | null;
  outcome: Request["outcome"];
  answered_by: string | null;
  expires_at: number;
  used: number;
  text: string;
  details: string;
  answer: string | null;
  output: string | null;
}

export function requestsOf(step: Step, task: string): RequestRow[] {
  if (step.sql.isEmpty("requests")) return [];
  return step.sql.all("SELECT * FROM requests WHERE task = ? ORDER BY number", task);
}

/** A grant expires by the clock alone: nothing is waiting for that. */
export function requestView(step: Step, row: RequestRow): Request {
  const { id, kind, text, action } = row;
  const hasLapsed = row.outcome === "approved" && !row.used && row.expires_at <= step.now;
  return {
    id,
    kind,
    text,
    action,
    details: JSON.parse(row.details),
    task: row.errand,
    outcome: hasLapsed ? "expired" : row.outcome,
    answer: hasLapsed ? "It was approved, and the grant expired unused." : row.answer,
    output: JSON.parse(row.output ?? "null"),
    by: row.answered_by,
    expiresAt: toTime(row.expires_at),
    used: row.used === 1,
  };
}
