import { Alarm, type AlarmStorage } from "./alarm.ts";
import type { Sender } from "./backlog.ts";
import type { Call } from "./call.ts";
import { Commits, type Work } from "./commits.ts";
import { Courier, type Deliver } from "./courier.ts";
import { type Load, withBundles } from "./loading.ts";
import { type LogFacts, log } from "./logging.ts";
import { hasTables, migrate } from "./migrations.ts";
import { type Answer, answerOf } from "./refusal.ts";
import { sharingReads } from "./shared-reads.ts";
import { Shelf } from "./shelf.ts";
import { type Sql, type SqlStorage, sqlOn } from "./sql.ts";
import { NotYet, type Step } from "./step.ts";
import { earliest, nextTimerAt, runDueTimers } from "./timers.ts";
import type { Woken } from "./waiters.ts";
import { type Program, perform } from "./write-path.ts";

/** The runtime retries a ring that crashes six times, and then drops the alarm. */
const RING_RETRIES = 3;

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

/** How a commit leaves an object that exists. */
interface Outlook {
  nextTimerAt: number | null;
  hasPost: boolean;
  tenantRate: number | null | undefined;
}

/** Runs a program on an object's storage: keeps it migrated, and sees to its timers, outbox and alarm. */
export class Host {
  readonly #program: Program;
  readonly #platform: Platform;
  readonly #sql: Sql;
  readonly #alarm: Alarm;
  readonly #courier: Courier;
  readonly #commits: Commits;
  readonly #listeners = new Map<string, () => void>();
  #afterWakes: ((woken: Woken) => void) | undefined;
  #exists = false;
  #isBehind = false;
  #outlook: Outlook | undefined;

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
    this.#commits = new Commits(
      {
        newStep: (woken) => this.#step(woken),
        prepare: () => this.#catchUp(),
        begin: (step) => this.#runTimers(step),
        perform: (step, call) => perform(program, step, call, this.#exists || hasTables(step.sql)),
        end: () => {
          this.#outlook = this.#lookAhead();
        },
        follow: (step, topics) => this.#afterCommit(step, topics),
      },
      platform.whereabouts,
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
    return this.#commits.waiting;
  }

  /** How many commits there have been since the object woke. */
  get commits(): number {
    return this.#commits.count;
  }

  /** Whether a call waits for a commit: a new one, or a parked one that has been woken. */
  get hasQueued(): boolean {
    return this.#commits.hasQueued;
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
      (shelf) => new Promise((answer) => this.#commits.addCall({ call, shelf, answer }, sender)),
    );
  }

  /** Answers a call that only reads, at once and without waiting, even for a bundle. */
  read(call: Call, shelf = new Shelf(), sql = this.#sql): Answer<unknown> {
    const work = () => {
      this.#catchUp();
      const step = { ...this.#step(new Map()), shelf, sql };
      const output = perform(this.#program, step, call, this.#exists);
      return output instanceof NotYet ? output.output : output;
    };
    const facts = { requestId: call.requestId, ...this.#platform.whereabouts };
    return answerOf(call.operation, work, facts);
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
        new Promise((answer) =>
          this.#commits.add({ run, shelf, answer: answer as Work["answer"] }),
        ),
    );
  }

  /** Forgets a waiting call whose caller has gone, so that it is not handed a task. */
  abandon(waitId: string): void {
    this.#commits.abandon(waitId);
  }

  /** Ends a parked call early, for a caller that will ask again once one of its topics is woken. */
  handBack(waitId: string): NotYet<unknown> | undefined {
    return this.#commits.handBack(waitId);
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
  whilePaused<Output>(work: (step: Step) => Promise<Output>): Promise<Output> {
    return this.#commits.whilePaused(() => work(this.#step(new Map())));
  }

  /** For an object that has ceased to exist: it drops its alarm, and refuses those who wait. */
  close(): void {
    this.#exists = false;
    this.#isBehind = false;
    this.#alarm.arm(null, this.#platform.now());
    this.#commits.endWaits();
  }

  /**
   * A crash takes the provisional alarm with it. So after a few, a ring does nothing but set that:
   * it is a new alarm, with retries of its own.
   */
  ring(retries = 0): void {
    this.#alarm.rang(this.#platform.now());
    if (retries < RING_RETRIES) this.#commits.commit();
    else log("error", "alarm.postponed", { ...this.#platform.whereabouts, retries });
  }

  #catchUp(): void {
    if (this.#isBehind) migrate(this.#sql, this.#program.migrations);
    this.#isBehind = false;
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

  #step(woken: Woken): Step {
    const { now, newId } = this.#platform;
    return { sql: this.#sql, shelf: new Shelf(), now: now(), newId, wake: woken.set.bind(woken) };
  }
}
