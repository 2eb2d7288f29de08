import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import type { Client } from "../../src/client/index.ts";

export const BYSTANDER = "bystander";
/** Between laps, so that it is no load itself. */
const REST_MS = 10;
const LAPSE_EVERY_MS = 250;

/** An attempt that was left to lose its lease. */
export interface Lapse {
  attempt: string;
  expiresAt: string;
}

/** An agent that has nothing to do with the load. It goes about its own work by HTTP, and never retries. */
export class Bystander {
  readonly lapses: Lapse[] = [];
  readonly #client: Client;
  #waits: number[] = [];
  #lapsedAt = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  /** How long each call has taken, in milliseconds, since this was last asked. */
  takeWaits(): number[] {
    return this.#waits.splice(0);
  }

  /** Takes one task from its creation to its end, and reads a record and a page. */
  async lap(): Promise<void> {
    const { attempts, tasks, events } = this.#client;
    const { id, task } = await this.#claimNew("60s");
    await this.#timed(attempts.submit({ id, summary: "Done." }));
    assert.equal((await this.#timed(tasks.get({ id: task }))).state, "completed");
    assert.equal((await this.#timed(events.latest({ limit: 3 }))).items.length, 3);
  }

  /** Does laps for as long as `work` lasts, and now and then abandons a task. */
  async during<Output>(work: () => Promise<Output>): Promise<Output> {
    let isOver = false;
    const laps = async () => {
      do {
        if (performance.now() - this.#lapsedAt > LAPSE_EVERY_MS) await this.#lapse();
        await this.lap();
        await pause(REST_MS);
      } while (!isOver);
    };
    const working = work().finally(() => {
      isOver = true;
    });
    const [output] = await Promise.all([working, laps()]);
    return output;
  }

  async #lapse(): Promise<void> {
    const { id, expiresAt } = await this.#claimNew("1s");
    this.lapses.push({ attempt: id, expiresAt });
    this.#lapsedAt = performance.now();
  }

  async #claimNew(lease: string) {
    const { tasks, claims } = this.#client;
    const { id } = await this.#timed(tasks.create({ title: "Mine", assignee: BYSTANDER, lease }));
    const { attempt } = await this.#timed(claims.create({ task: id }));
    assert(attempt, "The bystander was not given its task.");
    return attempt;
  }

  async #timed<Output>(call: Promise<Output>): Promise<Output> {
    const start = performance.now();
    const output = await call;
    this.#waits.push(performance.now() - start);
    return output;
  }
}
