import { catalogue } from "../protocol/catalogue.ts";
import { limits } from "../protocol/limits.ts";
import { isWrite } from "../protocol/operation.ts";
import { type Problem, problemOf } from "../protocol/refusals.ts";
import { Backlog, type Sender } from "./backlog.ts";
import type { Call } from "./call.ts";
import type { LogFacts } from "./logging.ts";
import { sharingWork } from "./meter.ts";
import { givesPage } from "./pages.ts";
import { type Answer, answerOf, overLimit, problemFrom, refuse } from "./refusal.ts";
import type { Shelf } from "./shelf.ts";
import { NotYet, type Step } from "./step.ts";
import { type Request, Waiters, type Woken } from "./waiters.ts";

/** One call may do a whole batch of a cascade. A commit that has made this many writes starts no further call. */
const WRITES_PER_COMMIT = 5000;

const ABANDONED = {
  ok: false,
  problem: problemOf("unavailable", "The call was cancelled, or its connection closed."),
} as const;

/** Part of a commit. Its answer is sent once the commit has held; a parked call has none yet. */
export interface Work {
  waitId?: string | undefined;
  isPage?: boolean;
  sender?: Sender | undefined;
  /** Set if it changes nothing, and so need not be done for a caller that has gone. */
  isRead?: boolean;
  shelf: Shelf;
  run(step: Step): Answer<unknown> | undefined;
  answer(answer: Answer<unknown>): void;
}

/** The host's part in each commit, in the order in which it is asked. */
export interface CommitHooks {
  newStep(woken: Woken): Step;
  /** Before the transaction, though the commit fails with it. */
  prepare(): void;
  begin(step: Step): void;
  perform(step: Step, call: Call): unknown;
  end(): void;
  /** Once the commit has held and its answers have gone, with all that it woke. */
  follow(step: Step, topics: Woken): void;
}

/** Decides which calls share a commit, parks those that must wait, and sees that each is answered. */
export class Commits {
  readonly #hooks: CommitHooks;
  readonly #whereabouts: LogFacts;
  readonly #waiters = new Waiters((request) => this.addCall(request));
  readonly #backlog = new Backlog<Work>();
  #count = 0;
  #isDue = false;
  #pause: Promise<unknown> | undefined;

  constructor(hooks: CommitHooks, whereabouts: LogFacts) {
    this.#hooks = hooks;
    this.#whereabouts = whereabouts;
  }

  get count(): number {
    return this.#count;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  get hasQueued(): boolean {
    return this.#backlog.size > 0 || this.#waiters.hasDue;
  }

  /** Work that arrives within one turn of the event loop shares a commit, and so an fsync. */
  add(work: Work): void {
    this.#backlog.add(work);
    this.#commitSoon();
  }

  addCall(request: Request, sender?: Sender): void {
    this.add(this.#workOf(request, sender));
  }

  abandon(waitId: string): void {
    const parked = this.#waiters.remove(waitId);
    const gone = parked ? [parked] : this.#backlog.remove((work) => work.waitId === waitId);
    for (const { answer } of gone) answer(ABANDONED);
  }

  handBack(waitId: string): NotYet<unknown> | undefined {
    return this.#waiters.handBack(waitId);
  }

  endWaits(): void {
    this.#waiters.endAll();
  }

  async whilePaused<Output>(work: () => Promise<Output>): Promise<Output> {
    while (this.#pause) await this.#pause;
    const working = work();
    this.#pause = Promise.allSettled([working]).then(() => {
      this.#pause = undefined;
      this.commit();
    });
    return working;
  }

  commit(): void {
    if (this.#pause) return;
    this.#count++;
    const batch = this.#takeBatch();
    const answers = new Map<Work, Answer<unknown> | undefined>();
    const woken: Woken = new Map();
    const undone: Work[] = [];
    let topics: Woken = new Map();
    let mostWrites = Infinity;
    const step = this.#hooks.newStep(woken);
    const { sql } = step;
    const inTurn = sharingWork();
    const run = (work: Work) => {
      const answer = inTurn(() => work.run({ ...step, shelf: work.shelf }));
      answers.set(work, answer);
    };
    try {
      this.#hooks.prepare();
      sql.commit({
        before: () => {
          this.#hooks.begin(step);
          mostWrites = sql.writes() + WRITES_PER_COMMIT;
        },
        parts: batch.map(
          (work) => () => (sql.writes() < mostWrites ? run(work) : undone.push(work)),
        ),
        after: () => {
          topics = this.#waiters.retry(woken, (request) => run(this.#workOf(request)));
          this.#hooks.end();
        },
      });
    } catch (error) {
      this.#fail([...batch, ...answers.keys()], problemFrom(error, "A commit", this.#whereabouts));
      return;
    }
    for (const [work, answer] of answers) if (answer) work.answer(answer);
    this.#backlog.putBack(undone, [...answers.keys()]);
    if (this.hasQueued) this.#commitSoon();
    this.#hooks.follow(step, topics);
  }

  #commitSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      this.commit();
    }, 0);
  }

  #takeBatch(): Work[] {
    for (const work of this.#backlog.remove(isUnwanted)) work.answer(ABANDONED);
    const batch = this.#backlog.take();
    if (this.#backlog.size > 0) this.#commitSoon();
    return batch;
  }

  /** Woken calls fail too: no commit may follow for them, and one that did could fail without end. */
  #fail(works: Work[], problem: Problem): void {
    for (const { waitId } of works) if (waitId) this.#waiters.remove(waitId);
    for (const { answer } of [...works, ...this.#waiters.removeDue()])
      answer({ ok: false, problem });
  }

  #workOf(request: Request, sender?: Sender): Work {
    const { call, shelf, answer } = request;
    const performOrPark = (step: Step) => {
      const output = this.#hooks.perform(step, call);
      if (!(output instanceof NotYet)) return output;
      if (call.wait) this.#park(request, call.wait, output);
      return call.wait ? output : output.output;
    };
    const run = (step: Step) => {
      const facts = { requestId: call.requestId, ...this.#whereabouts };
      const outcome = answerOf(call.operation, () => performOrPark(step), facts);
      if (outcome.ok && outcome.output instanceof NotYet) return undefined;
      if (call.wait) this.#waiters.remove(call.wait.id);
      return outcome;
    };
    const isRead = !isWrite(catalogue[call.operation]);
    return { waitId: call.wait?.id, isPage: givesPage(call), isRead, sender, shelf, run, answer };
  }

  #park(request: Request, wait: { id: string; ms: number }, notYet: NotYet<unknown>) {
    if (this.waiting >= limits.waitersPerObject && !this.#waiters.has(wait.id)) {
      const facts = { ...overLimit("waitersPerObject"), retryAfter: 1 };
      refuse("too_busy", "Too many calls are waiting here. Try again in a second.", facts);
    }
    const input = { ...request.call.input, ...notYet.resume };
    const call = { ...request.call, isPaced: false, input };
    request.shelf.clear();
    this.#waiters.park({ ...request, call }, wait, notYet);
  }
}

const isUnwanted = ({ isRead, sender }: Work) => isRead === true && sender?.aborted === true;
