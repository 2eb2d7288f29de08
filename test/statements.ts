import { runInDurableObject } from "cloudflare:test";

/**
 * The statements that the world runs during `work`, with the rows that each read and wrote. They
 * are caught on the prototype, so that those of a world that wakes meanwhile are too.
 */
export async function statementsOf(world, sqlPrototype, work) {
  const caught = [];
  const { exec } = sqlPrototype;
  sqlPrototype.exec = function (query, ...values) {
    const cursor = exec.call(this, query, ...values);
    caught.push({ sql: this, query, values, cursor });
    return cursor;
  };
  try {
    await work();
  } finally {
    sqlPrototype.exec = exec;
  }
  return runInDurableObject(world.stub, (_, { storage: { sql } }) =>
    caught
      .filter((statement) => statement.sql === sql)
      .map(({ query, values, cursor }) => ({
        query: query.replace(/\s+/g, " "),
        read: cursor.rowsRead,
        written: cursor.rowsWritten,
        plan: planOf(sql, query, values),
      })),
  );
}

export const sqlPrototypeIn = (world) =>
  runInDurableObject(world.stub, (_, { storage }) => Object.getPrototypeOf(storage.sql));

function planOf(sql, query, values) {
  const steps = sql.exec(`EXPLAIN QUERY PLAN ${query}`, ...values).toArray();
  return steps.map(({ detail }) => detail);
}
