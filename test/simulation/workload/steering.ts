import { ask } from "../calls.ts";
import { newText, someMember } from "./habits.ts";
import { planOf, taskOf } from "./plans.ts";

async function startRun(sim, caller) {
  const { known, random } = sim;
  const run = random.chance(0.8)
    ? await ask(sim, caller, "runs.create", planOf(sim))
    : await ask(sim, caller, "tasks.create", taskOf(sim));
  if (!run) return;
  known.runs.push(run.id);
  known.tasks.push(...Object.values(run.tasks ?? [run.id]));
}

/** Starts runs about as fast as the workers use them up. */
export async function keepPlanning(sim, planners) {
  const { random, clock, counts } = sim;
  while (!sim.isOver()) {
    if (counts.emptyClaims > 0 || random.chance(0.3)) await startRun(sim, random.pick(planners));
    counts.emptyClaims = 0;
    await clock.sleep(random.int(0, 5000));
  }
}

function someTarget({ random, known }) {
  return random.chance(0.4) ? random.recent(known.runs, 5) : random.recent(known.tasks, 30);
}

const steer = (operation, inputOf) => async (sim, caller) => {
  const id = someTarget(sim);
  return id && ask(sim, caller, operation, { id, ...inputOf?.(sim) });
};

const grace = ({ random }) => ({ grace: random.pick(["0s", "3s", "30s"]) });

async function pause(sim, caller) {
  const paused = await steer("tasks.pause")(sim, caller);
  await sim.clock.sleep(sim.random.int(0, 8000));
  if (paused && sim.random.chance(0.8)) await ask(sim, caller, "tasks.resume", { id: paused.id });
}

/** Looks for a task in one of these states, to do what that calls for. */
const tend = (states, operation) => async (sim, caller) => {
  const { pick, recent, chance } = sim.random;
  const run = recent(sim.known.runs);
  const page = await ask(sim, caller, "tasks.list", { run, state: pick(states), limit: 5 });
  const task = pick(page?.items ?? []);
  if (!task) return;
  const happened = task.blocked?.reason === "effect_unconfirmed" ? chance(0.5) : undefined;
  const tended = await ask(sim, caller, operation, {
    id: chance(0.7) ? task.id : task.run,
    happened,
  });
  if (tended) sim.known.runs.push(tended.run);
};

/** Adds a task or an edge to a live run. The edge may close a cycle. */
async function grow(sim, caller) {
  const { pick, recent, chance } = sim.random;
  const run = recent(sim.known.runs, 3);
  const page = run && (await ask(sim, caller, "tasks.list", { run, kind: "work", limit: 8 }));
  const ids = page?.items.map(({ id }) => id) ?? [];
  if (ids.length === 0) return;
  const dependsOn = [{ task: pick(ids), optional: chance(0.3) }];
  if (chance(0.5)) await ask(sim, caller, "tasks.link", { id: pick(ids), dependsOn });
  else
    await ask(sim, caller, "tasks.create", {
      ...taskOf(sim, ids),
      parent: pick([run, run, ...ids]),
    });
}

/** Finds that a task cannot do without one of its dependencies after all. */
async function insistOn(sim, caller) {
  const { pick, recent, chance } = sim.random;
  const run = recent(sim.known.runs, 3);
  const page = await ask(sim, caller, "tasks.list", { run, state: "waiting", limit: 8 });
  const dependant = pick(page?.items.filter(({ dependsOn }) => dependsOn.length > 0) ?? []);
  if (!dependant) return;
  const task = pick(dependant.dependsOn);
  await ask(sim, caller, "tasks.link", {
    id: dependant.id,
    dependsOn: [{ task, optional: false }],
  });
  if (chance(0.5)) await ask(sim, caller, "tasks.cancel", { id: task, grace: "0s" });
}

export const STEERING = [
  [6, insistOn],
  [6, steer("tasks.cancel", (sim) => ({ reason: newText(sim), ...grace(sim) }))],
  [3, steer("tasks.reassign", (sim) => ({ assignee: someMember(sim).id, ...grace(sim) }))],
  [1, steer("tasks.reaffirm")],
  [3, pause],
  [6, tend(["failed", "cancelled"], "tasks.retry")],
  [4, tend(["blocked"], "tasks.unblock")],
  [8, grow],
];

/** The member's processes go on with its old token until the tenant has a new one for them. */
const shutOut = (operation) => async (sim, admin) => {
  const caller = sim.random.pick(sim.callers);
  const { id: agent, name, role, kind } = caller.member;
  await ask(sim, admin, operation, { agent });
  await sim.clock.sleep(sim.random.int(0, 5000));
  const renewed =
    (await ask(sim, admin, "agents.rotate", { agent })) ??
    (await ask(sim, admin, "agents.create", { name, role, kind })) ??
    (await ask(sim, admin, "agents.issueToken", { agent: name }));
  if (!renewed) return;
  const { token, ...member } = renewed;
  Object.assign(caller, { token, member });
};

async function stopWorld(sim, admin) {
  await ask(sim, admin, "worlds.stop", grace(sim));
  await sim.clock.sleep(sim.random.int(0, 6000));
  while (!(await ask(sim, admin, "worlds.resume")) && !sim.isOver());
}

export const GOVERNING = [
  [4, shutOut("agents.revoke")],
  [2, shutOut("agents.retire")],
  [1, stopWorld],
];
