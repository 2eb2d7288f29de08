import type { Shelf } from "./shelf.ts";
import type { Sql } from "./sql.ts";

/** All that a rule may use. Time and randomness come from here, so a test can supply them. */
export interface Step {
  sql: Sql;
  shelf: Shelf;
  now: number;
  newId(prefix: string): string;
  /**
   * Has the calls that wait on a topic tried again before this commit ends, oldest first.
   * Once `isSpent` is true the rest are left asleep.
   */
  wake(topic: string, isSpent?: () => boolean): void;
}

/** A rule's answer when there is nothing yet: it is sent only once the caller's wait is over. */
export class NotYet<Output> {
  readonly output: Output;
  readonly topics: string[];
  /** Input fields to change before the rule is tried again. */
  readonly resume: object;

  constructor(output: Output, topics: string[], resume: object = {}) {
    this.output = output;
    this.topics = topics;
    this.resume = resume;
  }
}
