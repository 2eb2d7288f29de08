import { isRefusal, UnreachableError } from "../../client/errors.ts";
import type { CallOptions, Client, Member, Task } from "../../client/index.ts";
import { pause } from "../../client/retries.ts";
import { kindFlags, memberFlags } from "../runs/demands.ts";
import { possibleTakers, roomOfCue, takerOf } from "../runs/takers.ts";
import { note } from "../terminal/output.ts";
import { counted, shellWords } from "../terminal/text.ts";

const FIRST_LOOK_MS = 1000;
/** Looks grow rarer, since each wakes a world that could sleep while its workers doze. */
const RAREST_LOOK_MS = 3_600_000;
const NEEDS_SHOWN = 5;
const TASKS_LOOKED_AT = 100;

/** Tells an idle worker, once, of ready tasks that it would take with other flags. */
export class IdleHint {
  readonly #client: Client;
  readonly #kinds: string[] | undefined;
  readonly #over = new AbortController();
  /** The sets of blind siblings in which this worker has had a seat. */
  readonly #panels = new Set<string>();
  #member: Member | undefined;
  #busy = 0;

  constructor(client: Client, kinds: string[] | undefined) {
    this.#client = client;
    this.#kinds = kinds;
  }

  async watch(member: Member): Promise<void> {
    // The agents of one worker differ only in name.
    if (this.#member) return;
    this.#member = member;
    const { signal } = this.#over;
    for (let ms = FIRST_LOOK_MS; !signal.aborted; ms = Math.min(ms * 2, RAREST_LOOK_MS)) {
      await pause(ms, signal);
      await this.look();
    }
  }

  whileBusy<T>(task: Task, work: Promise<T>): Promise<T> {
    if (task.blind && !this.#over.signal.aborted) this.#panels.add(panelOf(task));
    this.#busy++;
    return work.finally(() => this.#busy--);
  }

  async look(): Promise<void> {
    const { signal } = this.#over;
    if (this.#busy > 0) return;
    const { needs = [], hasMore } =
      (await this.#needs({ signal, retryFor: "0s" }).catch((error: unknown) => {
        // A hint is worth no retry, and a role that may not list tasks gets none.
        if (signal.aborted || isRefusal(error) || error instanceof UnreachableError) return;
        throw error;
      })) ?? {};
    if (signal.aborted) return;

    for (const [flags, { length }] of [...Map.groupBy(needs, String)].slice(0, NEEDS_SHOWN)) {
      const tasks = `${hasMore ? "At least " : ""}${counted(length, "ready task")}`;
      note(`${tasks} ${length === 1 ? "needs" : "need"} ${flags}`, "yellow");
    }
    if (needs.length > 0) this.close();
  }

  /** The flags that each ready task lacks. No flag would give a worker what is a person's, or another's turn to speak. */
  async #needs(options: CallOptions) {
    const query = { state: "ready", limit: TASKS_LOOKED_AT } as const;
    const { items, hasMore } = await this.#client.tasks.list(query, options);
    const members = items.length > 0 ? await possibleTakers(this.#client, options) : [];
    const needs = items
      .filter((task) => takerOf(task, members).kind !== "person")
      .filter((task) => !roomOfCue(task) || task.assignee === this.#member?.name)
      .map((task) => this.#lackFor(task))
      .filter(Boolean);
    return { needs, hasMore };
  }

  #lackFor(task: Task): string {
    if (this.#panels.has(panelOf(task))) return "another worker, as nobody holds two blind seats";
    return shellWords([...memberFlags(task, this.#member), ...kindFlags(task, this.#kinds)]);
  }

  close(): void {
    this.#over.abort();
  }
}

function panelOf({ parent, blind }: Task): string {
  return JSON.stringify([parent, blind]);
}
