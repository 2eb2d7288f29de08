const START = Date.parse("2030-01-01T00:00:00Z");

/** The clients and the Worker, which never die. */
export const OUTSIDE = { isDead: false };

/**
 * The only time there is. It runs one timer, lets all the promises that this settles run, and goes on
 * to the next. Nothing crosses from one object to another but by a timer, so whatever runs belongs to
 * that timer's owner, and dies with it.
 */
export class Clock {
  now = START;
  owner = OUTSIDE;
  /** The next to run is last. */
  #timers = [];

  after(ms, run, owner = this.owner) {
    const timer = { at: this.now + Math.max(Math.ceil(ms), 0), run, owner };
    let [low, high] = [0, this.#timers.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#timers[middle].at > timer.at) low = middle + 1;
      else high = middle;
    }
    this.#timers.splice(low, 0, timer);
    return timer;
  }

  cancel(timer) {
    const at = this.#timers.lastIndexOf(timer);
    if (at >= 0) this.#timers.splice(at, 1);
  }

  sleep(ms) {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** Says whether there was a timer to run. */
  async step() {
    const timer = this.#timers.pop();
    if (!timer) return false;
    if (timer.owner.isDead) return true;
    this.now = timer.at;
    this.owner = timer.owner;
    timer.run();
    await new Promise(setImmediate);
    return true;
  }
}
