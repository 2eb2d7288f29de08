import type { Step } from "../../kernel/step.ts";
import type { AttemptOutcome } from "../../protocol/records/tasks.ts";

import { missing } from "./rows.ts";

export interface AttemptRow {
  id: string;
  task: string;
  number: number;
  member: string;
  executor: string;
  progressed_at: number;
  lease_ms: number;
  interruption: string | null;
  started_at: number;
  expires_at: number;
  ended_at: number | null;
  outcome: AttemptOutcome | null;
  reason: string | null;
  progress: string | null;
  usage: string;
}

const ATTEMPT_BY_ID = "SELECT * FROM attempts WHERE id = ?";

export const findAttempt = (step: Step, id: string) =>
  step.sql.row<AttemptRow>("attempts", ATTEMPT_BY_ID, id);
export const attemptRow = (step: Step, id: string) => findAttempt(step, id) ?? missing(id);

export function liveAttemptsOf(step: Step, member: string, count: number): AttemptRow[] {
  const query =
    "SELECT * FROM attempts WHERE executor = ? AND ended_at IS NULL ORDER BY id LIMIT ?";
  return step.sql.all<AttemptRow>(query, member, count);
}

/** In a query, the running tasks. */
export const RUNNING = `attempts INDEXED BY attempts_live
  CROSS JOIN tasks ON tasks.id = attempts.task AND attempts.ended_at IS NULL`;
