import { INDEX_EVERY } from "../../../src/world/log/append.ts";
import { callsAs } from "../../direct.ts";
import { newWorld, planOf, range } from "../../harness.ts";

/** The cap is far off, but a claim must count against it. */
const CHARTER = { concurrency: { agent: 1000 } };

/** A world with `size` of everything: finished runs, mail and entries, and also work that is not done. */
export async function worldOf(size) {
  const world = await newWorld(CHARTER);
  const [ann, bob, idle, busy] = [
    await world.agent("ann"),
    await world.agent("bob"),
    await world.agent("idle", "verifier"),
    await world.agent("busy", "coordinator"),
  ];
  const calls = (agent) => (operation, inputOf) =>
    callsAs(world, agent)(operation, range(size).map(inputOf));
  const [asBusy, asBob] = [calls(busy), calls(bob)];
  const chain = [
    { key: "a", title: "First", role: "coordinator" },
    { key: "b", title: "Second", role: "worker", dependsOn: ["a"] },
  ];

  // Each run leaves a finished task and a ready one.
  await asBusy("runs.create", () => ({ tasks: chain }));
  const claims = await asBusy("claims.create", () => ({}));
  await asBusy("attempts.submit", (n) => ({ id: claims[n].attempt.id, summary: "Done." }));
  // These leave a running task and a waiting one.
  await asBusy("runs.create", () => ({ tasks: chain }));
  await asBusy("claims.create", () => ({ lease: "1h" }));

  const read = await asBusy("messages.send", () => ({
    to: "bob",
    type: "progress",
    content: "Read.",
  }));
  await asBob("messages.ack", (n) => ({ id: read[n].id }));
  await asBob("messages.send", () => ({ to: "busy", type: "progress", content: "Unread." }));
  await asBusy("state.set", (n) => ({ key: `note/${n}`, value: n }));

  const run = await world.admin.runs.create(widePlan(size));
  await startBatch(world, busy);
  return { ...world, ann, bob, idle, run };
}

/** Its `a` and `b` go ahead of the workers' backlog. A join waits for them, and for `size` others. */
function widePlan(size) {
  const others = range(size).map((n) => [`other-${n}`, { role: "other" }]);
  return planOf({
    a: { role: "worker", priority: 1 },
    b: { role: "worker", priority: 1, dependsOn: ["a"], lease: "10s" },
    ...Object.fromEntries(others),
    join: ["a", "b", ...others.map(([key]) => key)],
  });
}

/** Fills the search index's batch of events, so that the next does not end among the calls that are counted. */
async function startBatch(world, agent) {
  const { items } = await world.admin.events.latest({ limit: 1 });
  const missing = INDEX_EVERY - (items[0].seq % INDEX_EVERY);
  await callsAs(world, agent)(
    "state.set",
    range(missing).map((value) => ({ key: `filler/${value}`, value })),
  );
  await world.settle();
}
