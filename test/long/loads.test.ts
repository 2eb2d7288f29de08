import { describe, expect, test } from "vitest";
import { checkCeilings, checkOnTime, landedAmong } from "../../bench/loads/checks.ts";
import { LOADS } from "../../bench/loads/loads.ts";
import { cancel, runChain, store } from "../../bench/loads/plans.ts";
import { tryLoad, withServer } from "../../bench/loads/trial.ts";
import { webhooks } from "../../bench/loads/webhooks.ts";
import { limits } from "../../src/protocol/limits.ts";

// A load checks its own outcome, and `tryLoad` what must hold under all of them.
const tried = (load) => withServer((server) => tryLoad(server, load));

const NAME = "a world keeps answering, and ends leases on time: $name (G3, G4, G6, G7)";
async function holds(load) {
  const { landed, leases } = await tried(load);
  expect(Math.min(landed, leases)).toBeGreaterThan(0);
}

/** These two take longest, and one of them only waits. */
const TOGETHER = [runChain, webhooks];

test.concurrent.for(TOGETHER)(NAME, holds);
test.for(LOADS.filter((load) => ![store, ...TOGETHER].includes(load)))(NAME, holds);

test("the largest plan is one commit, which the probe sees and a cascade's ceilings refuse", async () => {
  const { most } = await tried(store);
  expect(most.events).toBeGreaterThan(limits.tasksPerRun);
  for (const [name, ceiling] of Object.entries(cancel.ceilings))
    expect(() => checkCeilings(most, { [name]: ceiling })).toThrow(name);
});

describe("the checks on a log", () => {
  const logOf = (...events) => events.map((event, place) => ({ seq: place + 1, ...event }));

  test("notice a bystander that was kept out", () => {
    const log = logOf({}, {}, { actorName: "bystander" }, {});
    expect(landedAmong(log, [log[0], log[3]])).toBe(1);
    expect(() => landedAmong(log, [log[0], log[1]])).toThrow("wrote nothing");
  });

  test("notice a lease that a commit passed over, or that ended early", () => {
    const lapse = { attempt: "a", expiresAt: "2" };
    const end = (at) => ({ type: "attempt.ended", subject: "a", at });
    checkOnTime(logOf({ at: "1" }, { at: "3" }, end("3")), lapse);
    expect(() => checkOnTime(logOf({ at: "3" }, end("4")), lapse)).toThrow("overdue");
    expect(() => checkOnTime(logOf(end("1")), lapse)).toThrow("early");
    expect(() => checkOnTime(logOf({ at: "3" }), lapse)).toThrow("never");
  });
});
