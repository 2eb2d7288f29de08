import { catalogue } from "../protocol/catalogue.ts";
import { limits } from "../protocol/limits.ts";
import { isWrite } from "../protocol/operation.ts";
import { problemOf } from "../protocol/refusals.ts";
import { Alarm, type AlarmStorage } from "./alarm.ts";
import { Backlog, type Sender } from "./backlog.ts";
import type { Call } from "./call.ts";
import { Courier, type Deliver } from "./courier.ts";
import { type Load, withBundles } from "./loading.ts";
import { type LogFacts, log } from "./logging.ts";
import { sharingWork } from "./meter.ts";
import { hasTables, migrate } from "./migrations.ts";
import { givesPage } from "./pages.ts";
import { type Answer, answerOf, overLimit, problemFrom, refuse } from "./refusal.ts";
import { sharingReads } from "./shared-reads.ts";
import { Shelf } from "./shelf.ts";
import { type Sql, type SqlStorage, sqlOn } from "./sql.ts";
import { NotYet, type Step } from "./step.ts";
import { earliest, nextTimerAt, runDueTimers } from "./timers.ts";
import { type Request, Waiters, type Woken } from "./waiters.ts";
import { type Program, perform } from "./write-path.ts";

/** The runtime retries a ring that crashes six times, and then drops the alarm. */
const RING_RETRIES = 3;

/** One call may do a whole batch of a cascade. A commit that has made this many writes starts no further call. */
const WRITES_PER_COMMIT = 5000;

const ABANDONED = {
  ok: false,
  problem: problemOf("unavailable", "The call was cancelled, or its connection closed."),
} as const;

/** What the host needs of the place where it runs. */
export interface Platform {
  storage: SqlStorage & AlarmStorage;
  now(): number;
  newId(prefix: string): string;
  deliver: Deliver;
  load: Load;
  /** Which object this is, for the log. */
  whereabouts: LogFacts;
}

/** Part of a commit. Its answer is sent once the commit has held; a parked call has none yet. */
interface Work {
  waitId?: string | undefined;
  isPage?: boolean;
  sender?: Sender | undefined;
  /** Set if it changes nothing, and so need not be done for a caller that has gone. */
  isRead?: boolean;
  shelf: Shelf;
  run(step: Step): Answer<unknown> | undefined;
  answer(answer: Answer<unknown>): void;
}

/** How a commit leaves an object that exists. */
interface Outlook {
  nextTimerAt: number | null;
  hasPost: boolean;
  tenantRate: number | null | undefined;
}

/** Runs a program on an object's storage: groups calls into commits, and keeps the alarm. */
export class Host {
  readonly #program: Program;
  readonly #platform: Platform;
  readonly #sql: Sql;
  readonly #alarm: Alarm;
  readonly #courier: Courier;
  readonly #waiters = new Waiters((request) => this.#enqueue(this.#workOf(request)));
  readonly #listeners = new Map<string, () => void>();
  readonly #backlog = new Backlog<Work>();
  #afterWakes: ((woken: Woken) => void) | undefined;
  #commits = 0;
  #isCommitDue = false;
  #exists = false;
  #isBehind = false;
  #outlook: Outlook | undefined;
  #pause: Promise<unknown> | undefined;

  constructor(program: Program, platform: Platform) {
    this.#program = program;
    this.#platform = platform;
    this.#sql = sqlOn(platform.storage);
    this.#alarm = new Alarm(platform.storage);
    this.#courier = new Courier(
      platform.deliver,
      (work) => this.change((step) => this.#exists && work(step)),
      platform.whereabouts,
      program.hearDelivery,
    );
  }

