import type { Sql } from "../sql.ts";

export interface Table {
  name: string;
  columns: string[];
  /** What its rows are ordered and told apart by. */
  key: string[];
}

/**
 * The runtime's tables, those of an export or an import, and two of the kernel's. A kept answer can
 * hold a credential that the service would sign, so none is ever taken from an archive.
 */
const STAYS = /^(_|sqlite_|snapshot|staging|migrations$|idempotency$)/;

/** Names come from the schema, and never from an archive. */
export const quoted = (name: string) => `"${name}"`;

/** The tables that travel, by name. A virtual table is derived from others, and is built again. */
export function tableNames(sql: Sql): string[] {
  const query = "SELECT name FROM pragma_table_list WHERE type = 'table' ORDER BY name";
  return sql.all<{ name: string }>(query).flatMap(({ name }) => (STAYS.test(name) ? [] : name));
}

export function tableOf(sql: Sql, name: string): Table {
  const columns = sql.all<{ name: string; pk: number }>(
    "SELECT name, pk FROM pragma_table_info(?)",
    name,
  );
  const { wr } = sql.one<{ wr: number }>("SELECT wr FROM pragma_table_list(?)", name);
  const primary = columns.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
  return {
    name,
    columns: columns.map((column) => column.name),
    key: wr ? primary.map((column) => column.name) : ["rowid"],
  };
}

/** Drops the triggers and tables whose names start so. */
export function dropAll(sql: Sql, prefix: string): void {
  const parts = sql.all<{ type: string; name: string }>(
    `SELECT type, name FROM sqlite_master WHERE type IN ('trigger', 'table') AND name GLOB ?
     ORDER BY type DESC`,
    `${prefix}*`,
  );
  for (const { type, name } of parts) sql.run(`DROP ${type} ${quoted(name)}`);
}

export function hasTable(sql: Sql, name: string): boolean {
  return sql.first("SELECT 1 FROM pragma_table_info(?) LIMIT 1", name) !== undefined;
}
