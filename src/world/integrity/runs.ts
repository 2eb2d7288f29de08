import type { AccountRow } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import type { TaskRow } from "../tasks/rows.ts";
import type { Inspection } from "./inspection.ts";
import type { Survey } from "./surveys.ts";

const TASKS = "tasks INDEXED BY tasks_run WHERE run = it.id";
const USAGE = `tasks INDEXED BY tasks_run CROSS JOIN attempts ON attempts.task = tasks.id,
  json_each(attempts.usage) AS used`;

export const runs: Survey<{ id: string; is_budgeted: number }> = {
  table: "runs",
  key: ["seq"],
  cost: "2 + task_count",
  columns: `id, EXISTS (SELECT 1 FROM ${TASKS} AND budgeted) AS is_budgeted`,
  subject: ({ id }) => id,
  invariants: [
    {
      check: "records",
      brokenIf: `(SELECT json_group_array(key || value ORDER BY key) FROM json_each(it.counts) WHERE value != 0)
        != (SELECT json_group_array(state || total ORDER BY state) FROM
          (SELECT state, count(*) AS total FROM ${TASKS} AND parent IS NOT NULL GROUP BY state))`,
      detail: "Its counts by state are not those of its tasks.",
    },
    {
      check: "records",
      brokenIf: `it.task_count != (SELECT count(*) FROM ${TASKS} AND kind != 'group'
        AND (errand IS NULL OR parent IS NULL))`,
      detail: "Its count of tasks is not that of its tasks.",
    },
    {
      check: "budgets",
      brokenIf: `EXISTS (SELECT 1 FROM json_each(it.usage) AS sum
        WHERE sum.value != (SELECT total(used.value) FROM ${USAGE} WHERE run = it.id AND used.key = sum.key))`,
      detail: "Its usage is not the sum of its attempts'.",
    },
  ],
  inspect(world, { id, is_budgeted }, inspection) {
    if (is_budgeted) checkAccounts(world, id, inspection);
  },
};

type Node = Pick<TaskRow, "id" | "parent" | "errand" | "ended_at">;

/** Works every account of a run out again, from what its attempts used. */
function checkAccounts(world: World, run: string, inspection: Inspection): void {
  const { sql } = world;
  const query = "SELECT id, parent, errand, ended_at FROM tasks WHERE run = ?";
  const nodes = new Map(sql.all<Node>(query, run).map((node) => [node.id, node]));
  const stored = sql.all<AccountRow>(
    "SELECT budgets.* FROM tasks INDEXED BY tasks_run CROSS JOIN budgets ON task = id WHERE run = ?",
    run,
  );
  const sums = new Map(
    stored.map((account) => [`${account.task} ${account.unit}`, { account, spent: 0, carved: 0 }]),
  );
  const sumsOf = (tasks: string[], unit: string) =>
    tasks.flatMap((task) => sums.get(`${task} ${unit}`) ?? []);
  const lineageOf = (id: string | null | undefined): string[] =>
    id ? [id, ...lineageOf(nodes.get(id)?.parent)] : [];
  const payersOf = (id: string): string[] => {
    const { errand, parent } = nodes.get(id) ?? {};
    if (errand === "cue" && parent) return payersOf(parent);
    return errand ? [run] : lineageOf(id);
  };

  const used = sql.all<{ task: string; unit: string; amount: number }>(
    `SELECT task, used.key AS unit, sum(used.value) AS amount FROM ${USAGE} WHERE run = ? GROUP BY 1, 2`,
    run,
  );
  for (const { task, unit, amount } of used)
    for (const sum of sumsOf(payersOf(task), unit)) sum.spent += amount;
  for (const { task, unit, total, spent, funded } of stored) {
    const [above] = sumsOf(lineageOf(task).slice(1), unit);
    if (!above) continue;
    if (funded && nodes.get(task)?.ended_at === null) above.carved += Math.max(total - spent, 0);
    if (total > above.account.total)
      inspection.fault(
        "budgets",
        task,
        `Its budget in ${unit} is more than the one above it (G9).`,
      );
  }

  for (const { account, spent, carved } of sums.values()) {
    const fault = (detail: string) => inspection.fault("budgets", account.task, detail);
    if (account.spent !== spent)
      fault(`It counts ${account.spent} ${account.unit} as spent; attempts used ${spent}.`);
    if (account.carved !== carved)
      fault(`It has ${account.carved} ${account.unit} set aside; the tasks below hold ${carved}.`);
  }
}
