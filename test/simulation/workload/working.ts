import { ask, send } from "../calls.ts";
import { ENDINGS, usageOf } from "./endings.ts";
import { choose, newText } from "./habits.ts";
import { KNOWING } from "./knowledge.ts";
import { taskOf } from "./plans.ts";
import { READING } from "./reading.ts";
import { TALKING_AT_WORK } from "./talk.ts";

const JUDGING = ["review", "check", "approval", "arbitration", "question"];

/** The member as it acts within the attempt that it has claimed, by either of its tokens. */
function within(sim, caller, { attempt, task }) {
  const token = sim.random.chance(0.7) ? attempt.token : caller.token;
  const worker = { ...caller, token, attempt: { ...attempt, task, cents: 0 } };
  sim.known.attempts.push(worker);
  sim.known.tasks.push(task.id);
  return worker;
}

async function heartbeat(sim, worker) {
  const input = { id: worker.attempt.id, usage: usageOf(sim, worker) };
  await ask(sim, worker, "attempts.heartbeat", {
    ...input,
    progress: sim.random.maybe(0.3, newText(sim)),
  });
}

const stall = (sim, { attempt }) =>
  sim.clock.sleep(Date.parse(attempt.expiresAt) - sim.clock.now + sim.random.int(-300, 3000));

const upload = (sim, worker) =>
  ask(sim, worker, "artifacts.put", {
    path: `shared/${sim.random.pick(["notes", "narrow"])}/${sim.random.int(1, 4)}.md`,
    body: newText(sim),
  });

async function spawn(sim, worker) {
  const narrowing = sim.random.maybe(0.7, { write: ["shared/narrow/"] });
  const input = { id: worker.attempt.id, task: taskOf(sim), ...narrowing };
  const spawned = await ask(sim, worker, "attempts.spawn", input);
  if (spawned) sim.known.tasks.push(spawned.task.id);
}

async function haveEffect(sim, worker) {
  const effect = { id: worker.attempt.id, key: "charge" };
  const begun = await ask(sim, worker, "effects.begin", effect);
  if (begun && sim.random.chance(0.8)) await ask(sim, worker, "effects.confirm", effect);
}

const STEPS = [
  [40, heartbeat],
  [4, stall],
  [8, upload],
  [3, spawn],
  [1, haveEffect],
  ...KNOWING,
  ...READING,
  ...TALKING_AT_WORK,
];

async function carryOut(sim, caller, claimed) {
  const { random, clock } = sim;
  const worker = within(sim, caller, claimed);
  const from = sim.history.length;
  for (let steps = random.int(0, 3); steps > 0; steps--) {
    await clock.sleep(random.int(0, 1500));
    await choose(sim, STEPS)(sim, worker);
  }
  const end = () => choose(sim, ENDINGS)(sim, worker);
  // Two threads of one worker may each end the attempt in their own way.
  const [ended] = await Promise.all(random.chance(0.05) ? [end(), end()] : [end()]);
  // A copy of something that it sent may come after its end.
  const late = random.pick(
    sim.history
      .slice(from)
      .filter((call) => call.caller.attempt === worker.attempt && call.key && call.output),
  );
  if (late && random.chance(0.25)) await send(sim, late);
  if (ended?.next?.attempt) await carryOut(sim, caller, ended.next);
}

async function claim(sim, caller, terms) {
  const claimed = await ask(sim, caller, "claims.create", terms);
  if (claimed?.attempt) await carryOut(sim, caller, claimed);
  else if (claimed && !terms.task) sim.counts.emptyClaims++;
}

function claimNext(sim, caller) {
  const { maybe, pick, int } = sim.random;
  const { role, kind } = caller.member;
  const isWorker = role === "worker" && kind === "agent";
  return claim(sim, caller, {
    kinds: isWorker
      ? pick([["work"], ["work", ...JUDGING]])
      : pick([JUDGING, ["work", ...JUDGING]]),
    wait: maybe(0.8, pick(["5s", "30s"])),
    lease: maybe(0.5, "8s"),
    brief: maybe(0.005, { tokens: int(50, 600) }),
  });
}

/** Whoever it is for, and whoever holds it. */
function claimNamed(sim, caller) {
  const task = sim.random.recent(sim.known.tasks);
  const takeOver = sim.random.maybe(task ? 0.3 : 0, true);
  return claim(sim, caller, { task, takeOver, wait: "5s", kinds: ["work", ...JUDGING] });
}

/** Works on within an old attempt: its own, which has mostly ended, or another member's. */
function trespass(sim, caller) {
  const worker = sim.random.recent(sim.known.attempts);
  if (!worker) return;
  const intruder = sim.random.chance(0.5) ? worker : { ...caller, attempt: worker.attempt };
  return choose(sim, sim.random.chance(0.5) ? ENDINGS : STEPS.slice(2))(sim, intruder);
}

/** Sends a recent write again, or another request under its key. */
async function repeat(sim) {
  const first = sim.random.pick(sim.history.slice(-200).filter(({ key, output }) => key && output));
  if (!first || first.caller.member === undefined) return;
  if (sim.random.chance(0.7)) return void (await send(sim, first));
  const input = { statement: newText(sim) };
  await ask(sim, first.caller, "findings.create", input, { key: first.key, reuses: first });
}

const TURNS = [
  [100, claimNext],
  [10, claimNamed],
  [8, trespass],
  [8, repeat],
];

export async function keepWorking(sim, caller) {
  while (!sim.isOver()) {
    await sim.clock.sleep(sim.random.int(0, 1500));
    await choose(sim, TURNS)(sim, caller);
  }
}
