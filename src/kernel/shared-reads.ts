import type { Sql, SqlValue } from "./sql.ts";

/** Answers are kept until they hold this many rows together. */
const KEPT_ROWS = 10_000;

/**
 * The database as several readers see it at one moment: a query that another has made is not run
 * again. Only rows are shared, so each reader is still identified and shown what it alone may see.
 * It must be dropped before anything is written.
 */
export function sharingReads(sql: Sql): Sql {
  const answers = new Map<string, Map<string, object[]>>();
  let room = KEPT_ROWS;

  function all<Row>(query: string, ...values: SqlValue[]): Row[] {
    const byValues = answers.get(query) ?? new Map<string, object[]>();
    const key = JSON.stringify(values);
    const rows = byValues.get(key) ?? sql.all<object>(query, ...values);
    if (room > 0 && !byValues.has(key)) {
      answers.set(query, byValues.set(key, rows));
      room -= rows.length + 1;
    }
    return rows.map((row) => ({ ...row }) as Row);
  }

  return {
    ...sql,
    all,
    first: <Row>(query: string, ...values: SqlValue[]) => all<Row>(query, ...values)[0],
    one: <Row>(query: string, ...values: SqlValue[]) =>
      all<Row>(query, ...values)[0] ?? sql.one<Row>(query, ...values),
  };
}
