import type { Mask } from "./masking.ts";
import type { Sql, SqlValue } from "./sql.ts";

// Masks every text in an object's database. It learns the tables from the schema, so a new one is covered.

const ROWS_PER_QUERY = 200;
const ROWS_PER_BATCH = 2000;
const CHARS_PER_BATCH = 4_000_000;

/** A table, and the key of the last row of it that has been done. */
export interface Place {
  table: string;
  after: SqlValue[] | null;
}

export interface Scrubbed {
  /** Rows that were changed. */
  changed: number;
  /** Null once there is no more. */
  next: Place | null;
}

interface Table {
  name: string;
  key: string[];
  texts: string[];
}

const quoted = (name: string) => `"${name}"`;

/** Does one batch, from `from` or else from the start. `spared` has tables, and `table.column`s. */
export function scrubRows(
  sql: Sql,
  mask: Mask,
  from: Place | null,
  spared: string[] = [],
): Scrubbed {
  let [changed, rowsLeft, charsLeft] = [0, ROWS_PER_BATCH, CHARS_PER_BATCH];
  for (const table of tablesFrom(sql, from?.table ?? "")) {
    table.texts = table.texts.filter((column) => !spared.includes(`${table.name}.${column}`));
    if (spared.includes(table.name) || table.texts.length === 0) continue;
    let after = table.name === from?.table ? from.after : null;
    for (
      let rows = rowsAfter(sql, table, after);
      rows.length > 0;
      rows = rowsAfter(sql, table, after)
    ) {
      for (const { key, chars } of rows) {
        if (rowsLeft <= 0 || charsLeft <= 0) return { changed, next: { table: table.name, after } };
        if (scrubRow(sql, mask, table, key)) changed++;
        [after, rowsLeft, charsLeft] = [key, rowsLeft - 1, charsLeft - chars];
      }
    }
  }
  return { changed, next: null };
}

/** A virtual table and those behind it hold no texts, and are their owner's to clean. */
function* tablesFrom(sql: Sql, first: string): Generator<Table> {
  const all = sql.all<{ name: string; sql: string }>(
    `SELECT name, sql FROM sqlite_master
     WHERE type = 'table' AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*' ORDER BY name`,
  );
  const virtual = all.filter((table) => table.sql.startsWith("CREATE VIRTUAL"));
  for (const { name, sql: definition } of all) {
    if (name < first || virtual.some((one) => `${name}_`.startsWith(`${one.name}_`))) continue;
    const columns = sql.all<{ name: string; type: string; pk: number }>(
      "SELECT name, type, pk FROM pragma_table_info(?) ORDER BY pk",
      name,
    );
    const names = (some: typeof columns) => some.map((column) => column.name);
    yield {
      name,
      key: /WITHOUT ROWID\s*(, STRICT)?$/.test(definition)
        ? names(columns.filter(({ pk }) => pk > 0))
        : ["rowid"],
      texts: names(columns.filter(({ type }) => !["INTEGER", "REAL", "BLOB"].includes(type))),
    };
  }
}

const keyIs = ({ key }: Table, relation: "=" | ">") =>
  `(${key.map(quoted).join(", ")}) ${relation} (${key.map(() => "?").join(", ")})`;

/** Only their keys and sizes, since a row can be large. */
function rowsAfter(sql: Sql, table: Table, after: SqlValue[] | null) {
  const key = table.key.map(quoted).join(", ");
  const chars = table.texts.map((name) => `coalesce(length(${quoted(name)}), 0)`).join(" + ");
  const rows = sql.all<{ _key: string; _chars: number }>(
    `SELECT json_array(${key}) AS _key, ${chars} AS _chars FROM ${quoted(table.name)}
     ${after ? `WHERE ${keyIs(table, ">")}` : ""} ORDER BY ${key} LIMIT ${ROWS_PER_QUERY}`,
    ...(after ?? []),
  );
  return rows.map((row) => ({ key: JSON.parse(row._key) as SqlValue[], chars: row._chars }));
}

function scrubRow(sql: Sql, mask: Mask, table: Table, key: SqlValue[]): boolean {
  const [name, isIt] = [quoted(table.name), keyIs(table, "=")];
  const columns = table.texts.map(quoted).join(", ");
  const row = sql.first<object>(`SELECT ${columns} FROM ${name} WHERE ${isIt}`, ...key) ?? {};
  const changes = Object.entries(row).flatMap(([column, text]) => {
    const masked = typeof text === "string" ? mask.stored(text) : text;
    return masked === text ? [] : { column, masked };
  });
  if (changes.length === 0) return false;
  const setting = changes.map(({ column }) => `${quoted(column)} = ?`).join(", ");
  sql.run(
    `UPDATE ${name} SET ${setting} WHERE ${isIt}`,
    ...changes.map(({ masked }) => masked),
    ...key,
  );
  return true;
}
