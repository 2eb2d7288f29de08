import { limits } from "../../src/protocol/limits.ts";

/** Each fault, with its odds at each chance for it in the worst weather. */
export const FAULTS = {
  "a lost request": 0.03,
  "a lost reply": 0.08,
  "a request that arrives twice": 0.05,
  "a client that dies in a call": 0.02,
  "a commit lost in a crash": 0.02,
  "a crash between a commit and its answers": 0.02,
  "an eviction": 0.04,
  "a late alarm": 0.5,
  "a repeated alarm": 0.2,
  "a lost delivery": 0.15,
  "a delivery's lost receipt": 0.15,
  "a repeated delivery": 0.3,
  "a delayed delivery": 0.2,
};

const STATED = { ...limits };

/** Seeds differ in kind: each has some faults often, some seldom and some never. */
export function weatherOf(random) {
  const strength = () => random.pick([0, 0.1, 0.3, 1]);
  return {
    odds: Object.fromEntries(
      Object.entries(FAULTS).map(([name, odds]) => [name, odds * strength()]),
    ),
    latencyMs: random.pick([2, 20, 150]),
    beatMs: random.pick([1, 25, 200]),
    // Small batches let small plans reach what otherwise takes thousands of tasks.
    limits: {
      cascadeBatch: random.pick([2, 3, 8, STATED.cascadeBatch]),
      rowsScanned: random.pick([40, STATED.rowsScanned]),
      bundleBytes: random.pick([16_000, STATED.bundleBytes]),
    },
  };
}
