import type { Step } from "../../kernel/step.ts";
import { type AccountRow, chainsOf } from "./accounts.ts";

/** A task as its budgets see it. */
export interface Payer {
  /** The tasks whose accounts it draws on, nearest first. */
  lineage: string[];
  /** Whose run it is in. That one's accounts are charged too, and nothing is carved from them. */
  partner: string | null;
  /** Merging and recovery may. */
  mayUseReserve: boolean;
  /** A review must not wait for money that is carved out for the very task that waits for it. */
  isErrand: boolean;
}

export type Shortfall =
  | { kind: "carved"; account: string; detail: string }
  | { kind: "unfundable" | "budget_spent"; detail: string };

/** Every chain of accounts that a task draws on. A unit has two if its run's partner has an account in it too. */
export function chainsFor(step: Step, { lineage, partner }: Payer): AccountRow[][] {
  const owners = partner === null ? [lineage] : [lineage, [partner]];
  return owners.flatMap((ids) => [...chainsOf(step, ids).values()]);
}

const roomIn = (account: AccountRow, payer: Payer) =>
  account.total - account.spent - (payer.mayUseReserve ? 0 : account.reserve);

const carvedFrom = (account: AccountRow, payer: Payer) => (payer.isErrand ? 0 : account.carved);

function stateOf({ unit, total, spent, reserve }: AccountRow): string {
  return `${spent} of ${total} ${unit} are spent${reserve > 0 ? `, and ${reserve} are in reserve` : ""}`;
}

/** Why a task cannot start, if it cannot. Only what is `carved` may yet come back. */
export function shortfallOf(step: Step, payer: Payer): Shortfall | undefined {
  const found = chainsFor(step, payer).flatMap((chain) => [...shortfalls(chain, payer)]);
  return found.find((one) => one.kind !== "carved") ?? found[0];
}

function* shortfalls(chain: AccountRow[], payer: Payer): Generator<Shortfall> {
  for (const [index, account] of chain.entries()) {
    if (account.spent >= account.total) {
      yield { kind: "budget_spent", detail: `The budget is used up: ${stateOf(account)}.` };
    }
    const below = chain[index - 1];
    if (below?.funded) continue;
    // It is to give a whole account to the task below, or at least one unit to the task itself.
    const needed = below?.total ?? 1;
    const room = roomIn(account, payer);
    if (needed > room) {
      const kind = below ? "unfundable" : "budget_spent";
      const need = below
        ? `It can never get its ${needed} ${account.unit}`
        : "The budget is used up";
      yield { kind, detail: `${need}: ${stateOf(account)}.` };
    } else if (needed > room - carvedFrom(account, payer)) {
      const detail = `${account.carved} of the ${room} ${account.unit} that are left are set aside for other tasks.`;
      yield { kind: "carved", account: account.task, detail };
    }
  }
}

/** How a task that is running has gone past what it may use, if it has. */
export function overdraftOf(step: Step, payer: Payer): string | undefined {
  for (const chain of chainsFor(step, payer)) {
    const isOver = (account: AccountRow, index: number) =>
      account.spent > account.total ||
      (index === 0 && roomIn(account, payer) < carvedFrom(account, payer));
    const over = chain.find(isOver);
    if (!over) continue;
    const aside = over.carved > 0 ? `; ${over.carved} are set aside for other tasks` : "";
    return `It is over budget: ${stateOf(over)}${aside}.`;
  }
  return undefined;
}

/** How a task has broken its own budget, if it has. It cannot then count as completed. */
export function overrunOf(step: Step, task: string): string | undefined {
  const over = [...chainsOf(step, [task]).values()].flat().find((one) => one.spent > one.total);
  return over && `It used ${over.spent} ${over.unit}, with a budget of ${over.total}.`;
}
