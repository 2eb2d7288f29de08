import { randomId } from "../src/kernel/ids.ts";
import { overLimit } from "../src/kernel/refusal.ts";
import { limits } from "../src/protocol/limits.ts";
import { problemOf } from "../src/protocol/refusals.ts";

// The runtime holds whatever a client has not read, and does not say how much that is. So the world
// puts a mark among its frames, and a client that gives the mark back has read all that came before.

/** The count is saved this far ahead of itself, so that few frames need to save it. */
const SAVED_AHEAD_CHARS = 16_000;

/** What a socket has been sent, and has not shown that it read. */
export interface Tally {
  chars: number;
  /** The one mark that is out, and how many of those characters came before it. */
  mark?: { id: string; chars: number } | undefined;
}

export const UNREAD = problemOf(
  "too_busy",
  `${limits.unreadChars} characters sent on this socket are unacknowledged. Reconnect, answer each mark with {"ack": MARK}, and ask for less at once.`,
  { ...overLimit("unreadChars"), retryAfter: 1 },
);

/** Counts what is sent on a socket for calls. After an eviction the count may be a little high. */
export class Unread {
  readonly #send: (frame: string) => void;
  readonly #save: (tally: Tally) => void;
  #chars: number;
  #savedChars: number;
  #mark: Tally["mark"];

  constructor({ chars, mark }: Tally, send: (frame: string) => void, save: (tally: Tally) => void) {
    this.#chars = this.#savedChars = chars;
    this.#mark = mark;
    this.#send = send;
    this.#save = save;
  }

  get hasRoom(): boolean {
    return this.#chars < limits.unreadChars;
  }

  send(frame: string): void {
    this.#send(frame);
    this.#chars += frame.length;
    if (this.#isMarkDue() || this.#chars > this.#savedChars) this.#markAndSave();
  }

  acknowledge(id: string): void {
    if (id !== this.#mark?.id) return;
    this.#chars -= this.#mark.chars;
    this.#mark = undefined;
    this.#markAndSave();
  }

  #isMarkDue(): boolean {
    return !this.#mark && this.#chars >= limits.markEveryChars;
  }

  #markAndSave(): void {
    if (this.#isMarkDue()) {
      this.#mark = { id: randomId("mark"), chars: this.#chars };
      this.#send(JSON.stringify({ type: "mark", mark: this.#mark.id }));
    }
    this.#savedChars = this.#chars + SAVED_AHEAD_CHARS;
    this.#save({ chars: this.#savedChars, mark: this.#mark });
  }
}
