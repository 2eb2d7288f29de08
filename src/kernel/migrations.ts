import kernelTables from "../../migrations/kernel/0001-write-path.sql";
import type { Sql } from "./sql.ts";

/** The tables that every object has. Like any list of migrations, it only ever grows. */
const KERNEL_MIGRATIONS = [kernelTables];

/** Any name yields an object, so one exists only once it has tables. */
export function hasTables(sql: Sql): boolean {
  return sql.first("SELECT 1 FROM sqlite_master WHERE name = 'migrations'") !== undefined;
}

/** Applies what has not been applied. Up to date, it writes nothing. */
export function migrate(sql: Sql, migrations: readonly string[]): void {
  sql.transaction(() => {
    sql.run(
      `CREATE TABLE IF NOT EXISTS migrations (
         series TEXT PRIMARY KEY, applied INTEGER NOT NULL) STRICT, WITHOUT ROWID`,
    );
    apply(sql, "kernel", KERNEL_MIGRATIONS);
    apply(sql, "object", migrations);
  });
}

function apply(sql: Sql, series: string, migrations: readonly string[]): void {
  const row = sql.first<{ applied: number }>(
    "SELECT applied FROM migrations WHERE series = ?",
    series,
  );
  const applied = row?.applied ?? 0;
  if (applied > migrations.length) {
    throw new Error("This data was written by a newer release of sharedworld. Upgrade to open it.");
  }
  if (applied === migrations.length) return;
  for (const migration of migrations.slice(applied)) sql.run(migration);
  sql.run("INSERT OR REPLACE INTO migrations VALUES (?, ?)", series, migrations.length);
}
