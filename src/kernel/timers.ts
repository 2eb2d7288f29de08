import { backoffMs } from "./backoff.ts";
import { idIn, type LogFacts } from "./logging.ts";
import { logFailure } from "./refusal.ts";
import { NotLoaded } from "./shelf.ts";
import type { Sql } from "./sql.ts";
import type { Step } from "./step.ts";

/** Timers that one commit runs, and as many timed rows. The alarm comes straight back for any that are left. */
const TIMERS_PER_COMMIT = 100;
/** One timer may do a whole batch of a cascade. A kind that has made this many writes waits for the next commit. */
const WRITES_PER_KIND = 1000;

export type TimerHandlers = Record<string, (step: Step, subject: string) => void>;

/** Timers that are an indexed column of another table, where a row each would cost more than the work. */
export interface TimedRows {
  /** Its handler is given a row's id, and must move or clear the row's time. */
  kind: string;
  due(step: Step, count: number): { subject: string; due_at: number }[];
  nextAt(sql: Sql): number | null;
  clear(step: Step, subject: string): void;
}

/** All of a program's timers. */
export interface Timing {
  timers: TimerHandlers;
  timedRows?: TimedRows;
}

/** Sets or moves the one timer of this kind for this subject. */
export function setTimer(step: Step, kind: string, subject: string, dueAt: number): void {
  step.sql.run(
    `INSERT INTO timers (kind, subject, due_at) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET due_at = excluded.due_at`,
    kind,
    subject,
    dueAt,
  );
}

/** As `setTimer`, but a timer that is already set is only ever brought forward. */
export function setTimerBy(step: Step, kind: string, subject: string, dueAt: number): void {
  step.sql.run(
    `INSERT INTO timers (kind, subject, due_at) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET due_at = excluded.due_at WHERE excluded.due_at < due_at`,
    kind,
    subject,
    dueAt,
  );
}

/** Says whether there was such a timer. */
export function clearTimer(step: Step, kind: string, subject: string): boolean {
  const query = "DELETE FROM timers WHERE kind = ? AND subject = ? RETURNING 1";
  return step.sql.first(query, kind, subject) !== undefined;
}

export function timerAt(step: Step, kind: string, subject: string): number | undefined {
  const query = "SELECT due_at FROM timers WHERE kind = ? AND subject = ?";
  return step.sql.first<{ due_at: number }>(query, kind, subject)?.due_at;
}

export function nextTimerAt(sql: Sql, { timedRows }: Timing): number | null {
  const query = "SELECT min(due_at) AS at FROM timers";
  const at = sql.kept("timers", "next", () => sql.one<{ at: number | null }>(query).at);
  return earliest([at, timedRows?.nextAt(sql) ?? null]);
}

export function earliest(times: (number | null)[]): number | null {
  const known = times.filter((at) => at !== null);
  return known.length > 0 ? Math.min(...known) : null;
}

interface Due {
  kind: string;
  subject: string;
  due_at: number;
  /** Left out of a timed row. */
  failures?: number;
}

function dueTimers(step: Step, timing: Timing): Due[] {
  if ((nextTimerAt(step.sql, timing) ?? Infinity) > step.now) return [];
  const { timedRows } = timing;
  const due = step.sql.all<Due>(
    "SELECT kind, subject, due_at, failures FROM timers WHERE due_at <= +? ORDER BY due_at LIMIT +?",
    step.now,
    TIMERS_PER_COMMIT,
  );
  if (!timedRows) return due;
  for (const row of timedRows.due(step, TIMERS_PER_COMMIT))
    due.push({ ...row, kind: timedRows.kind });
  return due.sort((one, other) => one.due_at - other.due_at);
}

/**
 * Runs each due timer in its own transaction. One that throws backs off and holds up no other. If
 * it only lacked a bundle, `withBundles` is given the way to run it before then.
 */
export function runDueTimers(
  step: Step,
  timing: Timing,
  withBundles: (work: (step: Step) => void) => void,
  whereabouts: LogFacts,
): void {
  const writes = new Map<string, number>();
  for (const { kind, subject, failures } of dueTimers(step, timing)) {
    const [spent, before] = [writes.get(kind) ?? 0, step.sql.writes()];
    if (spent >= WRITES_PER_KIND) continue;
    const handle = (within: Step) => {
      const handler = timing.timers[kind];
      if (!handler) throw new Error("There is no handler for this kind.");
      handler(within, subject);
    };
    // An earlier timer of this commit may have cleared it.
    const run = (within: Step) => clearTimer(within, kind, subject) && handle(within);
    const isRow = failures === undefined;
    try {
      step.sql.transaction(() => (isRow ? handle : run)(step));
    } catch (error) {
      if (!(error instanceof NotLoaded))
        logFailure(error, `The ${kind} timer`, { ...whereabouts, subject: idIn(subject) });
      // A timed row backs off as an ordinary timer, which counts its failures.
      if (isRow) timing.timedRows?.clear(step, subject);
      const tries = (failures ?? 0) + 1;
      const dueAt = step.now + backoffMs(tries);
      const query =
        "INSERT OR REPLACE INTO timers (kind, subject, due_at, failures) VALUES (?, ?, ?, ?)";
      step.sql.run(query, kind, subject, dueAt, tries);
      if (error instanceof NotLoaded)
        withBundles((later) => timerAt(later, kind, subject) === dueAt && run(later));
    }
    writes.set(kind, spent + step.sql.writes() - before);
  }
}
