// A savepoint copies every page that is written after it, which for a small call costs a fifth as
// much as the call. So the calls of a commit start with none. Nearly all refusals come before any
// write, and have nothing to undo. If one comes after, the whole commit is rolled back, and the
// statements of the calls before it are run again, without their rules. So a statement's effect must
// follow from its text and values alone: time and randomness are always bound.

/** The work of one commit. */
export interface Grouped {
  before(): void;
  /** Each has one `transaction` at most that writes, and reads nothing once that has thrown. */
  parts: (() => void)[];
  after(): void;
}

export interface Database {
  transactionSync<T>(work: () => T): T;
  /** How many rows have been changed, by anyone, since the database was opened. */
  changes(): number;
  /** Told whenever what was read before may no longer be so. */
  forget(): void;
}

const START_OVER = new Error("A call's writes are to be undone.");

export class Transactions {
  readonly #database: Database;
  #depth = 0;
  #writes = 0;
  /** As the last transaction left it. If it has moved since, something else has written. */
  #changes: number | undefined;
  /** The writes that stand so far, while a commit may yet have to start over. */
  #journal: (() => void)[] | undefined;
  #skipsSavepoint = false;
  #isSpoilt = false;

  constructor(database: Database) {
    this.#database = database;
  }

  get isOpen(): boolean {
    return this.#depth > 0;
  }

  /** How many statements have written since the object woke, those that were undone too. */
  get writes(): number {
    return this.#writes;
  }

  checkUsable(): void {
    if (this.#isSpoilt) throw new Error("A call went on with writes that have yet to be undone.");
  }

  /** Is told of each write once it has been made. */
  note(writeAgain: () => void): void {
    this.#writes++;
    this.#journal?.push(writeAgain);
  }

  run<T>(work: () => T): T {
    const isBare = this.#skipsSavepoint;
    const [writes, noted] = [this.#writes, this.#journal?.length ?? 0];
    if (this.#depth === 0) this.#lookForOtherWriters();
    this.#skipsSavepoint = false;
    this.#depth++;
    try {
      return isBare ? work() : this.#database.transactionSync(work);
    } catch (error) {
      const undone = this.#journal?.splice(noted) ?? [];
      if (isBare && undone.length > 0) this.#isSpoilt = true;
      if (this.#writes > writes) this.#database.forget();
      throw error;
    } finally {
      this.#skipsSavepoint = isBare;
      if (--this.#depth === 0 && this.#writes > writes) this.#changes = this.#database.changes();
    }
  }

  #lookForOtherWriters(): void {
    const changes = this.#database.changes();
    if (changes !== this.#changes) this.#database.forget();
    this.#changes = changes;
  }

  commit({ before, parts, after }: Grouped): void {
    const left = [...parts].reverse();
    let standing: (() => void)[] = [];
    try {
      this.run(() => {
        this.#journal = [];
        before();
        this.#skipsSavepoint = true;
        while (!this.#isSpoilt && left.length > 0) left.pop()?.();
        standing = this.#journal;
        this.#journal = undefined;
        this.#skipsSavepoint = false;
        if (this.#isSpoilt) throw START_OVER;
        after();
      });
      return;
    } catch (error) {
      if (error !== START_OVER) throw error;
    } finally {
      this.#journal = undefined;
      this.#isSpoilt = false;
    }
    // The rest have savepoints, so that a commit starts over once at most.
    this.run(() => {
      this.#writes += standing.length;
      for (const step of [...standing, ...left.reverse(), after]) step();
    });
  }
}
