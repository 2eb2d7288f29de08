/** What a loop's slots know of each other, so that they go idle together or not at all. */
export class Slots {
  readonly #size: number;
  readonly #resting: ((goOn: boolean) => void)[] = [];
  #busy = 0;
  #finished = 0;
  #idleSince: number | undefined;

  constructor(size: number) {
    this.#size = size;
  }

  get isAnyBusy(): boolean {
    return this.#busy > 0;
  }

  /** How long no slot has held a task. It counts from when this is first asked. */
  get idleMs(): number {
    this.#idleSince ??= Date.now();
    return this.isAnyBusy ? 0 : Date.now() - this.#idleSince;
  }

  /** Gives a test of whether no slot has held a task from now until it is called. */
  watch(): () => boolean {
    const finished = this.#finished;
    return () => this.#busy === 0 && this.#finished === finished;
  }

  async whileBusy<T>(work: () => Promise<T>): Promise<T> {
    this.#busy++;
    this.#wake(true);
    try {
      return await work();
    } finally {
      this.#busy--;
      this.#finished++;
      this.#idleSince = undefined;
    }
  }

  /** Resolves with true if another slot's claim brings work, and with false once all are at rest. */
  rest(): Promise<boolean> {
    return new Promise((resolve) => {
      if (this.#resting.push(resolve) === this.#size) this.dismiss();
    });
  }

  dismiss(): void {
    this.#wake(false);
  }

  #wake(goOn: boolean): void {
    for (const resolve of this.#resting.splice(0)) resolve(goOn);
  }
}
