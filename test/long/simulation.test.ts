import { expect, test } from "vitest";
import { bundles, plantedSource } from "../simulation/bundle.ts";
import { HARD_CASES } from "../simulation/hard-cases.ts";
import { PLANTS } from "../simulation/plants.ts";
import { noticeOf, play, seedsFrom } from "../simulation/threads.ts";

/**
 * The first three found the bugs that `PLANTS` marks as real. Of the rest, 76 and 444 were false
 * alarms, 188 found acknowledged mail coming back, and 259 a retired member's attempts left live.
 * The last, which is replayed, has sealed cursors.
 */
const QUICK_SEEDS = [...seedsFrom(1, 12), 76, 188, 259, 444, 149];

async function outcomesOf(file, seeds) {
  const outcomes = [];
  await play(file, { seeds }, (outcome) => outcomes.push(outcome));
  return outcomes;
}

test("G1-G14 hold over the quick seeds, which reach every hard case and can be replayed", async () => {
  for await (const { file } of bundles()) {
    const outcomes = await outcomesOf(file, QUICK_SEEDS);
    for (const { seed, failures } of outcomes)
      expect(failures, `npm run simulate -- --replay ${seed} --trace`).toEqual([]);
    const missed = HARD_CASES.filter((name) => !outcomes.some(({ reached }) => reached[name]));
    expect(missed).toEqual([]);

    // In another thread, with no other seed before it.
    const [replayed] = await outcomesOf(file, QUICK_SEEDS.slice(-1));
    expect(replayed.hash).toBe(outcomes.at(-1).hash);
    expect(new Set(outcomes.map(({ hash }) => hash)).size).toBe(QUICK_SEEDS.length);
  }
});

test("every bug can still be planted", () => {
  for (const plant of PLANTS) expect(() => plantedSource(plant)).not.toThrow();
});

test("bugs that were once real are noticed when they are planted again (G2, G4, G13)", async () => {
  const former = PLANTS.filter(({ wasReal }) => wasReal);
  expect(former).not.toEqual([]);
  for await (const bundle of bundles(former))
    expect(await noticeOf(bundle), bundle.plant.name).not.toBeNull();
});
