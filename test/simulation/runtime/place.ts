import { OUTSIDE } from "./clock.ts";
import { Disk } from "./disk.ts";

/** Cloudflare drops an alarm after so many retries. */
const ALARM_RETRIES = 6;
const LATEST_ALARM_MS = 60_000;

export const retryable = (message) => Object.assign(new Error(message), { retryable: true });

/**
 * Where one Durable Object lives: its disk, its alarm, and the instance that is awake, if one is.
 * Nothing leaves an instance until what it has written is durable.
 */
export class Place {
  disk = new Disk(() => this.#syncSoon());
  #sim;
  #name;
  #make;
  #life;
  #ring = { at: null, timer: undefined, retries: 0 };

  constructor(sim, name, make) {
    this.#sim = sim;
    this.#name = name;
    this.#make = make;
  }

  /** Runs a method. `reply` is given `{ value }` or `{ error }`, once. */
  invoke(method, args, reply) {
    const life = this.#wake();
    life.owed.add(reply);
    const answer = (outcome) => life.whenDurable(() => life.owed.delete(reply) && reply(outcome));
    this.#within(life, (object) => object[method](...args)).then(
      (value) => answer({ value }),
      (error) => answer({ error }),
    );
  }

  /** Ends the instance, with its memory, its timers and whatever was not yet durable. */
  evict() {
    const life = this.#life;
    if (!life) return;
    this.#life = undefined;
    life.isDead = true;
    this.disk.loseUnsynced();
    if (this.#isCascading()) this.#sim.reach("an eviction in the middle of a cascade");
    for (const reply of life.owed) reply({ error: retryable("The object was reset.") });
    if (!life.isRinging) return;
    this.#sim.reach("a crash while the alarm rang");
    const retries = this.#ring.retries + 1;
    if (retries <= ALARM_RETRIES) this.#ringAfter(1000 * 2 ** retries, retries);
  }

  #isCascading() {
    if (!this.disk.peek("SELECT 1 FROM sqlite_master WHERE name = 'timers'")) return false;
    return this.disk.peek("SELECT 1 FROM timers WHERE kind = 'cascade'") !== undefined;
  }

  #wake() {
    if (this.#life) return this.#life;
    const life = { isDead: false, owed: new Set(), held: [] };
    life.whenDurable = (send) => (this.disk.isDirty ? life.held.push(send) : send());
    this.#life = life;
    this.#sim.clock.owner = life;
    life.object = this.#make({
      id: { name: this.#name, toString: () => this.#name },
      storage: this.disk.storage(),
      blockConcurrencyWhile(work) {
        life.opening = work();
      },
      getWebSockets: () => [],
      setWebSocketAutoResponse() {},
    });
    return life;
  }

  async #within(life, work) {
    this.#sim.clock.owner = life;
    await life.opening;
    return work(life.object);
  }

  #syncSoon() {
    const { clock, random } = this.#sim;
    clock.after(random.int(0, 3), () => this.#sync(), this.#life);
  }

  #sync() {
    const { strikes } = this.#sim;
    const life = this.#life;
    if (strikes("a commit lost in a crash")) return this.evict();
    this.disk.sync();
    if (life.isRinging || this.#ring.at !== this.disk.durableAlarm) this.#followAlarm();
    life.isRinging = false;
    if (strikes("a crash between a commit and its answers")) return this.evict();
    for (const send of life.held.splice(0)) send();
    if (strikes("an eviction")) this.evict();
  }

  #followAlarm() {
    const { clock, random, strikes } = this.#sim;
    const at = this.disk.durableAlarm;
    clock.cancel(this.#ring.timer);
    this.#ring = { at, retries: 0 };
    if (at === null) return;
    const lateMs = strikes("a late alarm") ? random.int(1, LATEST_ALARM_MS) : 0;
    this.#ringAfter(at - clock.now + lateMs, 0);
  }

  #ringAfter(ms, retries) {
    const { clock, random, strikes } = this.#sim;
    const ring = () => {
      this.#runAlarm(retries);
      if (strikes("a repeated alarm"))
        clock.after(random.int(0, 2000), () => this.#runAlarm(0), OUTSIDE);
    };
    clock.cancel(this.#ring.timer);
    this.#ring = { ...this.#ring, retries, timer: clock.after(ms, ring, OUTSIDE) };
  }

  #runAlarm(retryCount) {
    const life = this.#wake();
    const ringing = this.#within(life, (object) => {
      life.isRinging = true;
      this.disk.setAlarm(null);
      return object.alarm({ retryCount });
    });
    ringing.catch((error) => this.#sim.fail("errors", "an alarm threw", error.stack));
  }
}
