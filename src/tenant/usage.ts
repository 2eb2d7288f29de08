import { dayOf, enter, statementOf, storedBytesOf, sum, totalIn, WHOLE } from "../kernel/ledger.ts";
import {
  type Collection,
  type UsageDue,
  type UsageReport,
  worldAddress,
} from "../kernel/messages.ts";
import { post, postAgain } from "../kernel/outbox.ts";
import { pageOf } from "../kernel/pages.ts";
import type { Step } from "../kernel/step.ts";
import { clearTimer, setTimerBy } from "../kernel/timers.ts";
import { toMs, toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { Amounts } from "../protocol/records/usage.ts";
import { type Rule, tenantOf } from "./context.ts";
import { reviewQuotas } from "./quotas.ts";

const CAUSE = "usage";

interface AccountRow {
  seq: number;
  world: string;
  name: string;
  reported_at: number;
  deleted_at: number | null;
}

const accountOf = (step: Step, world: string) =>
  step.sql.first<AccountRow>("SELECT * FROM accounts WHERE world = ?", world);

export function noteDue(step: Step, { world, foldedName, since }: UsageDue): void {
  const opened = step.sql.first(
    `INSERT INTO accounts (world, name, due_since)
     SELECT id, name, ?3 FROM worlds WHERE folded_name = ?2 AND id = ?1
     ON CONFLICT (world) DO UPDATE SET due_since = coalesce(due_since, ?3) RETURNING 1`,
    ...[world, foldedName, since],
  );
  if (opened) setTimerBy(step, "usage", world, step.now + limits.usageLagMs);
}

function collectionFor(step: Step, world: string): Collection | undefined {
  const account = accountOf(step, world);
  const tenantName = foldName(tenantOf(step).name);
  return account && { type: "usage.collect", tenantName, world, from: dayOf(account.reported_at) };
}

export function collect(step: Step, world: string): void {
  const [account, collection] = [accountOf(step, world), collectionFor(step, world)];
  if (account && collection)
    post(step, worldAddress(tenantOf(step).id, foldName(account.name)), collection, CAUSE);
}

/** The world's word that it has usage may still be on its way, so it is asked whether or not that came. */
export function lastCollection(step: Step, world: { id: string; name: string }) {
  clearTimer(step, "usage", world.id);
  step.sql.run(
    `INSERT INTO accounts (world, name, due_since) VALUES (?1, ?2, ?3)
     ON CONFLICT (world) DO UPDATE SET due_since = coalesce(due_since, ?3)`,
    ...[world.id, world.name, step.now],
  );
  return collectionFor(step, world.id);
}

export function takeReport(step: Step, { world, at, days }: UsageReport): void {
  const account = accountOf(step, world);
  if (!account || at < account.reported_at) return;
  for (const { day, amounts } of days)
    enterForWorld(step, world, day, sum(amounts, totalIn(step, world, day), -1));
  // The world may have said since then that it has more.
  step.sql.run(
    `UPDATE accounts SET reported_at = ?2,
       due_since = (SELECT ?2 FROM timers WHERE kind = 'usage' AND subject = ?1) WHERE world = ?1`,
    ...[world, at],
  );
  reviewQuotas(step);
}

function enterForWorld(step: Step, world: string, day: string, amounts: Partial<Amounts>): void {
  for (const account of [world, WHOLE]) enter(step, account, day, amounts);
}

/** A deleted world's bytes count for the whole of its last day. */
export function closeAccount(step: Step, world: string): void {
  step.sql.run("DELETE FROM quotas WHERE holder = ?", world);
  const query = "UPDATE accounts SET deleted_at = ?, due_since = NULL WHERE world = ? RETURNING 1";
  if (!step.sql.first(query, step.now, world)) return;
  const storedBytes = -storedBytesOf(step, world);
  enterForWorld(step, world, dayOf(step.now + toMs("1d")), { storedBytes });
  reviewQuotas(step);
}

export const getUsage: Rule<"usage.get"> = (step, _, { period }) => {
  postAgain(step, CAUSE);
  const query = "SELECT min(due_since) AS since FROM accounts WHERE due_since IS NOT NULL";
  const { since } = step.sql.one<{ since: number | null }>(query);
  return { ...statementOf(step, WHOLE, period), upTo: toTime(since ?? step.now) };
};

export const listUsage: Rule<"usage.list"> = (step, _, { period, ...paging }) =>
  pageOf("usage", paging, {
    origin: 0,
    rows: (after: number, count) =>
      step.sql.all<AccountRow>(
        "SELECT * FROM accounts WHERE seq > ? ORDER BY seq LIMIT ?",
        ...[after, count],
      ),
    position: (row) => row.seq,
    view({ world, name, deleted_at }) {
      const { runs, tasks, attempts, events, storedBytes, reported } = statementOf(
        step,
        world,
        period,
      );
      if (events === 0 && storedBytes === 0 && Object.keys(reported).length === 0) return undefined;
      const amounts = { runs, tasks, attempts, events, storedBytes, reported };
      return { id: world, name, ...amounts, deletedAt: toTime(deleted_at) };
    },
  });
