import { limits } from "../../protocol/limits.ts";
import { appliedCounts } from "../migrations.ts";
import { refuse } from "../refusal.ts";
import type { Sql, SqlValue } from "../sql.ts";
import type { Step } from "../step.ts";
import { clearTimer } from "../timers.ts";
import type { RowPlace, SnapshotPage } from "./stages.ts";
import { dropAll, hasTable, quoted, type Table, tableNames, tableOf } from "./tables.ts";

// A snapshot copies nothing when it is taken. Triggers keep the old form of each row that changes
// afterwards, and note the key of each new one, so reading goes on while the object works.

/** A batch ends once it holds this much. */
const BATCH_BYTES = 512 * 1024;

/** The timer that ends a snapshot. Its subject is the export's id. */
export const SNAPSHOT_TIMER = "export";

/** Without this, a row that `INSERT OR REPLACE` deletes sets off no trigger. */
export function watchReplacements(sql: Sql): void {
  sql.run("PRAGMA recursive_triggers = ON");
}

export function snapshotId(sql: Sql): string | undefined {
  if (!hasTable(sql, "snapshot")) return undefined;
  return sql.one<{ id: string }>("SELECT id FROM snapshot").id;
}

/** It takes the place of any other. */
export function takeSnapshot(step: Step, id: string): void {
  const { sql } = step;
  dropSnapshot(step, snapshotId(sql));
  sql.run("CREATE TABLE snapshot (id TEXT NOT NULL) STRICT");
  sql.run("INSERT INTO snapshot VALUES (?)", id);
  for (const name of tableNames(sql)) watch(sql, tableOf(sql, name));
}

export function dropSnapshot(step: Step, id: string | undefined): void {
  if (id === undefined || id !== snapshotId(step.sql)) return;
  dropAll(step.sql, "snapshot");
  clearTimer(step, SNAPSHOT_TIMER, id);
}

export function refuseEnded(): never {
  refuse(
    "not_found",
    "There is no such export. It may have been left idle, ended by a newer one, an erasure or an upgrade, or begun with another key. Begin again.",
  );
}

const keptIn = ({ name }: Table) => quoted(`snapshot_of_${name}`);
const numbered = (letter: string, names: string[]) => names.map((_, index) => letter + index);
/** The plus takes a column's affinity away, without which the kept rows' index would not serve. */
const of = (row: string, names: string[]) => names.map((name) => `+${row}.${quoted(name)}`);

const isUnkept = (table: Table, row: string) =>
  `NOT EXISTS (SELECT 1 FROM ${keptIn(table)}
               WHERE (${numbered("k", table.key)}) = (${of(row, table.key)}))`;

function watch(sql: Sql, table: Table): void {
  const { name, key, columns } = table;
  const keys = numbered("k", key);
  sql.run(
    `CREATE TABLE ${keptIn(table)} (${keys}, is_new, ${numbered("c", columns)},
       PRIMARY KEY (${keys})) WITHOUT ROWID`,
  );
  const keepOld = `INSERT INTO ${keptIn(table)}
    SELECT ${of("old", key)}, 0, ${of("old", columns)} WHERE ${isUnkept(table, "old")};`;
  const noteNew = `INSERT INTO ${keptIn(table)} (${keys}, is_new)
    SELECT ${of("new", key)}, 1 WHERE ${isUnkept(table, "new")};`;
  const triggers = { INSERT: noteNew, UPDATE: keepOld + noteNew, DELETE: keepOld };
  for (const [change, body] of Object.entries(triggers)) {
    const trigger = quoted(`snapshot_${change}_${name}`);
    sql.run(`CREATE TRIGGER ${trigger} AFTER ${change} ON ${quoted(name)} BEGIN ${body} END`);
  }
}

/** The next rows as they were, table by table. */
export function readSnapshot(sql: Sql, id: string, after: RowPlace | undefined): SnapshotPage {
  if (snapshotId(sql) !== id) refuseEnded();
  const page: SnapshotPage = { migrations: appliedCounts(sql), batches: [], hasMore: false };
  let room = BATCH_BYTES;
  for (const name of tableNames(sql).filter((one) => one >= (after?.table ?? ""))) {
    const table = tableOf(sql, name);
    const from = name === after?.table ? after.key : [];
    const sizes = rowsAfter(sql, table, from, limits.archiveRows, (cells) => [sizeOf(cells)]);
    let count = 0;
    while (count < sizes.length && room > 0) room -= Number(sizes[count++]?.cells[0]);
    const found = count > 0 ? rowsAfter(sql, table, from, count, (cells) => cells) : [];
    const key = found.at(-1)?.key;
    const rows = found.map(({ cells }) => cells);
    const line = { type: "rows", table: name, columns: table.columns, rows } as const;
    if (key) page.batches.push({ line, place: { table: name, key } });
    if (room <= 0 || count === limits.archiveRows) return { ...page, hasMore: true };
  }
  return page;
}

const sizeOf = (cells: string[]) =>
  cells.map((cell) => `coalesce(octet_length(${cell}), 4)`).join(" + ");

/** The rows that have not changed, merged in order with the old form of those that have. */
function rowsAfter(
  sql: Sql,
  table: Table,
  after: SqlValue[],
  limit: number,
  select: (cells: string[]) => string[],
): { key: SqlValue[]; cells: SqlValue[] }[] {
  const live = (names: string[]) => names.map((name) => `live.${quoted(name)}`);
  const keys = numbered("k", table.key);
  const places = table.key.map((_, index) => `?${index + 1}`);
  const isAfter = (key: string[]) => (after.length > 0 ? `(${key}) > (${places})` : "true");
  const named = [...live(table.key), ...select(live(table.columns))].map(
    (value, index) => `${value} AS v${index}`,
  );
  const rows = sql.all<Record<string, SqlValue>>(
    `SELECT ${named} FROM ${quoted(table.name)} AS live
     WHERE ${isAfter(live(table.key))} AND ${isUnkept(table, "live")}
     UNION ALL SELECT ${keys}, ${select(numbered("c", table.columns))} FROM ${keptIn(table)}
     WHERE ${isAfter(keys)} AND NOT is_new
     ORDER BY ${numbered("v", table.key)} LIMIT ${limit}`,
    ...after,
  );
  return rows.map((row) => {
    const values = Object.values(row);
    return { key: values.slice(0, keys.length), cells: values.slice(keys.length) };
  });
}
