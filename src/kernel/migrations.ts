import kernelTables from "../../migrations/kernel/0001-write-path.sql";
import { dropAll, hasTable } from "./moving/tables.ts";
import { refuseIfDeleted } from "./moving/tombstones.ts";
import { refuse } from "./refusal.ts";
import type { Sql } from "./sql.ts";

/** The tables that every object has. Like any list of migrations, it only ever grows. */
const KERNEL_MIGRATIONS = [kernelTables];

/** How many migrations an object has had: the kernel's, and its own. */
type Counts = [kernel: number, object: number];

/** Any name yields an object, so one exists only once it has tables, and is neither being imported nor deleted. */
export function hasTables(sql: Sql): boolean {
  return hasTable(sql, "migrations") && !hasTable(sql, "staging") && !hasTable(sql, "tombstone");
}

/** Makes the object exist, with its tables up to date. If it does and they are, it writes nothing. */
export function migrate(sql: Sql, migrations: readonly string[]): void {
  refuseIfDeleted(sql);
  sql.transaction(() => {
    if (hasTable(sql, "staging")) endStaging(sql);
    applyMigrations(sql, migrations);
  });
}

/** Until an imported object is adopted, its rows may address anyone. */
function endStaging(sql: Sql): void {
  if (!sql.first("SELECT 1 FROM staging WHERE is_adopted"))
    refuse("wrong_state", "This object's import was never completed.");
  dropAll(sql, "staging");
}

export function applyMigrations(sql: Sql, migrations: readonly string[], upTo?: Counts): void {
  sql.run(
    `CREATE TABLE IF NOT EXISTS migrations (
       series TEXT PRIMARY KEY, applied INTEGER NOT NULL) STRICT, WITHOUT ROWID`,
  );
  apply(sql, "kernel", KERNEL_MIGRATIONS.slice(0, upTo?.[0]));
  apply(sql, "object", migrations.slice(0, upTo?.[1]));
}

export function appliedCounts(sql: Sql): Counts {
  return [appliedOf(sql, "kernel"), appliedOf(sql, "object")];
}

export function isKnownSchema(migrations: readonly string[], [kernel, object]: Counts): boolean {
  return kernel <= KERNEL_MIGRATIONS.length && object <= migrations.length;
}

function appliedOf(sql: Sql, series: string): number {
  const query = "SELECT applied FROM migrations WHERE series = ?";
  return sql.first<{ applied: number }>(query, series)?.applied ?? 0;
}

function apply(sql: Sql, series: string, migrations: readonly string[]): void {
  const applied = appliedOf(sql, series);
  if (applied > migrations.length) {
    throw new Error("This data was written by a newer release of sharedworld. Upgrade to open it.");
  }
  if (applied === migrations.length) return;
  // An export cannot span two schemas.
  dropAll(sql, "snapshot");
  for (const migration of migrations.slice(applied)) sql.run(migration);
  sql.run("INSERT OR REPLACE INTO migrations VALUES (?, ?)", series, migrations.length);
}
