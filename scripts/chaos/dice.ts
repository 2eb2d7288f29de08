import { createHash } from "node:crypto";

/** Choices that follow from a seed. Each party has its own name, so that none disturbs another's. */
export class Dice {
  readonly #seed: string;
  #thrown = 0;

  constructor(seed: number, name: string) {
    this.#seed = `${seed}/${name}`;
  }

  between(least: number, most: number): number {
    const digest = createHash("sha256")
      .update(`${this.#seed}/${this.#thrown++}`)
      .digest();
    return least + (digest.readUInt32BE() % (most - least + 1));
  }

  oneIn(times: number): boolean {
    return this.between(1, times) === 1;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }
}
