import type { ExpectedFile } from "../../kernel/call.ts";
import { limits } from "../../protocol/limits.ts";
import type { WorldFault } from "../../protocol/records/integrity.ts";

/** What one page has found, and how much it has done. */
export class Inspection {
  readonly faults: WorldFault[] = [];
  readonly files = new Map<string, ExpectedFile>();
  readonly #readsBytes: boolean;
  records = 0;
  events = 0;
  rowsLeft: number = limits.verifiedRows;
  #bytes = 0;

  constructor(readsBytes: boolean) {
    this.#readsBytes = readsBytes;
  }

  get isFull(): boolean {
    return (
      this.rowsLeft <= 0 ||
      this.files.size >= limits.verifiedFiles ||
      this.#bytes >= limits.verifiedBytes
    );
  }

  fault(check: WorldFault["check"], subject: string, detail: string): void {
    this.faults.push({ check, subject, detail });
  }

  expect(file: ExpectedFile): void {
    if (this.#readsBytes) this.#bytes += file.bytes?.size ?? 0;
    if (!this.files.has(file.key)) this.files.set(file.key, file);
  }
}

/** A damaged file, as against one bad value, fails the whole commit. Only this error says why. */
export const isCorruption = (error: unknown) =>
  error instanceof Error && error.message.includes("SQLITE_CORRUPT");
