import { isRefusal, limits, type Member, type Run, type Task } from "../../client/index.ts";
import type { Connection } from "../connection.ts";
import { note } from "../terminal/output.ts";
import { kindFlags, memberFlags } from "./demands.ts";
import { claimantOf } from "./wording.ts";

const LOOK_EVERY_MS = 1000;
const ADVICE_AT_ONCE = 10;

/**
 * Says which worker to start when a run's ready tasks have nobody to claim them. An idle worker
 * would have claimed them at once, so only the members that are busy count as present.
 */
export class WorkerAdvice {
  readonly #connection: Connection;
  readonly #members = new Map<string, Member>();
  readonly #given = new Set<string>();
  readonly #lately = new Set<string>();
  #suspected = new Set<string>();
  #lookedAt = Date.now();
  #isSettled = false;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Whether another look would find the same, unless something happens first. */
  get isSettled(): boolean {
    return this.#isSettled;
  }

  /** Notes that something happened in the run, and which member did it, if one did. */
  saw(member: string | undefined): void {
    this.#isSettled = false;
    if (member) this.#lately.add(member);
  }

  async look(run: Run): Promise<void> {
    if (Date.now() - this.#lookedAt < LOOK_EVERY_MS) return;
    const unserved = run.counts.ready > 0 ? await this.#unserved(run).catch(noneIfRefused) : [];
    const wanted = new Map(unserved.toReversed().map((task) => [this.#commandFor(task), task]));
    const fresh = [...wanted].filter(([command]) => !this.#given.has(command));

    // A worker between two tasks looks absent for a moment, so it must be missed twice.
    const due = fresh.filter(([command]) => this.#suspected.has(command));
    for (const [command, task] of due.slice(0, ADVICE_AT_ONCE)) {
      this.#given.add(command);
      note(`No worker is there for ${task.key} (${claimantOf(task)}). Start one:`, "yellow");
      note(`  ${command}`);
    }
    this.#suspected = new Set(wanted.keys());
    this.#isSettled = due.length === fresh.length && this.#lately.size === 0;
    this.#lately.clear();
    this.#lookedAt = Date.now();
  }

  async #unserved(run: Run): Promise<Task[]> {
    const { tasks } = this.#connection.client;
    // While work is flowing, a large page each second would slow the world down.
    const limit = this.#lately.size > 0 ? 50 : limits.pageItems;
    const ready = await tasks.list({ run: run.id, state: "ready", limit });
    const running = await tasks.list({ state: "running", limit });
    const holders = running.items.flatMap((task) => task.attempt?.agent ?? []);
    const busy = await Promise.all([...new Set([...this.#lately, ...holders])].map(this.#member));
    return ready.items.filter((task) => !busy.some((member) => mayClaim(member, task)));
  }

  readonly #member = async (id: string): Promise<Member> => {
    const member =
      this.#members.get(id) ?? (await this.#connection.client.agents.get({ agent: id }));
    this.#members.set(id, member);
    return member;
  };

  #commandFor(task: Task): string {
    const words = ["work", ...memberFlags(task), ...kindFlags(task)];
    return this.#connection.commandLine(words, ["--", "COMMAND"]);
  }
}

function mayClaim(member: Member, task: Task): boolean {
  return memberFlags(task, member).length === 0;
}

/** A caller that may not look at tasks or members just gets no advice. */
function noneIfRefused(error: unknown): Task[] {
  if (isRefusal(error)) return [];
  throw error;
}
