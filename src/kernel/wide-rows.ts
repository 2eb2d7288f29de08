export interface WideCursor {
  columnNames: string[];
  raw(): Iterable<unknown[]>;
}

type Row = Record<string, unknown>;

/** By the query's text, of which there are few. */
const blanks = new Map<string, { names: string[]; row: Row }>();

/** The runtime adds a row's columns one by one, which is slow and makes a slow object. This fills in a blank. */
export function onlyRowOf(query: string, cursor: WideCursor): Row | undefined {
  let blank = blanks.get(query);
  if (!blank) {
    const names = cursor.columnNames;
    blank = { names, row: Object.fromEntries(names.map((name) => [name, null])) };
    blanks.set(query, blank);
  }
  const [cells] = cursor.raw();
  if (!cells) return undefined;
  const row = { ...blank.row };
  blank.names.forEach((name, at) => {
    if (cells[at] !== null) row[name] = cells[at];
  });
  return row;
}
