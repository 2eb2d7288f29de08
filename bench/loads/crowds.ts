// Loads of many calls that wait at once. Each is a request of its own.
import assert from "node:assert/strict";
import { limits } from "../../src/protocol/limits.ts";
import { range } from "../scale/figures.ts";
import { checkCeilings } from "./checks.ts";
import { type Load, ofType, type Scene, until } from "./scene.ts";

const CROWD = 1000;
/** A member with no skills has its own queue, its role's and everyone's. */
const QUEUES = 3;
/** Requests that are opened at once, within what a listening port holds. */
const OPENED_TOGETHER = 100;

/** Makes each call, and gives its answer to come once all are parked. */
async function parked<Output>({ read }: Scene, calls: (() => Promise<Output>)[]) {
  const answers: Promise<Output>[] = [];
  while (answers.length < calls.length) {
    const next = calls.slice(answers.length, answers.length + OPENED_TOGETHER);
    answers.push(...next.map((call) => call()));
    await until("the calls are parked", async () => (await read()).waiting === answers.length);
  }
  return answers;
}

export const claims: Load = {
  name: "claims",
  label: "1,000 waiting claims, one task, and then 999",
  ceilings: { events: CROWD + 2 * limits.callsPerCommit + 100 },
  async prepare(scene) {
    const { admin, bystander, read } = scene;
    const crowd = (await scene.workers(CROWD)).map((one) => one.with({ transport: "http" }));
    const task = (key: number) => ({
      key: `t${key}`,
      title: "Wanted",
      role: "worker",
      lease: "1h",
    });
    return async () => {
      const waiting = await parked(
        scene,
        crowd.map((worker) => () => worker.claims.create({ wait: "60s" })),
      );
      await scene.reset();
      const { id } = await admin.tasks.create(task(0));
      assert.equal((await Promise.race(waiting)).task?.id, id);
      await bystander.lap();
      const { most, waiting: left } = await read();
      assert.equal(left, CROWD - 1);
      // One claim's looks, and two to see whether the queue is spent. A second claim would pass this.
      checkCeilings(most, { queueLooks: 2 * QUEUES });

      await admin.runs.create({ tasks: range(CROWD - 1).map(task) });
      const given = (await Promise.all(waiting)).flatMap((answer) => answer.task?.id ?? []);
      assert.equal(new Set(given).size, CROWD);
      return (log) => {
        const claimed = ofType(log, "task.claimed").filter(({ subject }) =>
          given.includes(subject),
        );
        assert.equal(claimed.length, CROWD);
        return claimed;
      };
    };
  },
};

const NEWS = 100;

export const polls: Load = {
  name: "polls",
  label: "1,000 long polls, and 100 events for each",
  ceilings: { rowsRead: 10_000 },
  async prepare(scene) {
    const { admin, bystander } = scene;
    const entries = range(NEWS).map((value) => ({ key: `news/${value}`, value }));
    return async () => {
      await admin.state.set({ key: "before", value: 1 });
      const { cursor } = await admin.events.list({ cursor: "now" });
      const poll = () => admin.events.list({ cursor, types: ["state.changed"], wait: "60s" });
      const waiting = await parked(
        scene,
        range(CROWD).map(() => poll),
      );
      await bystander.lap();
      await admin.state.commit({ entries });
      const pages = await Promise.all(waiting);
      return (log) => {
        const changes = ofType(log, "state.changed");
        assert.equal(changes.length, 1 + NEWS);
        for (const { items } of pages) assert.deepEqual(items, changes.slice(1));
        return changes;
      };
    };
  },
};
