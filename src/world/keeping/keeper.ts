import { problemFrom } from "../../kernel/refusal.ts";
import { eraseBatch } from "./erasing/passes.ts";
import { moveBatch } from "./retention.ts";
import type { Surroundings } from "./surroundings.ts";
import { endRound } from "./timing.ts";

/** After so many, the alarm returns and rings again, with a new allowance of CPU and requests. */
const BATCHES_PER_ROUND = 10;

/**
 * Does the work of a world that has to wait on R2 or on other objects, one batch at a time. Nothing
 * moves while an erasure runs, so a secret cannot slip from a row not yet done to a bundle already done.
 */
export class Keeper {
  readonly #around: Surroundings;
  running: Promise<void> | undefined;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  start(): void {
    this.running ??= this.#round()
      .catch((error) => void problemFrom(error, "The keeper's round"))
      .finally(() => {
        this.running = undefined;
      });
  }

  async #round(): Promise<void> {
    for (let count = 0; count < BATCHES_PER_ROUND; count++) {
      if (!(await eraseBatch(this.#around)) && !(await moveBatch(this.#around))) break;
    }
    await this.#around.store(endRound);
  }
}
