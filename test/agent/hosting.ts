// The service imports this on first use, which in a test can take longer than its patience.
import "../../src/agent/hosted/shift.ts";
import { runInDurableObject } from "cloudflare:test";
import { expect, onTestFinished, vi } from "vitest";
import { alarmOf, newWorld, ringDue } from "../harness.ts";
import { providerOf } from "../providers.ts";

export const KEY = "a-model-key-for-tests";
export const MODEL = {
  provider: "openai-compatible",
  model: "small",
  baseUrl: "https://models.example.com/v1",
  apiKey: KEY,
};
export const SUBMIT = [["submit_result", { summary: "Done." }]];

/** A world with the hosted agent `ada`, whose model answers by the script. Nothing leaves the test. */
export async function hosted(script, { charter, role = "worker", other, ...settings } = {}) {
  const provider = providerOf(script);
  vi.spyOn(globalThis, "fetch").mockImplementation((url, { signal, ...init }) => {
    const request = new Request(url, init);
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      (other?.(request) ?? provider.answer(request)).then(resolve, reject);
    });
  });
  const world = await newWorld(charter);
  const ada = await world.agent("ada", role);
  await world.admin.hosting.put({ agent: "ada", ...MODEL, ...settings });
  // An agent that outlived its test would call the next one's provider.
  onTestFinished(async () => {
    const { items } = await world.admin.hosting.list();
    await Promise.all(items.map(({ agent }) => world.admin.agents.retire({ agent })));
  });
  const stub = () => world.agentStub(ada.id);

  /** Waits for a value, ringing whatever alarm a moved clock has made due. */
  const until = (read) =>
    expect.poll(
      async () => {
        await ringDue(world.stub);
        await runInDurableObject(stub(), async ({ host }, { storage }) => {
          if (((await storage.getAlarm()) ?? Infinity) <= Date.now()) host.ring();
        });
        return read();
      },
      { timeout: 20_000, interval: 20 },
    );
  return {
    world,
    ada,
    stub,
    until,
    requests: provider.requests,
    give: async (fields) => (await world.admin.tasks.create({ title: "Count them", ...fields })).id,
    reaches: (id, state) => until(() => world.stateOf(id)).toBe(state),
    sleeps: () =>
      until(async () => (await ada.me.wake()).asleep && (await alarmOf(stub())) === null).toBe(
        true,
      ),
    problem: async () => (await world.admin.hosting.get({ agent: "ada" })).problem,
  };
}

/** An answer that comes only when the test gives it. It polls, as a promise cannot pass between objects. */
export function heldAnswer() {
  let given = null;
  return {
    give(answer) {
      given = answer;
    },
    async answer() {
      while (given === null) await scheduler.wait(10);
      return given;
    },
  };
}
