import type { Step } from "../kernel/step.ts";
import type { LogLine } from "../protocol/records/private.ts";

// A bundle is a JSON object in R2, with rows that retention has moved. It holds neither the world's
// id nor its epoch, and is named relative to the world's prefix, so it fits a world that is imported.

export const BUNDLE_PREFIX = "b";

export interface EventRow {
  seq: number;
  type: string;
  at: number;
  actor: string;
  authority: string;
  cause: string;
  subject: string;
  run: string | null;
  audience: string | null;
  data: string;
}

/** A null subject is the world. */
export type MovedEvent = Omit<EventRow, "subject"> & { subject: string | null };

export interface TaskTexts {
  contract: string;
  description: string | null;
  input: string | null;
  advice: string | null;
  result: string | null;
}

export interface SubmissionRow {
  round: number;
  attempt: string | null;
  gate: string;
  disputed: string | null;
  claim: string;
}

export interface MovedTask {
  texts: TaskTexts;
  submissions: SubmissionRow[];
}

export interface LineRow {
  upto: number;
  number: number;
  type: LogLine["type"];
  at: number;
  content: string;
}

export interface BriefRow {
  text: string;
  tokens: number;
  at: number;
}

export interface MovedAttempt {
  lines: LineRow[];
  brief: BriefRow | undefined;
}

/** The first time, this undoes the rule that calls it, and has it run again. */
function bundleAt<Content>(step: Step, name: string): Content {
  const { tenant, id } = step.sql.one<{ tenant: string; id: string }>(
    "SELECT tenant, id FROM world",
  );
  return step.shelf.get(`${tenant}/${id}/${name}`) as Content;
}

function entryIn<Entry>(step: Step, bundle: string, id: string): Entry {
  const entry = bundleAt<Record<string, Entry>>(step, bundle)[id];
  if (!entry) throw new Error(`The bundle ${bundle} lacks ${id}.`);
  return entry;
}

export const movedEvents = (step: Step, bundle: string) => bundleAt<MovedEvent[]>(step, bundle);

/** Nothing if the task has not moved. */
export function movedTask(step: Step, id: string): MovedTask | undefined {
  const query = "SELECT bundle FROM tasks WHERE id = ? AND bundle IS NOT NULL";
  const row = step.sql.first<{ bundle: string }>(query, id);
  return row && entryIn(step, row.bundle, id);
}

/** Nothing if the attempt has not moved. */
export function movedAttempt(step: Step, id: string): MovedAttempt | undefined {
  const query = "SELECT bundle FROM attempts WHERE id = ? AND bundle IS NOT NULL";
  const row = step.sql.first<{ bundle: string }>(query, id);
  return row && entryIn(step, row.bundle, id);
}

/** A task's row, or some columns of it, with its texts put back if they have moved. */
export function withTexts<Row extends { id: string; bundle: string | null }>(
  step: Step,
  row: Row,
): Row {
  return row.bundle === null
    ? row
    : { ...row, ...entryIn<MovedTask>(step, row.bundle, row.id).texts };
}
