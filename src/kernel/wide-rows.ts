export interface WideCursor {
  columnNames: string[];
  raw(): Iterable<unknown[]>;
}

type Row = Record<string, unknown>;

/** The runtime adds a row's columns one by one, which is slow and makes a slow object. These fill in a blank. */
interface Blank {
  names: string[];
  row: Row;
}

/** By table, and then by the text of a query for one of its rows. There are few of those. */
const blanks = new Map<string, Map<string, Blank>>();

export function onlyRowOf(table: string, query: string, cursor: WideCursor): Row | undefined {
  let blank = blanks.get(table)?.get(query);
  if (!blank) {
    const names = cursor.columnNames;
    blank = { names, row: Object.fromEntries(names.map((name) => [name, null])) };
    blanks.set(table, (blanks.get(table) ?? new Map()).set(query, blank));
  }
  const [cells] = cursor.raw();
  return cells && filled(blank, cells);
}

/** What each known query would give for a new row. One that selects a column left to its default is left out. */
export function readingsOf(table: string, row: Row): [query: string, Row][] {
  return [...(blanks.get(table) ?? [])].flatMap(([query, blank]) => {
    const cells = blank.names.map((name) => row[name]);
    return cells.includes(undefined) ? [] : [[query, filled(blank, cells)]];
  });
}

function filled(blank: Blank, cells: unknown[]): Row {
  const row = { ...blank.row };
  blank.names.forEach((name, at) => {
    if (cells[at] !== null) row[name] = cells[at];
  });
  return row;
}
