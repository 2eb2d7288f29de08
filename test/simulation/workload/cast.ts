import { ask, everyItem, insist } from "../calls.ts";
import { checkIntegrity } from "../checks/integrity.ts";
import { OPERATOR_TOKEN, WORLD } from "../runtime/deployment.ts";
import { keepChoosing } from "./habits.ts";
import { KNOWING } from "./knowledge.ts";
import { followLog, READING } from "./reading.ts";
import { MEETING } from "./rooms.ts";
import { GOVERNING, keepPlanning, STEERING } from "./steering.ts";
import { TALKING } from "./talk.ts";
import { keepWorking } from "./working.ts";

const CAST = [
  ...["ada", "bob", "cyd", "dee"].map((name) => ({ name, role: "worker" })),
  ...["eve", "fay", "gus"].map((name) => ({ name, role: "verifier" })),
  { name: "lead", role: "coordinator" },
  { name: "pat", role: "worker", kind: "person" },
  { name: "ci", role: "worker", kind: "checker" },
];

async function found(sim, name, cast, charter) {
  const tenant = await insist(sim, { token: OPERATOR_TOKEN }, "tenants.create", { name });
  const admin = { token: tenant.key, tenant: tenant.id };
  await insist(sim, admin, "worlds.create", { name: WORLD, ...charter });
  const callers = [];
  for (const draft of cast) {
    const { token, ...member } = await insist(sim, admin, "agents.create", draft);
    callers.push({ token, member, tenant: tenant.id });
  }
  return { admin, callers };
}

/** Another tenant has a world of the same name, with a member of the same name. */
export async function foundWorlds(sim) {
  const { maybe, int, pick } = sim.random;
  const charter = {
    goal: "Keep the ledger right.",
    concurrency: maybe(0.3, { world: int(3, 8), agent: int(1, 2) }),
    retention: maybe(0.25, { after: pick(["1m", "5m"]) }),
    guards: maybe(0.3, { unclaimedFor: "2m", stalledFor: "30s" }),
    actions: { deploy: { grantors: ["coordinator"] } },
  };
  const { admin, callers } = await found(sim, "ours", CAST, charter);
  const [stranger] = (await found(sim, "theirs", CAST.slice(0, 1), {})).callers;
  Object.assign(sim, { admin, callers, stranger, habits: new Map() });
  // What clients have heard of, and so can name in a call.
  sim.known = {
    runs: [],
    tasks: [],
    attempts: [],
    findings: [],
    messages: [],
    rooms: [],
    paths: [],
  };
  sim.counts = { marks: 0, keys: 0, emptyClaims: 0 };
}

async function keepVerifying(sim) {
  while (!sim.isOver()) {
    await sim.clock.sleep(sim.random.int(20_000, 120_000));
    await checkIntegrity(sim);
  }
}

/** Every client at once, until they have made the seed's share of calls. */
export async function playAll(sim) {
  const { admin, callers, stranger, random } = sim;
  const pastimes = [...KNOWING, ...READING, ...TALKING, ...MEETING];
  const lead = callers.find(({ member }) => member.role === "coordinator");
  await Promise.all([
    // Some members have two processes.
    ...[...callers, ...callers.slice(0, 4)].map((caller) => keepWorking(sim, caller)),
    ...callers.map((caller) => keepChoosing(sim, caller, pastimes, 8000)),
    ...[admin, lead].map((caller) => keepChoosing(sim, caller, STEERING, 12_000)),
    ...[admin, random.pick(callers)].map((caller) => followLog(sim, caller)),
    keepChoosing(sim, stranger, [...KNOWING, ...READING], 20_000),
    keepChoosing(sim, admin, GOVERNING, 30_000),
    keepPlanning(sim, [admin, lead]),
    keepVerifying(sim),
  ]);
}

/** A schedule that repeats would never let the world rest. */
export async function stopSchedules(sim) {
  // Copies of calls may still be on their way.
  await sim.clock.sleep(60_000);
  for (const { name, every } of await everyItem(sim, sim.admin, "schedules.list"))
    if (every) await ask(sim, sim.admin, "schedules.delete", { name });
}
