import type { Annex } from "../../kernel/moving/stages.ts";
import { hasTable } from "../../kernel/moving/tables.ts";
import type { Sql } from "../../kernel/sql.ts";

/** The objects that hold something. A retired agent's does until the message that erases it has arrived. */
export const LIVE_ANNEXES = `
  SELECT 'agent' AS kind, id FROM members
  WHERE has_object AND (state != 'retired' OR id IN (SELECT cause FROM outbox))
  UNION ALL SELECT 'room', id FROM rooms WHERE closed_at IS NULL`;

const ALL_ANNEXES = `
  SELECT 'agent' AS kind, id FROM members WHERE has_object UNION ALL SELECT 'room', id FROM rooms`;

/** The id of the world that is here, is being imported, or is being deleted. */
export function ownerOf(sql: Sql): string | undefined {
  const table = ["staging", "world"].find((name) => hasTable(sql, name));
  return table && sql.one<{ id: string }>(`SELECT id FROM ${table}`).id;
}

/** The next objects of a world that is being deleted. */
export function doomedAnnexes(sql: Sql, count: number): Annex[] {
  if (ownerOf(sql) === undefined) return [];
  const all = hasTable(sql, "staging") ? "SELECT kind, id FROM staging_annexes" : ALL_ANNEXES;
  sql.run(`CREATE TABLE IF NOT EXISTS doomed AS ${all}`);
  return sql.all<Annex>("SELECT kind, id FROM doomed ORDER BY rowid LIMIT ?", count);
}

export function forgetDoomed(sql: Sql, annexes: Annex[]): void {
  const query = `DELETE FROM doomed WHERE rowid IN (SELECT rowid FROM doomed ORDER BY rowid LIMIT ?)
                 AND id IN (SELECT value ->> 'id' FROM json_each(?))`;
  sql.run(query, annexes.length, JSON.stringify(annexes));
}
