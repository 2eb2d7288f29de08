import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import type { Contract } from "../../protocol/records/results.ts";
import type {
  AttemptOutcome,
  FinalState,
  StopReason,
  TaskKind,
  TaskState,
} from "../../protocol/records/tasks.ts";

/** What decides a task's next move. Its texts, contract and result are read apart. */
export interface TaskRow {
  seq: number;
  id: string;
  run: string;
  parent: string | null;
  depth: number;
  key: string;
  kind: TaskKind;
  state: TaskState;
  queue: string;
  role: string | null;
  skill: string | null;
  assignee: string | null;
  priority: number;
  lease_ms: number;
  max_attempts: number;
  backoff_ms: number;
  deadline: number | null;
  open_dependencies: number;
  open_children: number;
  not_before: number | null;
  attempts: number;
  failures: number;
  lost_leases: number;
  attempt: string | null;
  stop_state: FinalState | null;
  stop_reason: StopReason | null;
  stop_by: string | null;
  stop_at: number | null;
  created_by: string;
  created_at: number;
  ended_at: number | null;
  stop_detail: string | null;
}

const BY_ID = `SELECT seq, id, run, parent, depth, key, kind, state, queue, role, skill, assignee,
  priority, lease_ms, max_attempts, backoff_ms, deadline, open_dependencies, open_children,
  not_before, attempts, failures, lost_leases, attempt, stop_state, stop_reason, stop_by, stop_at,
  created_by, created_at, ended_at, stop_detail FROM tasks WHERE id = ?`;

export const findTask = (step: Step, id: string) => step.sql.first<TaskRow>(BY_ID, id);

/** For an id that the world itself holds. */
export const taskRow = (step: Step, id: string) => step.sql.one<TaskRow>(BY_ID, id);

/** For an id that a caller gave. */
export function namedTask(step: Step, id: string): TaskRow {
  return (
    findTask(step, id) ??
    refuse("not_found", `There is no task ${quote(id)}. Give its id, such as t_1a2b, not its key.`)
  );
}

export function contractOf(step: Step, id: string): Contract {
  const row = step.sql.one<{ contract: string }>("SELECT contract FROM tasks WHERE id = ?", id);
  return JSON.parse(row.contract);
}

export interface AttemptRow {
  id: string;
  task: string;
  number: number;
  member: string;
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
  step.sql.first<AttemptRow>(ATTEMPT_BY_ID, id);
export const attemptRow = (step: Step, id: string) => step.sql.one<AttemptRow>(ATTEMPT_BY_ID, id);

export function liveAttemptsOf(step: Step, member: string, count: number): AttemptRow[] {
  const query = "SELECT * FROM attempts WHERE member = ? AND ended_at IS NULL ORDER BY id LIMIT ?";
  return step.sql.all<AttemptRow>(query, member, count);
}

export interface RunRow {
  seq: number;
  id: string;
  key: string | null;
  fingerprint: string | null;
  result_from: string | null;
  task_count: number;
  edge_count: number;
  events_after: number;
  counts: string;
  usage: string;
  metadata: string | null;
}

export function namedRun(step: Step, id: string): RunRow {
  const run = step.sql.first<RunRow>("SELECT * FROM runs WHERE id = ?", id);
  if (run) return run;
  const task = findTask(step, id);
  const fix = task ? `That is a task of the run ${task.run}.` : "List the runs for their ids.";
  refuse("not_found", `There is no run ${quote(id)}. ${fix}`);
}
