/** Enough for what one call goes back to, and few enough that long texts do not add up. */
const KEPT_PER_TABLE = 64;

const WRITING = /^\s*(?:UPDATE|INSERT(?: OR \w+)? INTO|DELETE FROM) ([a-z_]+)\s/;

type Row = Record<string, unknown>;

interface OfTable {
  facts: Map<string, unknown>;
  /** By id, and then by the query that read some of its columns. */
  rows: Map<string, Map<string, Row>>;
}

/** What a transaction has read and not since changed. Nothing outlives it, so nothing can be stale. */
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
    if (!row) return undefined;
    const readings = rows.get(id) ?? new Map<string, Row>();
    withRoom(rows).set(id, readings.set(query, row));
    return row;
  }

  /** Whoever holds the row as it was still has it so. */
  change(table: string, id: string, changes: Row): void {
    const { facts, rows } = this.#of(table);
    facts.clear();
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
    else this.#tables.delete(table);
  }

  forgetAll(): void {
    this.#tables.clear();
  }

  #of(table: string): OfTable {
    const kept = this.#tables.get(table) ?? { facts: new Map(), rows: new Map() };
    this.#tables.set(table, kept);
    return kept;
  }
}

function withRoom<Value>(map: Map<string, Value>): Map<string, Value> {
  if (map.size >= KEPT_PER_TABLE) map.clear();
  return map;
}
