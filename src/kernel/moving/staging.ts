import { foldName } from "../../protocol/names.ts";
import type { LineOf } from "../../protocol/records/archives.ts";
import { worldAddress } from "../messages.ts";
import { applyMigrations, hasTables, isKnownSchema } from "../migrations.ts";
import { Refusal, refuse } from "../refusal.ts";
import { NotLoaded } from "../shelf.ts";
import type { Sql, SqlValue } from "../sql.ts";
import type { Step } from "../step.ts";
import { quote } from "../suggestions.ts";
import type { Program } from "../write-path.ts";
import { folderOf, type Home, type StagedLine } from "./stages.ts";
import { hasTable, quoted, tableNames, tableOf } from "./tables.ts";

// An object that is being imported has a `staging` table, and until that is dropped it does not
// exist: it answers no call, and its timers and outbox lie still.

export interface Staging {
  /** The id of the world that it is for. */
  id: string;
  /** The last line of the archive that it has stored. */
  line: number;
  is_adopted: number;
}

export function refuseArchive(fault: string): never {
  refuse("archive_invalid", fault);
}

export function stagingOf(sql: Sql): Staging | undefined {
  return hasTable(sql, "staging") ? sql.one<Staging>("SELECT * FROM staging") : undefined;
}

export function beginStaging(sql: Sql, id: string): void {
  sql.run("CREATE TABLE staging (id TEXT, line INTEGER, is_adopted INTEGER) STRICT");
  sql.run("INSERT INTO staging VALUES (?, 0, 0)", id);
}

/** Stores a line, and says whether it was new. */
export function stage(sql: Sql, program: Program, { number, line }: StagedLine): boolean {
  const staging = stagingOf(sql);
  if (!staging || number <= staging.line) return false;
  // Two calls may send different lines under the same numbers.
  if (staging.is_adopted) refuseArchive("It belongs to an object that an earlier line has ended.");
  if (line.type === "rows") insertRows(sql, line);
  else if (staging.line > 0) refuseArchive(`The archive has the ${line.kind} ${line.id} twice.`);
  else createTables(sql, program, line);
  sql.run("UPDATE staging SET line = ?", number);
  return true;
}

/** The tables are this release's own, as they stood when the archive was made. */
function createTables(sql: Sql, program: Program, { migrations }: LineOf<"object">): void {
  if (!isKnownSchema(program.migrations, migrations))
    refuseArchive("The archive is from a newer release of sharedworld. Upgrade this service.");
  applyMigrations(sql, program.migrations, migrations);
  for (const name of tableNames(sql)) sql.run(`DELETE FROM ${quoted(name)}`);
}

function insertRows(sql: Sql, line: LineOf<"rows">): void {
  const name =
    tableNames(sql).find((one) => one === line.table) ??
    refuseArchive(`There is no table ${quote(line.table)} to import.`);
  const { columns } = tableOf(sql, name);
  if (String(columns) !== String(line.columns))
    refuseArchive(`The columns of ${name} must be ${columns.join(", ")}.`);
  if (line.rows.some((row) => row.length !== columns.length))
    refuseArchive(`A row of ${name} does not have ${columns.length} values.`);
  const query = `INSERT INTO ${quoted(name)} (${columns.map(quoted)})
                 VALUES (${columns.map(() => "?")})`;
  blamingArchive(`A row does not fit ${name}`, () => {
    for (const row of line.rows) sql.run(query, ...row.map(wellFormed));
  });
}

/** SQLite would keep a lone surrogate, and give back a text by which its row cannot be found. */
const wellFormed = (cell: SqlValue) => (typeof cell === "string" ? cell.toWellFormed() : cell);

/** Brings the tables up to date, and has `adopt` make the object's addresses anew. It runs once. */
export function settle(step: Step, program: Program, adopt: () => void): void {
  const { sql } = step;
  if (hasTables(sql) || stagingOf(sql)?.is_adopted) return;
  blamingArchive("The rows do not make a whole", () => {
    applyMigrations(sql, program.migrations);
    adopt();
  });
  for (const { kind } of sql.all<{ kind: string }>("SELECT DISTINCT kind FROM timers")) {
    if (!Object.hasOwn(program.timers, kind))
      refuseArchive(`There is no timer of the kind ${quote(kind)}.`);
  }
  sql.run("UPDATE staging SET is_adopted = 1");
}

/** What would be a bug with the service's own rows is, with an archive's, a fault in those. */
export function blamingArchive<Output>(fault: string, work: () => Output): Output {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Error) || [Refusal, NotLoaded].some((type) => error instanceof type))
      throw error;
    refuseArchive(`${fault}: ${error.message.slice(0, 200)}.`);
  }
}

/** An outbox row, with its message parsed. */
export interface Posted {
  destination: string;
  message: Record<string, unknown>;
}

export const homeAddress = ({ tenant, name }: Home) => worldAddress(tenant, foldName(name));

/** The same file's key in the new folder. */
export const keyAt = (home: Home, key: string) =>
  folderOf(home) + key.split("/").slice(2).join("/");

/** An archive could address a row to anyone. One that `redirect` gives no new form is dropped. */
export function redirectOutbox(
  sql: Sql,
  home: Home,
  redirect: (row: Posted) => Posted | undefined,
): void {
  type Row = { id: number; destination: string; message: string };
  const next = "SELECT id, destination, message FROM outbox WHERE id > ? ORDER BY id LIMIT 1";
  sql.run("DELETE FROM outbox WHERE id NOT BETWEEN 1 AND ?", Number.MAX_SAFE_INTEGER);
  for (let row = sql.first<Row>(next, 0); row; row = sql.first<Row>(next, row.id)) {
    const message = JSON.parse(row.message);
    const posted =
      message.type === "delete-bytes"
        ? { destination: keyAt(home, row.destination), message }
        : redirect({ destination: row.destination, message });
    if (posted) {
      const query = "UPDATE outbox SET destination = ?, message = ? WHERE id = ?";
      sql.run(query, posted.destination, JSON.stringify(posted.message), row.id);
    } else sql.run("DELETE FROM outbox WHERE id = ?", row.id);
  }
}
