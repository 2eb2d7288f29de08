import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import type { Amounts, Statement } from "../protocol/records/usage.ts";
import type { Step } from "./step.ts";

// A world and a tenant each have a `ledger`: a row for each day on which an account used something.
// In a row, `storedBytes` is that day's change, so that an idle day needs none and accounts add up.

/** The account of the whole world or tenant. The others are members' ids, or worlds'. */
export const WHOLE = "";

export interface Day {
  day: string;
  amounts: Amounts;
}

const NOTHING: Amounts = {
  runs: 0,
  tasks: 0,
  attempts: 0,
  events: 0,
  storedBytes: 0,
  reported: {},
};
const COUNTS = ["runs", "tasks", "attempts", "events", "storedBytes"] as const;

export const dayOf = (at: number) => toTime(at).slice(0, "2030-01-31".length);
export const monthOf = (at: number) => toTime(at).slice(0, "2030-01".length);

/** `total` plus `more`, or less it. */
export function sum(total: Amounts, more: Partial<Amounts>, sign = 1): Amounts {
  const reported = new Map(Object.entries(total.reported));
  for (const [unit, amount] of Object.entries(more.reported ?? {}))
    reported.set(unit, (reported.get(unit) ?? 0) + sign * amount);
  const result = { ...total, reported: Object.fromEntries(reported) };
  for (const count of COUNTS) result[count] += sign * (more[count] ?? 0);
  return result;
}

export function enter(step: Step, account: string, day: string, more: Partial<Amounts>): void {
  const before = totalIn(step, account, day);
  const isKnown = (unit: string) => Object.hasOwn(before.reported, unit);
  let room = limits.unitsPerDay - Object.keys(before.reported).length;
  const units = Object.entries(more.reported ?? {}).filter(([unit]) => isKnown(unit) || room-- > 0);
  step.sql.run(
    "INSERT INTO ledger VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET amounts = excluded.amounts",
    ...[
      account,
      day,
      JSON.stringify(sum(before, { ...more, reported: Object.fromEntries(units) })),
    ],
  );
}

/** `from` and `to` are days or months, and are both included. */
export function daysOf(step: Step, account: string, from: string, to: string): Day[] {
  const query = `SELECT day, amounts FROM ledger
    WHERE account = ? AND day >= ? AND day < ? || '~' ORDER BY day`;
  return step.sql
    .all<{ day: string; amounts: string }>(query, account, from, to)
    .map(({ day, amounts }) => ({ day, amounts: JSON.parse(amounts) }));
}

export function totalIn(step: Step, account: string, period: string): Amounts {
  return daysOf(step, account, period, period).reduce(
    (total, { amounts }) => sum(total, amounts),
    NOTHING,
  );
}

/** What was stored as a period began, or after every change so far. */
export function storedBytesOf(step: Step, account: string, before = "~"): number {
  const query =
    "SELECT total(amounts ->> 'storedBytes') AS bytes FROM ledger WHERE account = ? AND day < ?";
  return step.sql.one<{ bytes: number }>(query, account, before).bytes;
}

export function statementOf(step: Step, account: string, period = monthOf(step.now)): Statement {
  let stored = storedBytesOf(step, account, period);
  const firstDay = period.padEnd("2030-01-01".length, "-01");
  const levels = new Map([[firstDay, stored]]);
  const days = daysOf(step, account, period, period).map(({ day, amounts }) => {
    stored += amounts.storedBytes;
    levels.set(day, stored);
    return { day, ...amounts, storedBytes: stored };
  });
  const total = days.reduce((counted, day) => sum(counted, day), NOTHING);
  const storedBytes = Math.max(...levels.values());
  // A deleted world's bytes are taken off on the day after, which may be still to come.
  const soFar = days.filter(({ day }) => day <= dayOf(step.now));
  return { period, upTo: toTime(step.now), ...total, storedBytes, days: soFar };
}
