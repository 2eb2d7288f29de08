import { type Client, isRefusal, limits, type WorldEvent } from "../client/index.ts";

const LONG_POLL = "25s";
const RETRY_MS = 1000;
/** In a busy world, events gather for this long, or each would cost a request. */
const GATHER_MS = 200;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export type Connection = "connecting" | "live" | "lost";

/** `undefined` stands for anything at all: a listener may have missed events. */
type Listener = (events: WorldEvent[] | undefined) => void;

/** Follows one world's log, and tells the views that something they show may have changed. */
export class Live {
  readonly #client: Client;
  readonly #listeners = new Set<Listener>();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Gives the function that stops listening. */
  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  refresh(events?: WorldEvent[]): void {
    for (const listener of this.#listeners) listener(events);
  }

  /**
   * Views read the present and not the events, so after any gap it starts again from now and has
   * them all read afresh. It throws only a refusal that asking again would not change.
   */
  async follow(signal: AbortSignal, report: (connection: Connection) => void): Promise<void> {
    let cursor: string | undefined;
    while (!signal.aborted) {
      try {
        const wait = cursor && LONG_POLL;
        const query = { cursor: cursor ?? "now", wait, limit: limits.pageItems };
        const page = await this.#client.events.list(query, { signal, retryFor: "0s" });
        report("live");
        if (!cursor || page.items.length > 0) this.refresh(cursor ? page.items : undefined);
        cursor = page.cursor;
        if (!page.hasMore) await pause(GATHER_MS);
      } catch (error) {
        if (signal.aborted) return;
        if (isRefusal(error) && [401, 403, 404].includes(error.status)) throw error;
        report("lost");
        cursor = undefined;
        await pause(RETRY_MS);
      }
    }
  }
}
