import { isRefusal, UnreachableError } from "../../src/client/index.ts";
import type { Kind, Route, Write } from "./history.ts";

/** What an answer says was made, and when. */
export interface Made {
  receipt: string;
  at?: string | null | undefined;
}

/** Refusals that the load asks for: a lost race, and a lease that ran out during an outage. */
const EXPECTED = ["version_conflict", "attempt_ended"];

/** Records every write from the clients' side. */
export class Journal {
  readonly writes: Write[] = [];
  /** Answers that no client should get, crash or no crash. */
  readonly surprises: string[] = [];
  readonly #open = new Map<string, Write>();
  acknowledged = 0;

  begin(kind: Kind): Write {
    const mark = `mark-${this.writes.length + 1}`;
    const write: Write = { kind, mark, tries: [], outcome: "unknown", settledAt: 0, repeats: [] };
    this.writes.push(write);
    this.#open.set(mark, write);
    return write;
  }

  /** Is shown all that leaves for the server, since only that tells which way the client chose. */
  sent(route: Route, text: string): void {
    for (const mark of new Set(text.match(/mark-\d+/g)))
      this.#open.get(mark)?.tries.push({ route, at: Date.now() });
  }

  answered(write: Write, made: Made | undefined): void {
    this.#settle(write, made ? "acknowledged" : "refused");
    if (!made) return;
    write.receipt = made.receipt;
    if (made.at) write.madeAt = Date.parse(made.at);
    this.acknowledged++;
  }

  failed(write: Write, error: unknown): void {
    const isRefused = isRefusal(error) && error.status < 500;
    this.#settle(write, isRefused ? "refused" : "unknown");
    const isExpected = isRefusal(error)
      ? EXPECTED.includes(error.code) || error.code === "unavailable"
      : error instanceof UnreachableError;
    if (!isExpected) this.surprises.push(`${write.kind} ${write.mark} met ${error}`);
  }

  abandoned(write: Write): void {
    this.#settle(write, "unknown");
  }

  #settle(write: Write, outcome: Write["outcome"]): void {
    write.outcome = outcome;
    write.settledAt = Date.now();
    this.#open.delete(write.mark);
  }
}
