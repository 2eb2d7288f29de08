import { DatabaseSync } from "node:sqlite";

const MOST_PARAMETERS = 100;
const REFUSED = /^\s*(?:BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|CREATE TEMP|PRAGMA user_version)/i;
const READS = /^\s*(?:SELECT\s|WITH\s(?!.*\b(?:INSERT|UPDATE|DELETE|REPLACE)\b))/s;
/** Only these have several statements. */
const IS_SCHEMA = /^\s*(?:--|CREATE|ALTER|DROP)/;

class Cursor {
  constructor(columnNames, rows) {
    this.columnNames = columnNames;
    this.raw = () => rows;
  }

  toArray() {
    return this.raw().map((cells) => {
      const row = {};
      for (const [at, name] of this.columnNames.entries()) row[name] = cells[at];
      return row;
    });
  }
}

/**
 * An object's storage. As on workerd, a write can be read at once and is durable only later: all that
 * came since the last `sync`, the alarm included, is in one open transaction, which a crash undoes.
 */
export class Disk {
  durableAlarm = null;
  isDirty = false;
  /** Statements run, and rows that they gave. */
  work = 0;
  #alarm = null;
  #database = new DatabaseSync(":memory:");
  #statements = new Map();
  #onDirty;

  constructor(onDirty) {
    this.#onDirty = onDirty;
    this.#database.exec("PRAGMA temp_store = MEMORY; BEGIN");
  }

  /** What the object has as `ctx.storage`. */
  storage() {
    const size = () =>
      this.peek("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0];
    return {
      sql: {
        exec: (query, ...values) => this.#exec(query, values),
        get databaseSize() {
          return size();
        },
      },
      transactionSync: (work) => this.#nested(work),
      getAlarm: async () => this.#alarm,
      setAlarm: async (at) => this.setAlarm(at),
      deleteAlarm: async () => this.setAlarm(null),
    };
  }

  setAlarm(at) {
    this.#alarm = at;
    this.#dirty();
  }

  sync() {
    this.#database.exec("COMMIT; BEGIN");
    this.durableAlarm = this.#alarm;
    this.isDirty = false;
  }

  loseUnsynced() {
    this.#database.exec("ROLLBACK; BEGIN");
    this.#alarm = this.durableAlarm;
    this.isDirty = false;
  }

  /** The first row's cells, with no effect on the object. */
  peek(query) {
    return this.#prepared(query).statement.get();
  }

  close() {
    this.#database.close();
  }

  #dirty() {
    if (!this.isDirty) this.#onDirty();
    this.isDirty = true;
  }

  #prepared(query) {
    if (!this.#statements.has(query)) {
      const statement = this.#database.prepare(query);
      statement.setReturnArrays(true);
      const names = statement.columns().map(({ name }) => name);
      this.#statements.set(query, { statement, names, reads: READS.test(query) });
    }
    return this.#statements.get(query);
  }

  #exec(query, values) {
    if (REFUSED.test(query) || values.length > MOST_PARAMETERS)
      throw new Error(`A Durable Object would refuse: ${query}`);
    if (IS_SCHEMA.test(query)) {
      this.#dirty();
      this.#database.exec(query);
      return new Cursor([], []);
    }
    const { statement, names, reads } = this.#prepared(query);
    if (!reads) this.#dirty();
    const rows = statement.all(...values);
    this.work += 1 + rows.length;
    return new Cursor(names, rows);
  }

  #nested(work) {
    const run = (query) => this.#prepared(query).statement.run();
    run("SAVEPOINT nested");
    try {
      return work();
    } catch (error) {
      run("ROLLBACK TO nested");
      throw error;
    } finally {
      run("RELEASE nested");
    }
  }
}
