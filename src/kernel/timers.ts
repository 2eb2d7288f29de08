import { backoffMs } from "./backoff.ts";
import { idIn, type LogFacts } from "./logging.ts";
import { problemFrom } from "./refusal.ts";
import { NotLoaded } from "./shelf.ts";
import type { Sql } from "./sql.ts";
import type { Step } from "./step.ts";

/** Timers that one commit runs. The alarm comes straight back for any that are left. */
const TIMERS_PER_COMMIT = 100;

export type TimerHandlers = Record<string, (step: Step, subject: string) => void>;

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

export function nextTimerAt(sql: Sql): number | null {
  return sql.one<{ at: number | null }>("SELECT min(due_at) AS at FROM timers").at;
}

/**
 * Runs each due timer in its own transaction. One that throws backs off and holds up no other. If
 * it only lacked a bundle, `withBundles` is given the way to run it before then.
 */
export function runDueTimers(
  step: Step,
  handlers: TimerHandlers,
  withBundles: (work: (step: Step) => void) => void,
  whereabouts: LogFacts,
): void {
  const due = step.sql.all<{ kind: string; subject: string; failures: number }>(
    "SELECT kind, subject, failures FROM timers WHERE due_at <= ? ORDER BY due_at LIMIT ?",
    step.now,
    TIMERS_PER_COMMIT,
  );
  for (const { kind, subject, failures } of due) {
    const run = (within: Step) => {
      const handler = handlers[kind];
      if (!handler) throw new Error("There is no handler for this kind.");
      // An earlier timer of this commit may have cleared it.
      if (clearTimer(within, kind, subject)) handler(within, subject);
    };
    try {
      step.sql.transaction(() => run(step));
    } catch (error) {
      problemFrom(error, `The ${kind} timer`, { ...whereabouts, subject: idIn(subject) });
      const dueAt = step.now + backoffMs(failures + 1);
      const query = "UPDATE timers SET failures = ?, due_at = ? WHERE kind = ? AND subject = ?";
      step.sql.run(query, failures + 1, dueAt, kind, subject);
      if (error instanceof NotLoaded)
        withBundles((later) => timerAt(later, kind, subject) === dueAt && run(later));
    }
  }
}
