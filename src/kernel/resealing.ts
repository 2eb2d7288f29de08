import { refuse } from "./refusal.ts";
import type { Step } from "./step.ts";
import type { Vault } from "./vault.ts";

/** A column that holds sealed secrets, alone or within JSON, in a table that has rowids. */
export type SealedColumn = [table: string, column: string];

const OUTBOX: SealedColumn = ["outbox", "message"];

/**
 * Puts an object's secrets under the vault's present key, which must be `key`. The answers that are
 * kept for repeats are left alone: there are too many to read, and they last only a day.
 */
export function reseal(
  step: Step,
  vault: Vault,
  { key, tenant }: { key: string; tenant: string },
  columns: SealedColumn[],
): void {
  const [present, previous] = vault.keys;
  if (present !== key) refuse("unavailable", "This object has another TOKEN_SECRET as yet.");
  if (previous === undefined) return;
  for (const [table, column] of [...columns, OUTBOX]) {
    const rows = step.sql.all<{ place: number; text: string }>(
      `SELECT rowid AS place, ${column} AS text FROM ${table} WHERE instr(${column}, ?)`,
      previous,
    );
    for (const { place, text } of rows) {
      const query = `UPDATE ${table} SET ${column} = ? WHERE rowid = ?`;
      step.sql.run(query, vault.resealWithin(text, tenant), place);
    }
  }
}
