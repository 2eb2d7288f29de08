import { newKey, newText, someMember } from "./habits.ts";

export const OUTPUT_SCHEMA = {
  type: "object",
  properties: { total: { type: "integer" } },
  required: ["total"],
};

/** Few enough that tasks race for them. */
export const somePath = ({ random }) => `shared/reports/${random.int(1, 25)}.md`;

function gatesOf({ random: { maybe, int } }) {
  return {
    check: maybe(0.1, true),
    review: maybe(0.3, { count: int(1, 2) }),
    approval: maybe(0.08, true),
  };
}

function contractOf(sim) {
  const { maybe, int } = sim.random;
  return {
    artifacts: maybe(0.3, [somePath(sim)]),
    output: maybe(0.3, OUTPUT_SCHEMA),
    evidence: maybe(0.2, true),
    rounds: maybe(0.5, int(1, 2)),
    ...gatesOf(sim),
  };
}

export function budgetOf({ random: { maybe, int } }, least, most) {
  const cents = int(least, most);
  return { budget: { cents }, reserve: maybe(0.3, { cents: Math.ceil(cents / 5) }) };
}

/** `earlier` are the keys or ids that it may depend on. */
export function taskOf(sim, earlier = []) {
  const { maybe, int, pick, chance } = sim.random;
  const dependsOn = earlier
    .filter(() => chance(1.2 / earlier.length))
    .map((task) => ({ task, optional: chance(0.4) }));
  const isReview = dependsOn.length > 0 && chance(0.08);
  const isQuorum = dependsOn.length > 1 && dependsOn.every(({ optional }) => optional);
  return {
    key: newKey(sim),
    title: newText(sim),
    description: maybe(0.2, "Weigh the счёт against the 账本 🧾. ".repeat(int(1, 40))),
    dependsOn,
    quorum: maybe(isQuorum ? 0.5 : 0, 1),
    ...(isReview ? { kind: "review" } : { contract: maybe(0.6, contractOf(sim)) }),
    ...maybe(
      0.25,
      pick([{ role: "worker" }, { role: "verifier" }, { assignee: someMember(sim).id }]),
    ),
    ...maybe(0.15, budgetOf(sim, 20, 100)),
    priority: maybe(0.2, int(-2, 2)),
    preempt: maybe(0.04, true),
    concurrencyKey: maybe(0.08, pick(["staging", "billing"])),
    lease: pick(["5s", "10s", "30s", undefined]),
    maxAttempts: maybe(0.4, int(1, 2)),
    deadline: maybe(0.08, pick(["10s", "1m"])),
    optional: maybe(0.1, true),
    strict: maybe(0.1, true),
    onFailure: maybe(
      0.25,
      pick(["skip", "continue", "replan", "failParent", { replace: { role: "verifier" } }]),
    ),
  };
}

export function tasksOf(sim, count) {
  const { chance } = sim.random;
  const tasks = [];
  const seats = chance(0.2) ? sim.random.int(2, 3) : 0;
  while (tasks.length < seats + count) {
    const isSeat = tasks.length < seats;
    const task = taskOf(sim, isSeat ? [] : tasks.map(({ key }) => key));
    tasks.push(isSeat ? { ...task, blind: true } : task);
  }
  return tasks;
}

export function planOf(sim) {
  const { maybe, int, pick, chance } = sim.random;
  const tasks = tasksOf(sim, chance(0.1) ? int(8, 20) : int(1, 5));
  if (chance(0.05)) tasks[0].dependsOn = tasks.map(({ key }) => ({ task: key, optional: false }));
  if (chance(0.05)) tasks.at(-1).room = { members: ["role:verifier"], lifetime: "40s" };
  return {
    title: newText(sim),
    tasks: tasks.map(({ key, title, dependsOn, room, ...rest }) =>
      room ? { key, title, dependsOn, room } : { key, title, dependsOn, ...rest },
    ),
    deadline: pick(["40s", "3m", "1h", undefined]),
    contract: maybe(0.1, gatesOf(sim)),
    topology: maybe(0.04, "adaptive"),
    ...maybe(0.35, budgetOf(sim, 80, 300)),
    ...maybe(0.1, { series: "nightly", overlap: pick(["replace", "queue", "skip"]) }),
  };
}
