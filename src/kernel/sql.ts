/** No booleans: the runtime would bind one as text. */
export type SqlValue = string | number | null;

/** An object's SQLite database. Row types are the caller's word for what its query selects. */
export interface Sql {
  all<Row>(query: string, ...values: SqlValue[]): Row[];
  first<Row>(query: string, ...values: SqlValue[]): Row | undefined;
  /** For a query that has a row unless there is a bug. */
  one<Row>(query: string, ...values: SqlValue[]): Row;
  run(query: string, ...values: SqlValue[]): void;
  /** Commits when `work` returns and rolls back when it throws. Transactions nest. */
  transaction<T>(work: () => T): T;
  /** The bytes in use. */
  size(): number;
}

export interface SqlStorage {
  sql: {
    exec(query: string, ...values: SqlValue[]): { toArray(): unknown[] };
    databaseSize: number;
  };
  transactionSync<T>(work: () => T): T;
}

export function sqlOn(storage: SqlStorage): Sql {
  const all = <Row>(query: string, ...values: SqlValue[]) =>
    storage.sql.exec(query, ...values).toArray() as Row[];
  return {
    all,
    first: <Row>(query: string, ...values: SqlValue[]) => all<Row>(query, ...values)[0],
    one<Row>(query: string, ...values: SqlValue[]) {
      const [row] = all<Row>(query, ...values);
      if (row === undefined) throw new Error(`No row for: ${query}`);
      return row;
    },
    run: (query, ...values) => void all(query, ...values),
    transaction: (work) => storage.transactionSync(work),
    size: () => storage.sql.databaseSize,
  };
}
