import { refuseField } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import type { Account } from "../../protocol/records/policies.ts";
import type { Usage } from "../../protocol/records/results.ts";

/** The unit that the world counts by itself: the time for which attempts were held. */
export const SECONDS = "seconds";

export interface AccountRow {
  task: string;
  unit: string;
  total: number;
  reserve: number;
  spent: number;
  carved: number;
  funded: number;
}

/** For each unit, the accounts of the given tasks in their order: a task's own first, its run's last. */
export function chainsOf(step: Step, lineage: string[]): Map<string, AccountRow[]> {
  const rows = step.sql.all<AccountRow>(
    "SELECT b.* FROM json_each(?) AS t CROSS JOIN budgets AS b ON b.task = t.value ORDER BY t.key, b.unit",
    JSON.stringify(lineage),
  );
  return Map.groupBy(rows, (row) => row.unit);
}

export const unspent = (account: AccountRow) => Math.max(account.total - account.spent, 0);

/** Opens a task's accounts. One with no account above it in its unit is funded from the start. */
export function openAccounts(
  step: Step,
  task: string,
  { budget = {}, reserve = {} }: { budget?: Usage | undefined; reserve?: Usage | undefined },
  ancestors: string[],
  at: string,
): void {
  const [totals, reserves] = [new Map(Object.entries(budget)), new Map(Object.entries(reserve))];
  for (const [unit, kept] of reserves) {
    if (kept < (totals.get(unit) ?? 0)) continue;
    refuseField(
      "unacceptable",
      `${at}reserve.${unit}`,
      `must be less than budget.${unit}, of which it is a part`,
    );
  }
  const chains = chainsOf(step, ancestors);
  for (const [unit, total] of totals) {
    const above = chains.get(unit)?.[0];
    if (above && total > above.total) {
      const message = `could never be funded, as the budget above it is ${above.total}; ask for no more than that`;
      refuseField("unacceptable", `${at}budget.${unit}`, message);
    }
    const query = "INSERT INTO budgets (task, unit, total, reserve, funded) VALUES (?, ?, ?, ?, ?)";
    step.sql.run(query, task, unit, total, reserves.get(unit) ?? 0, Number(!above));
  }
}

/** Gives an owner that is no task, and from which nothing is carved, these totals. What it has spent stays. */
export function setTotals(step: Step, owner: string, totals: Usage): void {
  step.sql.run(
    "DELETE FROM budgets WHERE task = ? AND unit NOT IN (SELECT key FROM json_each(?))",
    ...[owner, JSON.stringify(totals)],
  );
  const query = `INSERT INTO budgets (task, unit, total, reserve, funded) VALUES (?, ?, ?, 0, 1)
    ON CONFLICT DO UPDATE SET total = excluded.total`;
  for (const [unit, total] of Object.entries(totals)) step.sql.run(query, owner, unit, total);
}

/** Carves each account that is not yet funded from the one above it. */
export function fund(step: Step, lineage: string[]): void {
  for (const chain of chainsOf(step, lineage).values()) {
    chain.forEach((account, index) => {
      if (account.funded) return;
      step.sql.run(
        "UPDATE budgets SET funded = 1 WHERE task = ? AND unit = ?",
        account.task,
        account.unit,
      );
      moveCarved(step, chain[index + 1], account.total);
    });
  }
}

/** Spending counts at once in every account above, and shrinks what each has carved out. */
export function charge(step: Step, chain: AccountRow[], amount: number): void {
  chain.forEach((account, index) => {
    const query = "UPDATE budgets SET spent = spent + ? WHERE task = ? AND unit = ?";
    step.sql.run(query, amount, account.task, account.unit);
    moveCarved(step, chain[index + 1], -Math.min(amount, unspent(account)));
  });
}

/** Gives back what the first task of the lineage, which has ended, did not use. */
export function returnUnspent(step: Step, lineage: string[]): void {
  for (const [own, above] of chainsOf(step, lineage).values()) {
    if (own?.funded && own.task === lineage[0]) moveCarved(step, above, -unspent(own));
  }
}

function moveCarved(step: Step, account: AccountRow | undefined, amount: number): void {
  if (!account || amount === 0) return;
  const query = "UPDATE budgets SET carved = carved + ? WHERE task = ? AND unit = ?";
  step.sql.run(query, amount, account.task, account.unit);
}

export function accountsView(step: Step, task: string): Record<string, Account> {
  const rows = [...chainsOf(step, [task]).values()].flat();
  return Object.fromEntries(
    rows.map(({ unit, total, reserve, spent, carved, funded }) => [
      unit,
      { total, reserve, spent, carved, funded: funded === 1 },
    ]),
  );
}
