import { createHash } from "node:crypto";
import { limits } from "../../src/protocol/limits.ts";
import { checkAll } from "./checks/all.ts";
import { costOfWaking } from "./checks/idleness.ts";
import { checkIntegrity } from "./checks/integrity.ts";
import { survey } from "./checks/survey.ts";
import { countHardCases, OPERATIONS_PER_SEED } from "./hard-cases.ts";
import { Clock, OUTSIDE } from "./runtime/clock.ts";
import { deploy } from "./runtime/deployment.ts";
import { takeOverGlobals } from "./runtime/globals.ts";
import { randomFrom } from "./runtime/random.ts";
import { weatherOf } from "./weather.ts";
import { foundWorlds, playAll, stopSchedules } from "./workload/cast.ts";

/** Far more timers than any part of a sound run takes. */
const MOST_STEPS = 150 * OPERATIONS_PER_SEED;

function newSimulation(seed, isTraced) {
  const random = randomFrom(`${seed}/simulator`);
  const sim = {
    random,
    clock: new Clock(),
    weather: weatherOf(random),
    isStormy: false,
    history: [],
    failures: [],
    reached: {},
    lines: [],
    hash: createHash("sha256"),
    isOver: () => sim.history.length >= OPERATIONS_PER_SEED,
    fail: (guarantee, check, detail) => void sim.failures.push({ guarantee, check, detail }),
    reach(name) {
      sim.reached[name] = (sim.reached[name] ?? 0) + 1;
    },
    /** Whether this fault happens now. */
    strikes(fault) {
      if (!sim.isStormy || !random.chance(sim.weather.odds[fault])) return false;
      sim.reach(fault);
      note(fault);
      return true;
    },
    trace({ number, caller, operation, input }, { text }) {
      const who = [caller.member?.name ?? "tenant", caller.attempt?.id ?? "-"].join(" ");
      note(`#${number} ${who} ${operation} ${JSON.stringify(input)} ${text}`);
    },
  };
  function note(text) {
    const line = `${sim.clock.now} ${text}`;
    sim.hash.update(line);
    if (isTraced) sim.lines.push(line);
  }
  return sim;
}

/** Lets time pass until the work has ended. */
async function finish({ clock }, work) {
  let outcome = null;
  const start = () =>
    work().then(
      (value) => (outcome = { value }),
      (error) => (outcome = { error }),
    );
  clock.after(0, start, OUTSIDE);
  for (let steps = 0; !outcome; steps++) {
    if (steps > MOST_STEPS || !(await clock.step())) throw new Error("A call was never answered.");
  }
  if (outcome.error) throw outcome.error;
  return outcome.value;
}

/** With no request, time passes until no object has an alarm or anything else to do. */
async function goIdle(sim) {
  for (let steps = 0; steps < MOST_STEPS; steps++) if (!(await sim.clock.step())) return true;
  const timers = "SELECT group_concat(kind || ' ' || due_at) FROM timers";
  const describe = ([name, { disk }]) =>
    `${name} has an alarm, and the timers [${disk.peek(timers)}]`;
  const awake = sim.service.places().filter(([, { disk }]) => disk.durableAlarm !== null);
  sim.fail("G12", "every object goes idle", `${awake.map(describe)} at ${sim.clock.now}`);
  return false;
}

async function live(sim) {
  await finish(sim, () => foundWorlds(sim));
  const youngCost = await finish(sim, () => costOfWaking(sim));
  sim.isStormy = true;
  await finish(sim, () => playAll(sim));
  sim.isStormy = false;
  await finish(sim, () => stopSchedules(sim));
  sim.operations = sim.history.length;
  if (!(await goIdle(sim))) return;
  const idleAt = sim.clock.now;
  // A request would run any timer that had been forgotten, so the checks can tell the two apart.
  await finish(sim, () => sim.clock.sleep(30 * 24 * 3_600_000));
  await finish(sim, () => checkIntegrity(sim));
  const model = await finish(sim, () => survey(sim));
  const oldCost = await finish(sim, () => costOfWaking(sim));
  checkAll({ ...model, idleAt, youngCost, oldCost }, sim.fail);
  countHardCases(model, sim.reach);
}

/** One world's life, all of which follows from the seed. */
export async function simulate({ seed, isTraced }) {
  const sim = newSimulation(seed, isTraced);
  takeOverGlobals(seed, sim.clock, (line) => {
    // That is what an object is meant to say after its alarm has crashed three times running.
    if (!line.includes("alarm.postponed")) sim.fail("errors", "nothing is logged", line);
  });
  Object.assign(limits, sim.weather.limits);
  sim.service = await deploy(sim);
  await live(sim).catch((error) => sim.fail("errors", "the run gets to its end", error.stack));
  for (const [, { disk }] of sim.service.places()) disk.close();
  const { failures, reached, lines, operations = sim.history.length } = sim;
  return { seed, operations, failures, reached, lines, hash: sim.hash.digest("hex") };
}
