import { describe, expect, test } from "vitest";
import { anomalies } from "../../scripts/chaos/check.ts";
import { hardCases, unreached } from "../../scripts/chaos/hard-cases.ts";

const event = (seq, type, subject, data = {}) => {
  return { seq, type, subject, data, at: new Date(seq * 100).toISOString() };
};

const write = (kind, mark, outcome, more = {}) => {
  const tries = [{ route: "http", at: 100 }];
  return { kind, mark, outcome, tries, settledAt: 110, repeats: [], ...more };
};

/** A task whose first attempt lost its lease, and a write of each outcome. */
function soundHistory() {
  const log = [
    event(1, "task.created", "t1"),
    event(2, "task.claimed", "t1", { attempt: "a1" }),
    event(3, "attempt.ended", "a1", { task: "t1" }),
    event(4, "task.claimed", "t1", { attempt: "a2" }),
    event(5, "task.completed", "t1", { attempt: "a2" }),
  ];
  return {
    writes: [
      write("task", "made", "acknowledged", {
        receipt: "t1",
        repeats: [{ receipt: "t1", at: 120 }],
      }),
      write("claim", "first", "acknowledged", { receipt: "a1" }),
      write("claim", "second", "acknowledged", { receipt: "a2" }),
      write("claim", "empty", "refused"),
      write("submission", "late", "refused"),
      write("submission", "won", "acknowledged", { receipt: "t1" }),
      write("artifact", "file", "acknowledged", { receipt: "@1 abc" }),
      write("mail", "arrived", "unknown"),
      write("mail", "vanished", "unknown"),
    ],
    stored: [
      { kind: "task", mark: "made", receipt: "t1" },
      { kind: "claim", receipt: "a1" },
      { kind: "claim", receipt: "a2" },
      { kind: "submission", mark: "won", receipt: "t1" },
      { kind: "artifact", mark: "file", receipt: "@1 abc" },
      { kind: "mail", mark: "arrived", receipt: "l1" },
    ],
    counters: { hits: [1, 2, 3] },
    log,
    readings: [{ way: "SSE", events: log.map((one) => ({ ...one, connectedAt: 0 })) }],
    kills: [],
  };
}

/** For a fault of the log itself, which its readers would have seen alike. */
const inLog = (spoil) => (history) => {
  spoil(history.log);
  history.readings = [];
};

describe("the checker of histories", () => {
  test("passes a sound one, whichever way an unanswered write went", () => {
    expect(anomalies(soundHistory())).toEqual([]);
  });

  test.each([
    ["G1: task made was acknowledged, and is lost.", ({ stored }) => stored.shift()],
    ["G1: claim a1 was acknowledged, and is lost.", ({ stored }) => stored.splice(1, 1)],
    [
      "G1: artifact file was acknowledged as @1 abc, and is there as @1 bad.",
      ({ stored }) => Object.assign(stored[4], { receipt: "@1 bad" }),
    ],
    [
      "G1: submission late was refused, and is there as t2.",
      ({ stored }) => stored.push({ kind: "submission", mark: "late", receipt: "t2" }),
    ],
    [
      "G2: task made was applied 2 times: t1,t2.",
      ({ stored }) => stored.push({ kind: "task", mark: "made", receipt: "t2" }),
    ],
    [
      "G2: mail arrived was applied 2 times: l1,l2.",
      ({ stored }) => stored.push({ kind: "mail", mark: "arrived", receipt: "l2" }),
    ],
    [
      "G2: claim a3 is there, and no client knows of it.",
      ({ stored }) => stored.push({ kind: "claim", receipt: "a3" }),
    ],
    [
      "G2: task made was answered t1, and then t2.",
      ({ writes }) => writes[0].repeats.push({ receipt: "t2", at: 130 }),
    ],
    ["G8: version 4 of hits counts 3.", ({ counters }) => counters.hits.push(3)],
    [
      "G3: t1 was claimed at event 4 while it was held.",
      inLog((log) => log.splice(2, 1, event(3, "task.ready", "t1"))),
    ],
    [
      "G3: t1 had a second result accepted at event 6.",
      inLog((log) => log.push(event(6, "task.completed", "t1", { attempt: "a2" }))),
    ],
    [
      "G3: t1 took a result from an attempt that did not hold it, at event 5.",
      inLog((log) => Object.assign(log[4].data, { attempt: "a1" })),
    ],
    ["G7: the log has event 2 in place 1.", inLog((log) => log.shift())],
    [
      "G7: the SSE reader missed 1 events, from 3.",
      ({ readings }) => readings[0].events.splice(2, 1),
    ],
    ["G7: the SSE reader missed 2 events, from 4.", ({ readings }) => readings[0].events.splice(3)],
    [
      "G7: the SSE reader got event 2 again.",
      ({ readings: [{ events }] }) => events.splice(2, 0, events[1]),
    ],
    [
      "G7: the SSE reader got event 1 after 5.",
      ({ readings: [{ events }] }) => events.push(events.shift()),
    ],
    [
      "G7: the SSE reader got an event 1 that is not the log's.",
      ({ readings }) => Object.assign(readings[0].events[0], { subject: "t9" }),
    ],
  ])("finds: %s", (anomaly, spoil) => {
    const history = soundHistory();
    spoil(history);
    expect(anomalies(history)).toEqual([anomaly]);
  });
});

describe("the count of hard cases", () => {
  const kill = { victim: "workerd", during: "load", upAt: 50, at: 250, goneAt: 300 };
  const tries = (...times) => times.map((at) => ({ route: "socket", at }));
  const inFlight = "writes in flight at a kill, by socket";
  const replayed = "writes committed but unanswered, then replayed";
  const repeated = "answered writes repeated after a kill";
  const resumed = "resumes with events left from before a kill, by SSE";

  test("fails a run whose kills all fell in quiet moments", () => {
    const quiet = { ...soundHistory(), kills: [kill] };
    const missing = [inFlight, replayed, repeated, resumed, "kills during start-up"];
    expect(unreached(quiet)).toEqual(expect.arrayContaining(missing));
  });

  test.each([
    ["answered before the kill", { tries: tries(200), madeAt: 210, settledAt: 220 }, [0, 0]],
    ["answered as it died", { tries: tries(200), madeAt: 210, settledAt: 260 }, [0, 0]],
    ["first sent in the outage", { tries: tries(280, 900), madeAt: 910, settledAt: 920 }, [0, 0]],
    ["cut off before its commit", { tries: tries(240, 900), madeAt: 910, settledAt: 920 }, [1, 0]],
    ["cut off after its commit", { tries: tries(240, 900), madeAt: 245, settledAt: 920 }, [1, 1]],
  ])("judges a write that was %s", (_, times, counts) => {
    const writes = [write("task", "one", "acknowledged", times)];
    const cases = hardCases({ writes, readings: [], kills: [kill] });
    expect([cases[inFlight], cases[replayed]]).toEqual(counts);
  });

  test("counts a resume only if it was given an event from before the kill", () => {
    const resumingAt = (seq) => {
      const events = soundHistory().log.map((one) => {
        return { ...one, connectedAt: one.seq < seq ? 0 : 900 };
      });
      return hardCases({ writes: [], readings: [{ way: "SSE", events }], kills: [kill] })[resumed];
    };
    expect([resumingAt(2), resumingAt(3)]).toEqual([1, 0]);
  });
});
