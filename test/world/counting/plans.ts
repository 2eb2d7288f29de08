/** The world's tables of one row, and lists that a statement is handed. */
const SMALL = /^SCAN (world|meter|CONSTANT ROW|(json_each|pragma_\w+) VIRTUAL TABLE)\b/;

/** Statements whose scan or sort is bounded in a way that a plan does not show. */
const BOUNDED = [
  // It takes the first row of an index that holds only what it wants.
  /FROM uses INDEXED BY uses_pending WHERE pending LIMIT 1$/,
  // It sorts what one task has had to do without, once, as that ends.
  /AS detail FROM tasks WHERE id IN \(SELECT id FROM tasks INDEXED BY tasks_children/,
];

/** With no condition, a scan in the table's own order stops at its limit. */
const peeksAt = (table, query) => new RegExp(`FROM ${table} (ORDER BY seq )?LIMIT `).test(query);

function isFault(step, query) {
  if (/TEMP B-TREE|AUTOMATIC/.test(step)) return true;
  const table = /^SCAN (\S+)/.exec(step)?.[1];
  return table !== undefined && !SMALL.test(step) && !peeksAt(table, query);
}

/** Each step of these statements' plans that scans a table that grows, or sorts. */
export function planFaults(statements) {
  const faults = statements
    .filter(({ query }) => !BOUNDED.some((pattern) => pattern.test(query)))
    .flatMap(({ query, plan }) =>
      plan.filter((step) => isFault(step, query)).map((step) => `${step}: ${query}`),
    );
  return [...new Set(faults)];
}
