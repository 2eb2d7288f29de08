import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** A planted bug must be noticed within so many. */
const SEEDS_PER_PLANT = 40;

export const seedsFrom = (first, count) =>
  Array.from({ length: count }, (_, index) => first + index);

/** Plays seeds on a bundle, each thread taking the next, until they run out or `hear` returns false. */
export async function play(file, { seeds, workers = 1, isTraced = false }, hear) {
  const left = [...seeds];

  async function work() {
    const thread = new Worker(file, { execArgv: ["--no-warnings"] });
    try {
      while (left.length > 0) {
        thread.postMessage({ seed: left.shift(), isTraced });
        const [outcome] = await once(thread, "message");
        if (hear(outcome) === false) left.length = 0;
      }
    } finally {
      await thread.terminate();
    }
  }

  await Promise.all(Array.from({ length: workers }, work));
}

/** The first seed and check to notice a planted bug. Only the checks that are meant to notice it count. */
export async function noticeOf({ file, plant }) {
  let notice = null;
  await play(file, { seeds: seedsFrom(1, SEEDS_PER_PLANT) }, ({ seed, failures }) => {
    const failure = failures.find(({ guarantee }) => guarantee === plant.breaks);
    if (failure) notice = { seed, check: failure.check };
    return !failure;
  });
  return notice;
}
