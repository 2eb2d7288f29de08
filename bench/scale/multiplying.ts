// Grows a stopped world by copying its past. The tables and columns are read from its schema.
import { DatabaseSync, type SQLOutputValue } from "node:sqlite";
import { neighbouringIds } from "../../src/kernel/ids.ts";

type Row = Record<string, SQLOutputValue>;

/** One copy of the past: which it is, counted from 1, and the ids that it has for the original's. */
interface Copy {
  number: number;
  ids: Map<string, string>;
}
type Cell = (copy: Copy) => SQLOutputValue;

/** A row belongs to the past if it names one of these. */
const PAST_IDS = `SELECT id FROM (SELECT id, created_at AS at FROM tasks
  UNION ALL SELECT id, started_at FROM attempts UNION ALL SELECT id, created_at FROM messages) ORDER BY at`;
/** Columns that hold an event's number, unless they are their table's own key. */
const EVENT_COLUMNS = ["seq", "events_after"];
/** An id, a reference to an event, or an idempotency key. */
const NAME = /([a-z]+_[0-9a-z]{12,}|event:\d+|^[0-9a-f-]{36}$)/;

export function multiply(file: string, copies: number) {
  using db = new DatabaseSync(file);
  db.exec("PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; BEGIN");
  const ids = db
    .prepare(PAST_IDS)
    .all()
    .map(({ id }) => String(id));
  const past = new Past(db, new Set(ids));
  const writers = [...past.tables.map((table) => past.writerOf(table)), past.postingsWriter()];
  const newId = neighbouringIds();
  for (let number = 1; number <= copies; number++) {
    const fresh = ids.map((id) => [id, newId(id.slice(0, id.indexOf("_")))] as const);
    const copy = { number, ids: new Map(fresh) };
    for (const write of writers) write(copy);
  }
  const events = numberFrom(db, "SELECT max(seq) FROM events");
  db.exec(`UPDATE world SET indexed = ${events}; UPDATE meter SET counted = ${events}; COMMIT`);
  return {
    events,
    tasks: numberFrom(db, "SELECT count(*) FROM tasks WHERE kind = 'work' AND state = 'completed'"),
    bytes: numberFrom(db, "PRAGMA page_count") * numberFrom(db, "PRAGMA page_size"),
  };
}

const numberFrom = (db: DatabaseSync, query: string) =>
  Number(Object.values(db.prepare(query).get() ?? {})[0]);

class Past {
  readonly #db: DatabaseSync;
  readonly #ids: Set<string>;
  readonly #eventSpan: number;
  readonly tables: string[];

  constructor(db: DatabaseSync, ids: Set<string>) {
    this.#db = db;
    this.#ids = ids;
    this.#eventSpan = this.#spanOf("events", "seq");
    const query = `SELECT name FROM pragma_table_list WHERE type = 'table' AND schema = 'main'
      AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite_*'`;
    this.tables = db
      .prepare(query)
      .all()
      .map(({ name }) => String(name));
  }

  writerOf(table: string): (copy: Copy) => void {
    const columns = this.#db.prepare("SELECT * FROM pragma_table_info(?)").all(table);
    const names = columns.map(({ name }) => String(name));
    const [key, ...more] = columns.filter(({ pk }) => pk);
    const counter = key?.type === "INTEGER" && more.length === 0 ? String(key.name) : undefined;
    const steps = names.map((name) => {
      if (name === counter) return this.#spanOf(table, name);
      return EVENT_COLUMNS.includes(name) ? this.#eventSpan : 0;
    });
    const rows = this.#rowsOf(table).map((row) =>
      names.map((name, index) => this.#cellOf(row[name] ?? null, steps[index] ?? 0)),
    );
    const insert = this.#db.prepare(
      `INSERT INTO "${table}" (${names.map((name) => `"${name}"`)}) VALUES (${names.map(() => "?")})`,
    );
    return (copy) => {
      for (const cells of rows) insert.run(...cells.map((cell) => cell(copy)));
    };
  }

  /** The search index keeps no text, so each document's terms are read back from its postings. */
  postingsWriter(): (copy: Copy) => void {
    this.#db.exec("CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, postings, instance)");
    const query = "SELECT doc, group_concat(term, ' ') AS terms FROM temp.terms GROUP BY doc";
    const documents = this.#db.prepare(query).all();
    const span = this.#spanOf("documents", "id");
    const insert = this.#db.prepare("INSERT INTO postings (rowid, terms) VALUES (?, ?)");
    return ({ number }) => {
      for (const { doc, terms } of documents)
        insert.run(BigInt(Number(doc) + number * span), String(terms));
    };
  }

  #rowsOf(table: string): Row[] {
    const namesPast = (value: SQLOutputValue) =>
      typeof value === "string" && value.split(NAME).some((part) => this.#ids.has(part));
    const rows = this.#db.prepare(`SELECT * FROM "${table}"`).all();
    return rows.filter((row) => Object.values(row).some(namesPast));
  }

  /** How far a table's counter moved in the past. */
  #spanOf(table: string, counter: string): number {
    const values = this.#rowsOf(table).map((row) => Number(row[counter]));
    return Math.max(...values) - Math.min(...values) + 1;
  }

  #cellOf(value: SQLOutputValue, step: number): Cell {
    if (typeof value === "number") return ({ number }) => value + number * step;
    if (typeof value !== "string" || !NAME.test(value)) return () => value;
    const parts = value.split(NAME);
    // Splitting on a group puts the names at the odd places.
    return (copy) => parts.map((part, at) => (at % 2 ? this.#renamed(part, copy) : part)).join("");
  }

  #renamed(name: string, { number, ids }: Copy): string {
    if (name.includes("_")) return ids.get(name) ?? name;
    if (!name.startsWith("event:")) return crypto.randomUUID();
    return `event:${Number(name.slice("event:".length)) + number * this.#eventSpan}`;
  }
}
