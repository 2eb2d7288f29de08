import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/protocol/limits.ts";
import { alarmOf, claim, codeOf, newWorld, queryIn, range, ringDue, skip } from "../harness.ts";
import { logLines } from "../logs.ts";

const RUNTIME_RETRIES = 6;

/** A world in which a lease has run out, unseen. No request reaches it afterwards. */
async function overdue() {
  const world = await newWorld();
  await world.admin.tasks.create({ title: "x" });
  await claim(await world.agent("a"));
  skip("61s");
  // A crash breaks the stub too.
  const stub = () => env.WORLDS.getByName(`${world.tenant.id}/main`);
  const outcome = async () => (await queryIn(stub(), "SELECT outcome FROM attempts"))[0].outcome;
  return { world, stub, outcome };
}

/** Rings as Cloudflare does: a ring that fails is retried six times, and then its alarm is dropped. */
async function ringWithRetries(stub, sabotage) {
  const at = await alarmOf(stub());
  if (at === null) return;
  skip(`${Math.max(at - Date.now(), 0)}ms`);
  await runInDurableObject(stub(), (_, { storage }) => storage.deleteAlarm());
  for (const retryCount of range(RUNTIME_RETRIES + 1)) {
    const hasRung = await runInDurableObject(stub(), async (object, state) => {
      sabotage?.(state);
      try {
        await object.alarm({ retryCount, isRetry: retryCount > 0 });
      } finally {
        delete state.storage.transactionSync;
      }
    }).then(
      () => true,
      () => false,
    );
    if (hasRung) return;
  }
}

describe("a world recovers its overdue work, though its alarm fails more often than the runtime retries", () => {
  const failing = ({ storage }) => {
    storage.transactionSync = () => {
      throw new Error("The disk is full.");
    };
  };
  const crashing = (state) => {
    state.storage.transactionSync = () => state.abort("Out of memory.");
  };

  test.each([
    ["each commit fails", failing, RUNTIME_RETRIES + 2, "failure"],
    ["each commit crashes the object", crashing, 2, "alarm.postponed"],
  ])("when %s", async (_, sabotage, alarms, event) => {
    const lines = logLines();
    const { stub, outcome } = await overdue();
    for (const _ of range(alarms)) await ringWithRetries(stub, sabotage);
    expect(await outcome()).toBeNull();

    await ringWithRetries(stub);
    expect(await outcome()).toBe("lease_expired");
    expect(lines(event)).toHaveLength(alarms);
  });

  test("when a release that cannot open its data is deployed for a while", async () => {
    logLines();
    const { world, stub, outcome } = await overdue();
    await world.query("UPDATE migrations SET applied = applied + 1");
    await evictDurableObject(world.stub);
    for (const _ of range(RUNTIME_RETRIES + 2)) await ringWithRetries(stub);
    expect(await codeOf(world.admin.tasks.list())).toBe("internal_error");
    expect(await outcome()).toBeNull();

    await world.query("UPDATE migrations SET applied = applied - 1");
    await ringWithRetries(stub);
    expect(await outcome()).toBe("lease_expired");
  });
});

describe("an outbox row that can never be delivered", () => {
  /** A world whose agent `lost` has an object that takes no message, and is to be sent one. */
  async function stuck() {
    const world = await newWorld();
    const lost = await world.agent("lost");
    await lost.memory.set({ key: "k", value: "v" });
    await queryIn(world.agentStub(lost.id), "ALTER TABLE agent RENAME TO broken");
    await lost.me.sleep({ until: "1h" });
    const rows = () => world.query("SELECT tries, due_at, error FROM outbox");
    await expect.poll(rows).toMatchObject([{ error: expect.any(String) }]);
    async function tryAgain() {
      skip("1h");
      await ringDue(world.stub);
      await expect
        .poll(() => runInDurableObject(world.stub, ({ host }) => host.delivering), { interval: 1 })
        .toBe(0);
    }
    return { world, rows, tryAgain };
  }

  test("holds up no other, ends as an alert and a line in the log, and leaves no alarm", async () => {
    const lines = logLines();
    const { world, rows, tryAgain } = await stuck();
    const other = await world.agent("other");
    await other.me.sleep({ until: "1h" });
    await expect.poll(() => alarmOf(world.agentStub(other.id))).not.toBeNull();

    await world.query(
      "UPDATE outbox SET tries = ? WHERE error IS NOT NULL",
      limits.deliveryTries - 3,
    );
    for (const _ of range(5)) await tryAgain();
    expect(await rows()).toMatchObject([{ tries: limits.deliveryTries, due_at: null }]);
    expect(await world.events({ types: ["alert.raised"] })).toMatchObject([
      { data: { reason: "delivery_failed" } },
    ]);
    expect(lines("delivery.failed")).toMatchObject([
      { type: "set-alarm", within: world.tenant.id },
    ]);
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("ends though the alert about it cannot be raised", async () => {
    logLines();
    const { world, rows, tryAgain } = await stuck();
    await world.query("UPDATE outbox SET tries = ?", limits.deliveryTries - 1);
    await world.query("ALTER TABLE events RENAME TO broken");
    await tryAgain();
    expect(await rows()).toMatchObject([{ due_at: null }]);
    expect(await alarmOf(world.stub)).toBeNull();
  });

  test("is not sent again once it has crashed the object on every try", async () => {
    logLines();
    const { world, rows, tryAgain } = await stuck();
    // What such tries leave: each was counted as it was leased, and none was recorded.
    await world.query("UPDATE outbox SET tries = ?, error = NULL", limits.deliveryTries);
    await tryAgain();
    expect(await rows()).toMatchObject([{ due_at: null, error: "Its last try left no record." }]);
  });
});
