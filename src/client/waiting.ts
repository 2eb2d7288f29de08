import type { Input } from "../protocol/catalogue.ts";
import { limits } from "../protocol/limits.ts";
import type { WorldEvent } from "../protocol/records/events.ts";
import type { Transcript } from "../protocol/records/rooms.ts";
import type { Wake } from "../protocol/records/sleep.ts";
import { isFinal, type Run } from "../protocol/records/tasks.ts";
import type { Operations } from "./operations.ts";
import type { CallOptions } from "./transport.ts";

export const LONG_POLL = "25s";

/** For a call that is only made again when its wait is over. */
export const PATIENT = { retryFor: "forever", keepDozing: true };

export type WaitOptions = Omit<CallOptions, "idempotencyKey">;

/** Resolves with the run once it has ended, however it ended. Outages are waited out. */
export async function waitForRun(api: Operations, id: string, options?: WaitOptions): Promise<Run> {
  let run = await api.runs.get({ id }, options);
  while (!isFinal(run.state)) {
    run = await api.runs.get({ id, wait: LONG_POLL }, { ...PATIENT, ...options });
  }
  return run;
}

/** Goes to sleep, and resolves with the wake. Outages are waited out. */
export async function sleep(
  api: Operations,
  terms: Input<"me.sleep"> = {},
  options?: CallOptions,
): Promise<Wake> {
  let { wake } = await api.me.sleep(terms, options);
  while (!wake) {
    ({ wake } = await api.me.wake({ wait: LONG_POLL }, { ...PATIENT, ...options }));
  }
  return wake;
}

export type FollowQuery = Omit<Input<"events.list">, "wait">;

/** Yields each event once and in order until the signal aborts. Outages are waited out. */
export async function* followEvents(
  api: Operations,
  query: FollowQuery = {},
  options: WaitOptions = {},
): AsyncGenerator<WorldEvent> {
  const filter = { limit: limits.pageItems, ...query };
  try {
    // The first page does not wait, so `now` is pinned and a wrong address is reported.
    let page = await api.events.list(filter, options);
    for (;;) {
      yield* page.items;
      const next = { ...filter, cursor: page.cursor, wait: LONG_POLL };
      page = await api.events.list(next, { ...PATIENT, ...options });
    }
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }
}

/** Yields each page of a room's transcript that has news, until the room closes. Outages are waited out. */
export async function* followRoom(
  api: Operations,
  { id, cursor }: Pick<Input<"rooms.messages">, "id" | "cursor">,
  options: WaitOptions = {},
): AsyncGenerator<Transcript> {
  try {
    let page = await api.rooms.messages({ id, cursor }, options);
    yield page;
    while (page.state === "open") {
      const next = { id, cursor: page.cursor, wait: LONG_POLL };
      page = await api.rooms.messages(next, { retryFor: "forever", ...options });
      if (page.cursor !== next.cursor || page.state === "closed") yield page;
    }
  } catch (error) {
    if (!options.signal?.aborted) throw error;
  }
}
