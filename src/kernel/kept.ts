/** Enough for the tasks that a busy world has in hand. */
const KEPT_PER_TABLE = 128;
/** A row with more text than this is read each time, so that long texts do not add up in memory. */
const KEPT_CHARS = 4000;

const WRITING = /^\s*(?:UPDATE|INSERT(?: OR \w+)? INTO|DELETE FROM) ([a-z_]+)\s/;
const ONLY_ADDING = /^\s*INSERT INTO (?!.*ON CONFLICT)/s;

type Row = Record<string, unknown>;

interface OfTable {
  facts: Map<string, unknown>;
  /** By id, and then by the query that read some of its columns. */
  rows: Map<string, Map<string, Row>>;
}

/** What has been read and not since changed. */
export class Kept {
  readonly #tables = new Map<string, OfTable>();

  fact<Value>(table: string, key: string, read: () => Value): Value {
    const { facts } = this.#of(table);
    if (!facts.has(key)) withRoom(facts).set(key, read());
    return facts.get(key) as Value;
  }

  row(table: string, id: string, query: string, read: () => Row | undefined): Row | undefined {
    const { rows } = this.#of(table);
    const known = rows.get(id)?.get(query);
    if (known) return known;
    const row = read();
    if (!row || isLong(row)) return row;
    const readings = rows.get(id) ?? new Map<string, Row>();
    withRoom(rows).set(id, readings.set(query, row));
    return row;
  }

  /** Whoever holds the row as it was still has it so. */
  change(table: string, id: string, changes: Row): void {
    const { facts, rows } = this.#of(table);
    facts.clear();
    if (isLong(changes)) rows.delete(id);
    const readings = rows.get(id);
    for (const [query, old] of readings ?? []) {
      const row = { ...old };
      for (const column in changes) if (column in row) row[column] = changes[column];
      readings?.set(query, row);
    }
  }

  /** Forgets whatever a write may change. One that is not plainly on one table may change anything. */
  forgetFor(statement: string): void {
    const table = WRITING.exec(statement)?.[1];
    if (table === undefined) this.forgetAll();
    else if (ONLY_ADDING.test(statement)) this.#tables.get(table)?.facts.clear();
    else this.#tables.delete(table);
  }

  forgetAll(): void {
    this.#tables.clear();
  }

  #of(table: string): OfTable {
    const known = this.#tables.get(table);
    if (known) return known;
    const made = { facts: new Map(), rows: new Map() };
    this.#tables.set(table, made);
    return made;
  }
}

function isLong(row: Row): boolean {
  let chars = 0;
  for (const column in row) {
    const value = row[column];
    if (typeof value === "string") chars += value.length;
  }
  return chars > KEPT_CHARS;
}

/** The oldest makes way. */
function withRoom<Value>(map: Map<string, Value>): Map<string, Value> {
  if (map.size < KEPT_PER_TABLE) return map;
  const [oldest = ""] = map.keys();
  map.delete(oldest);
  return map;
}
