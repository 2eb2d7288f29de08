import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote } from "../../kernel/suggestions.ts";
import { defaults } from "../../protocol/limits.ts";
import type { Member } from "../../protocol/records/members.ts";
import type { ProposedTask } from "../../protocol/records/plans.ts";
import type { Contract, Result } from "../../protocol/records/results.ts";
import type {
  BlockReason,
  FinalState,
  StopReason,
  TaskKind,
  TaskState,
} from "../../protocol/records/tasks.ts";
import { type TaskTexts, withTexts } from "../bundles.ts";
import type { Caller, World } from "../context.ts";
import { aboutTask, canSee } from "../visibility.ts";

export interface Address {
  role: string | null;
  skill: string | null;
  /** A member's id. */
  assignee: string | null;
}

/** The settings of a task that no query needs. */
export interface Policy
  extends Pick<
    ProposedTask,
    | "onFailure"
    | "guards"
    | "preempt"
    | "concurrencyKey"
    | "paths"
    | "repository"
    | "budget"
    | "reserve"
    | "blind"
    | "strict"
    | "room"
    | "nature"
    | "quorum"
  > {
  /** On a run's root. */
  topology?: "adaptive" | undefined;
  /** Who gets it if its worker fails, until that has happened. */
  replacement?: Address | undefined;
  /** On a dispute's task: the dispute, and the members who may not judge it. */
  dispute?: { id: string; parties: string[] } | undefined;
}

/** What decides a task's next move. Its texts, contract and result are read apart. */
export interface TaskRow extends Address {
  seq: number;
  id: string;
  run: string;
  parent: string | null;
  depth: number;
  key: string;
  kind: TaskKind;
  state: TaskState;
  queue: string;
  needs: Member["kind"] | null;
  runs_as: string | null;
  errand: "gate" | "request" | "dispute" | "cue" | null;
  seal: string | null;
  optional: number;
  budgeted: number;
  may_use_reserve: number;
  concurrency_key: string | null;
  priority: number;
  lease_ms: number;
  max_attempts: number;
  backoff_ms: number;
  deadline: number | null;
  open_dependencies: number;
  open_children: number;
  children: number;
  not_before: number | null;
  held: string | null;
  unclaimed_at: number | null;
  offered_by: string | null;
  paused: number;
  queued: number;
  block_reason: BlockReason | null;
  submission: number | null;
  rejections: number;
  steps: number;
  error_print: string | null;
  same_errors: number;
  origin: string | null;
  retry_of: string | null;
  replaced_by: string | null;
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
  block_detail: string | null;
  policy: string;
}

const BY_ID = `SELECT seq, id, run, parent, depth, key, kind, state, queue, role, skill, assignee,
  priority, lease_ms, max_attempts, backoff_ms, deadline, open_dependencies, open_children,
  not_before, attempts, failures, lost_leases, attempt, stop_state, stop_reason, stop_by, stop_at,
  created_by, created_at, ended_at, stop_detail, needs, runs_as, errand, optional, budgeted,
  may_use_reserve, concurrency_key, children, held, unclaimed_at, offered_by, paused, queued, block_reason,
  submission, rejections, steps, error_print, same_errors, origin, retry_of, replaced_by,
  block_detail, policy, seal FROM tasks WHERE id = ?`;

export const findTask = (step: Step, id: string) => step.sql.row<TaskRow>("tasks", BY_ID, id);

/** For an id that the world itself holds. */
export const taskRow = (step: Step, id: string) => findTask(step, id) ?? missing(id);

type Columns = TaskRow & Pick<Texts, "gaps" | "result"> & { due_at: number | null };

/** For the changes that every task goes through, as it saves reading the row again. */
export function changeTask(step: Step, id: string, changes: Partial<Columns>): void {
  step.sql.update("tasks", id, changes);
}

export function missing(id: string): never {
  throw new Error(`No row for ${id}.`);
}

/** Whether the caller may know of a task or a run. Blind work is known of, and is veiled. */
export const knowsOf = (step: Step, caller: Caller, id: string) =>
  canSee(step, caller, aboutTask(id));

export function visibleTask(step: Step, caller: Caller, id: string): TaskRow | undefined {
  return knowsOf(step, caller, id) ? findTask(step, id) : undefined;
}

/** For an id that a caller gave. */
export function namedTask(step: Step, caller: Caller, id: string): TaskRow {
  return (
    visibleTask(step, caller, id) ??
    refuse("not_found", `There is no task ${quote(id)}. Give its id, such as t_1a2b, not its key.`)
  );
}

export interface Texts extends TaskTexts {
  id: string;
  title: string;
  gaps: string | null;
  bundle: string | null;
}

const TEXTS_BY_ID = `SELECT id, bundle, title, contract, description, input, advice, gaps, result
  FROM tasks WHERE id = ?`;

/** What `TaskRow` leaves out. */
export function textsOf(step: Step, id: string): Texts {
  return withTexts(step, step.sql.row<Texts>("tasks", TEXTS_BY_ID, id) ?? missing(id));
}

export const contractOf = (step: Step, id: string): Contract =>
  JSON.parse(textsOf(step, id).contract);

export const resultOf = (step: Step, id: string): Result | null =>
  JSON.parse(textsOf(step, id).result ?? "null");

/** The artifacts of a task's result. They stay in its row when the rest moves to R2. */
export function artifactsOf(step: Step, id: string): string[] {
  const query = "SELECT result -> 'artifacts' AS artifacts FROM tasks WHERE id = ?";
  return JSON.parse(step.sql.one<{ artifacts: string | null }>(query, id).artifacts ?? "[]");
}

/** What a task and its clones have in common, so that none repeats the effects of another. */
export const originOf = (task: TaskRow) => task.origin ?? task.id;

export const policyOf = (task: Pick<TaskRow, "policy">): Policy => JSON.parse(task.policy);

/** A task's own guards, then the charter's, then the service's. */
export function guardsOf(world: World, task: Pick<TaskRow, "policy">) {
  const { sameErrors, stalledFor, unclaimedFor } = defaults;
  return {
    sameErrors,
    stalledFor,
    unclaimedFor,
    ...world.info.charter.guards,
    ...policyOf(task).guards,
  };
}
