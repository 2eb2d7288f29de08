import { Kept } from "./kept.ts";
import { type Grouped, Transactions } from "./transactions.ts";
import { onlyRowOf, readingsOf, type WideCursor } from "./wide-rows.ts";

// SQLite compiles some statements anew each time they are bound, in case the values allow a better
// plan. On the busiest paths a parameter is written `+?`, which means the same and prevents that.

/** No booleans: the runtime would bind one as text. */
export type SqlValue = string | number | null;

/** An object's SQLite database. Row types are the caller's word for what its query selects. */
export interface Sql {
  all<Row>(query: string, ...values: SqlValue[]): Row[];
  first<Row>(query: string, ...values: SqlValue[]): Row | undefined;
  /** For a query that has a row unless there is a bug. */
  one<Row>(query: string, ...values: SqlValue[]): Row;
  run(query: string, ...values: SqlValue[]): void;
  /**
   * Reads plain columns of a row by its id. Transactions share it until a statement other than
   * `update` or a plain insert writes to `table`, so it must not be changed.
   */
  row<Row>(table: string, query: string, id: string): Row | undefined;
  /** Adds a row, and saves reading it back. A column that is given as null must have no default. */
  insert(table: string, row: { id: string } & Record<string, SqlValue>): void;
  /** Sets some columns of the row with this id, and saves reading it again. `where` binds the id. */
  update(table: string, id: string, changes: Record<string, SqlValue>, where?: string): void;
  /** Anything small that depends on `table` alone. It is shared until that is next written to. */
  kept<Value>(table: string, key: string, read: () => Value): Value;
  /**
   * Something that the one module which changes it keeps up to date itself, in place. It is read
   * anew after a rollback, or a write from outside.
   */
  tracked<Value extends object>(name: string, read: () => Value): Value;
  /** Kept, so that a feature which a world does not use costs its calls no query. */
  isEmpty(table: string): boolean;
  /** Commits when `work` returns and rolls back when it throws. Transactions nest. */
  transaction<T>(work: () => T): T;
  /** One transaction for several callers, whose own transactions then cost next to nothing. */
  commit(work: Grouped): void;
  /** A count of the statements that have written, by which to measure some work. */
  writes(): number;
  /** The bytes in use. */
  size(): number;
}

export interface SqlStorage {
  sql: {
    exec(query: string, ...values: SqlValue[]): WideCursor & { toArray(): unknown[] };
    databaseSize: number;
  };
  transactionSync<T>(work: () => T): T;
}

const READING = /^\s*(?:SELECT\s|WITH\s(?!.*\b(?:INSERT|UPDATE|DELETE|REPLACE)\b))/s;
/** A write that gives no rows, and so is done as soon as it starts. */
const IS_PLAIN = /^(?:INSERT|UPDATE) (?!.*RETURNING)/s;
const CHANGES = "SELECT total_changes() AS count";

export function sqlOn(storage: SqlStorage): Sql {
  const { sql } = storage;
  const kept = new Kept();
  const transactions = new Transactions({
    transactionSync: (work) => storage.transactionSync(work),
    changes: () => (sql.exec(CHANGES).toArray()[0] as { count: number }).count,
    forget: () => kept.forgetAll(),
  });

  /** A statement that fails changes nothing, so only one that has held is noted. */
  function write(query: string, values: SqlValue[]): unknown[] {
    const once = () => {
      const cursor = sql.exec(query, ...values);
      return IS_PLAIN.test(query) ? [] : cursor.toArray();
    };
    const rows = once();
    transactions.note(once);
    return rows;
  }

  function all<Row>(query: string, ...values: SqlValue[]): Row[] {
    transactions.checkUsable();
    if (READING.test(query)) return sql.exec(query, ...values).toArray() as Row[];
    kept.forgetFor(query);
    return write(query, values) as Row[];
  }

  const fact: Sql["kept"] = (table, key, read) =>
    transactions.isOpen ? kept.fact(table, key, read) : read();

  return {
    all,
    first: <Row>(query: string, ...values: SqlValue[]) => all<Row>(query, ...values)[0],
    one<Row>(query: string, ...values: SqlValue[]) {
      const [row] = all<Row>(query, ...values);
      if (row === undefined) throw new Error(`No row for: ${query}`);
      return row;
    },
    run: (query, ...values) => void all(query, ...values),
    row<Row>(table: string, query: string, id: string) {
      transactions.checkUsable();
      const read = () => onlyRowOf(table, query, sql.exec(query, id));
      return (transactions.isOpen ? kept.row(table, id, query, read) : read()) as Row | undefined;
    },
    insert(table, row) {
      const columns = Object.keys(row).filter((column) => row[column] !== null);
      const query = `INSERT INTO ${table} (${columns}) VALUES (?${",?".repeat(columns.length - 1)})`;
      all(query, ...columns.map((column) => row[column] ?? null));
      if (!transactions.isOpen) return;
      for (const [reading, read] of readingsOf(table, row))
        kept.row(table, row.id, reading, () => read);
    },
    update(table, id, changes, where = "id = ?") {
      transactions.checkUsable();
      const query = `UPDATE ${table} SET ${Object.keys(changes).join(" = ?, ")} = ? WHERE ${where}`;
      write(query, [...Object.values(changes), id]);
      kept.change(table, id, changes);
    },
    kept: fact,
    tracked: (name, read) => fact("no table", name, read),
    isEmpty: (table) => fact(table, "", () => all(`SELECT 1 FROM ${table} LIMIT 1`).length === 0),
    transaction: (work) => transactions.run(work),
    commit: (work) => transactions.commit(work),
    writes: () => transactions.writes,
    size: () => sql.databaseSize,
  };
}
