import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isFinal, isRefusal } from "../../src/client/index.ts";
import { alarmOf, claim, newWorld } from "../harness.ts";

const edge = fc.record({ to: fc.nat(), optional: fc.boolean() });
const graph = fc.array(fc.array(edge, { maxLength: 3 }), { minLength: 2, maxLength: 10 });
const MOVES = [
  "claim",
  "claim",
  "claim",
  "submit",
  "submit",
  "fail",
  "giveUp",
  "wait",
  "cancel",
  "add",
];
const moves = fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat()), {
  minLength: 15,
  maxLength: 40,
});

/** Each task depends only on earlier ones. */
function planFrom(graph) {
  const dependsOn = (edges, n) =>
    n === 0 ? [] : edges.map(({ to, optional }) => ({ task: to % n, optional }));
  return {
    tasks: graph.map((edges, n) => ({ key: n, title: "x", dependsOn: dependsOn(edges, n) })),
  };
}

/** Plays agents that stall, repeat themselves and act on attempts long ended. */
async function play(world, run, moves) {
  const agent = await world.agent("a");
  const ids = Object.values(run.tasks);
  const attempts = [];
  const pick = (list, n) => list.at(-1 - (n % Math.min(list.length, 4)));
  const actions = {
    async claim() {
      if ((await agent.tasks.list({ state: "ready" })).items.length > 0)
        attempts.push(await claim(agent));
    },
    submit: (n) => pick(attempts, n)?.submit(),
    fail: (n) => pick(attempts, n)?.fail(),
    giveUp: (n) => pick(attempts, n)?.fail({ retry: false }),
    wait: () => world.pass("40s"),
    cancel: (n) => world.admin.tasks.cancel({ id: ids[n % ids.length] }),
    async add(n) {
      const [parent, dependsOn] = [ids[n % ids.length], [ids[(n >> 8) % ids.length]]];
      ids.push((await world.admin.tasks.create({ title: "x", parent, dependsOn })).id);
    },
  };
  for (const [move, n] of moves) {
    try {
      await actions[move](n);
    } catch (error) {
      if (!isRefusal(error) || error.status >= 500) throw error;
    }
  }
}

async function checkLog(world) {
  const [states, holders] = [new Map(), new Set()];
  const edges = await world.query("SELECT * FROM edges");
  for (const { type, subject, data } of await world.events()) {
    if (type === "attempt.ended") holders.delete(data.task);
    if (!type.startsWith("task.")) continue;
    expect(isFinal(states.get(subject)), "nothing follows a task's end").toBe(false);
    states.set(subject, type.slice(5));
    if (type !== "task.claimed") continue;
    expect(holders.has(subject), "one live attempt").toBe(false);
    holders.add(subject);
    for (const { dependency, optional } of edges.filter((edge) => edge.dependant === subject)) {
      const state = states.get(dependency);
      expect(optional ? isFinal(state) : state === "completed", "no early start").toBe(true);
    }
  }
  return states;
}

test("whatever agents do, no task starts early or ends twice, and the run ends (G3, G4, G6)", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(graph, moves, async (graph, moves) => {
    const world = await newWorld();
    const run = await world.admin.runs.create(planFrom(graph));
    await play(world, run, moves);
    await world.pass("7d");

    const logged = await checkLog(world);
    const tasks = await world.query("SELECT id, state, stop_reason, kind FROM tasks");
    expect(
      new Map(tasks.filter((task) => task.kind !== "group").map((task) => [task.id, task.state])),
    ).toEqual(logged);
    expect(tasks.every((task) => isFinal(task.state))).toBe(true);
    expect(await alarmOf(world.stub)).toBeNull();
    for (const task of tasks) seen.add(task.stop_reason);
  });
  await fc.assert(property, { seed: 20261225, numRuns: 40 });
  expect([...seen]).toEqual(
    expect.arrayContaining(["accepted", "gave_up", "cancelled", "dependency_unmet", "deadline"]),
  );
});
