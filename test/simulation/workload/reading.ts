import { ask } from "../calls.ts";
import { someWord } from "./habits.ts";

/** Asks about a record that the caller may or may not be allowed to see. */
const about = (operations, list) => (sim, caller) => {
  const id = sim.random.recent(sim.known[list]);
  return id && ask(sim, caller, sim.random.pick(operations), { id });
};

const search = (sim, caller) =>
  ask(sim, caller, "records.search", {
    query: sim.random.pick([someWord(sim), `mark${sim.random.int(1, sim.counts.marks)}`]),
  });

function brief(sim, caller) {
  const { pick, int, maybe, recent } = sim.random;
  return ask(sim, caller, "brief.get", {
    tokens: pick([int(1, 200), int(200, 1200)]),
    task: maybe(caller.attempt ? 0 : 0.5, recent(sim.known.tasks)),
    query: someWord(sim),
    unverified: true,
  });
}

const list = (sim, caller) =>
  ask(sim, caller, sim.random.pick(["state.list", "findings.list", "artifacts.list"]), {
    limit: 30,
  });

function walk(sim, caller) {
  const { pick, recent } = sim.random;
  const ref = pick([recent(sim.known.tasks), recent(sim.known.findings)?.ref]);
  return ref && ask(sim, caller, "records.provenance", { ref });
}

export const READING = [
  [6, about(["tasks.why"], "tasks")],
  [6, about(["tasks.get", "tasks.attempts", "tasks.children", "tasks.dependencies"], "tasks")],
  [3, about(["runs.get", "tasks.why", "runs.report"], "runs")],
  [2, about(["messages.get"], "messages")],
  [1, search],
  [1, brief],
  [2, list],
  [1, walk],
];

/** Follows the log in pages of any size. Now and then it crashes, and goes back to a cursor that it had saved. */
export async function followLog(sim, caller) {
  const { random, clock } = sim;
  let [cursor, saved] = [];
  while (!sim.isOver()) {
    const input = { cursor, limit: random.int(1, 80), wait: random.maybe(0.5, "10s") };
    const page = await ask(sim, caller, "events.list", input);
    cursor = page?.cursor ?? cursor;
    if (random.chance(0.3)) saved = random.pick(page?.items ?? [])?.cursor ?? cursor;
    if (random.chance(0.05)) cursor = saved;
    await clock.sleep(random.int(0, page?.hasMore ? 1000 : 8000));
  }
}