  /**
   * Must finish before anything else is called. It does not throw on data that it cannot migrate,
   * as the alarm would be lost: every commit fails instead, until a release that can is deployed.
   */
  async open(): Promise<void> {
    this.#exists = hasTables(this.#sql);
    if (!this.#exists) return;
    this.#isBehind = true;
    answerOf("A migration", () => this.#catchUp(), this.#platform.whereabouts);
    await this.#alarm.load();
  }

  /** How many calls are parked. */
  get waiting(): number {
    return this.#waiters.size;
  }

  /** How many commits there have been since the object woke. */
  get commits(): number {
    return this.#commits;
  }

  /** Whether a call waits for a commit: a new one, or a parked one that has been woken. */
  get hasQueued(): boolean {
    return this.#backlog.size > 0 || this.#waiters.hasDue;
  }

  /** As of the last commit. */
  get tenantRate(): number | null | undefined {
    return this.#exists ? this.#outlook?.tenantRate : undefined;
  }

  /** How many outbox rows are on their way. */
  get delivering(): number {
    return this.#courier.inFlight;
  }

  call(call: Call, sender?: Sender): Promise<Answer<unknown>> {
    return withBundles(
      this.#platform.load,
      (shelf) =>
        new Promise((answer) => this.#enqueue(this.#workOf({ call, shelf, answer }, sender))),
    );
  }

  /** Answers a call that only reads, at once and without waiting, even for a bundle. */
  read(call: Call, shelf = new Shelf(), sql = this.#sql): Answer<unknown> {
    return this.#answer(call, () => {
      this.#catchUp();
      const step = { ...this.#step(new Map()), shelf, sql };
      const output = perform(this.#program, step, call, this.#exists);
      return output instanceof NotYet ? output.output : output;
    });
  }

  /** A `read` for calls that are answered with no commit between them, and so can share their queries. */
  readingTogether(): (call: Call) => Answer<unknown> {
    const sql = sharingReads(this.#sql);
    return (call) => this.read(call, new Shelf(), sql);
  }

  /** As `read`, but it waits for bundles. */
  readLoading(call: Call): Promise<Answer<unknown>> {
    return withBundles(this.#platform.load, (shelf) => this.read(call, shelf));
  }

  /** Makes a change that no caller asked for, such as taking in a message, in the next commit. */
  change<Output>(work: (step: Step) => Output): Promise<Answer<Output>> {
    const { whereabouts } = this.#platform;
    const run = (step: Step) =>
      answerOf("A change", () => step.sql.transaction(() => work(step)), whereabouts);
    return withBundles<Output>(
      this.#platform.load,
      (shelf) =>
        new Promise((answer) => this.#enqueue({ run, shelf, answer: answer as Work["answer"] })),
    );
  }

  /** Forgets a waiting call whose caller has gone, so that it is not handed a task. */
  abandon(waitId: string): void {
    const parked = this.#waiters.remove(waitId);
    const gone = parked ? [parked] : this.#backlog.remove((work) => work.waitId === waitId);
    for (const { answer } of gone) answer(ABANDONED);
  }

  /** Ends a parked call early, for a caller that will ask again once one of its topics is woken. */
  handBack(waitId: string): NotYet<unknown> | undefined {
    return this.#waiters.handBack(waitId);
  }

  /** Has `listener` told of all that each commit woke. */
  afterWakes(listener: (woken: Woken) => void): void {
    this.#afterWakes = listener;
  }

  /** Has `listener` told after each commit that woke the topic. */
  whenWoken(topic: string, listener: () => void): void {
    this.#listeners.set(topic, listener);
  }

  /** Holds every commit back until `work` has ended. It may write, and nothing is told of that before. */
  async whilePaused<Output>(work: (step: Step) => Promise<Output>): Promise<Output> {
    while (this.#pause) await this.#pause;
    const working = work(this.#step(new Map()));
    this.#pause = Promise.allSettled([working]).then(() => {
      this.#pause = undefined;
      this.#commit();
    });
    return working;
  }

  /** For an object that has ceased to exist: it drops its alarm, and refuses those who wait. */
  close(): void {
    this.#exists = false;
    this.#isBehind = false;
    this.#alarm.arm(null, this.#platform.now());
    this.#waiters.endAll();
  }

  /**
   * A crash takes the provisional alarm with it. So after a few, a ring does nothing but set that:
   * it is a new alarm, with retries of its own.
   */
  ring(retries = 0): void {
    this.#alarm.rang(this.#platform.now());
    if (retries < RING_RETRIES) this.#commit();
    else log("error", "alarm.postponed", { ...this.#platform.whereabouts, retries });
  }

  #catchUp(): void {
    if (this.#isBehind) migrate(this.#sql, this.#program.migrations);
    this.#isBehind = false;
  }

  #answer<Output>({ operation, requestId }: Call, work: () => Output): Answer<Output> {
    return answerOf(operation, work, { requestId, ...this.#platform.whereabouts });
  }

  /** Calls that arrive within one turn of the event loop share a commit, and so an fsync. */
  #enqueue(work: Work): void {
    this.#backlog.add(work);
    this.#commitSoon();
  }

  #commitSoon(): void {
    if (this.#isCommitDue) return;
    this.#isCommitDue = true;
    setTimeout(() => {
      this.#isCommitDue = false;
      this.#commit();
    }, 0);
  }

  #takeBatch(): Work[] {
    for (const work of this.#backlog.remove(isUnwanted)) work.answer(ABANDONED);
    const batch = this.#backlog.take();
    if (this.#backlog.size > 0) this.#commitSoon();
    return batch;
  }

  #commit(): void {
    if (this.#pause) return;
    this.#commits++;
    const batch = this.#takeBatch();
    const answers = new Map<Work, Answer<unknown> | undefined>();
    const woken: Woken = new Map();
    const undone: Work[] = [];
    let topics: Woken = new Map();
    let mostWrites = Infinity;
    const step = this.#step(woken);
    const inTurn = sharingWork();
    const run = (work: Work) => {
      const answer = inTurn(() => work.run({ ...step, shelf: work.shelf }));
      answers.set(work, answer);
    };
    try {
      this.#catchUp();
      this.#sql.commit({
        before: () => {
          this.#runTimers(step);
          mostWrites = this.#sql.writes() + WRITES_PER_COMMIT;
        },
        parts: batch.map(
          (work) => () => (this.#sql.writes() < mostWrites ? run(work) : undone.push(work)),
        ),
        after: () => {
          topics = this.#waiters.retry(woken, (request) => run(this.#workOf(request)));
          this.#outlook = this.#lookAhead();
        },
      });
    } catch (error) {
      const problem = problemFrom(error, "A commit", this.#platform.whereabouts);
      for (const work of [...batch, ...answers.keys()]) {
        if (work.waitId) this.#waiters.remove(work.waitId);
        work.answer({ ok: false, problem });
      }
      // No commit may follow for them, and one that did could fail without end.
      for (const { answer } of this.#waiters.removeDue()) answer({ ok: false, problem });
      return;
    }
    for (const [work, answer] of answers) if (answer) work.answer(answer);
    this.#backlog.putBack(undone, [...answers.keys()]);
    if (this.hasQueued) this.#commitSoon();
    this.#afterCommit(step, topics);
  }

  #runTimers(step: Step): void {
    const { whereabouts } = this.#platform;
    if (this.#exists)
      runDueTimers(step, this.#program, (work) => void this.change(work), whereabouts);
  }

  /** Within the commit, where what has been kept saves the queries. */
  #lookAhead(): Outlook | undefined {
    const sql = this.#sql;
    if (!this.#exists && !hasTables(sql)) return undefined;
    return {
      nextTimerAt: nextTimerAt(sql, this.#program),
      hasPost: !sql.isEmpty("outbox"),
      tenantRate: this.#program.tenantRate?.(sql),
    };
  }

  #afterCommit(step: Step, topics: Woken): void {
    if (!this.#outlook) return;
    this.#exists = true;
    const { nextTimerAt, hasPost } = this.#outlook;
    if (hasPost) this.#courier.dispatch(step);
    const nextPostAt = hasPost ? this.#courier.nextDueAt(step) : null;
    this.#alarm.arm(earliest([nextTimerAt, nextPostAt]), step.now);
    for (const [topic, listener] of this.#listeners) if (topics.has(topic)) listener();
    if (topics.size > 0) this.#afterWakes?.(topics);
  }

  #workOf(request: Request, sender?: Sender): Work {
    const { call } = request;
    const run = (step: Step) => {
      const answer = this.#answer(call, () => {
        const output = perform(this.#program, step, call, this.#exists || hasTables(this.#sql));
        if (!(output instanceof NotYet)) return output;
        if (call.wait) this.#park(request, call.wait, output);
        return call.wait ? output : output.output;
      });
      if (answer.ok && answer.output instanceof NotYet) return undefined;
      if (call.wait) this.#waiters.remove(call.wait.id);
      return answer;
    };
    const { shelf, answer } = request;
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

  #step(woken: Woken): Step {
    const { now, newId } = this.#platform;
    return { sql: this.#sql, shelf: new Shelf(), now: now(), newId, wake: woken.set.bind(woken) };
  }
}

const isUnwanted = ({ isRead, sender }: Work) => isRead === true && sender?.aborted === true;
