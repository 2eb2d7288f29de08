import { ask } from "../calls.ts";
import { newText } from "./habits.ts";
import { somePath } from "./plans.ts";

function someScope({ random }, { attempt }) {
  return random.pick(["world", "world", "role", ...(attempt ? ["task", "run"] : [])]);
}

const someEntry = (sim, caller) => ({
  key: `totals/${sim.random.int(1, 4)}`,
  scope: someScope(sim, caller),
});

const readEntry = (sim, caller) => ask(sim, caller, "state.get", someEntry(sim, caller));

/** Reads, thinks, and writes over what it read, which may have changed since. */
async function changeOf(sim, caller) {
  const address = someEntry(sim, caller);
  const entry = await ask(sim, caller, "state.get", address);
  await sim.clock.sleep(sim.random.int(0, 2000));
  return { ...address, value: newText(sim), expectedVersion: entry?.version ?? 0 };
}

const writeEntry = async (sim, caller) =>
  ask(sim, caller, "state.set", await changeOf(sim, caller));

async function writeEntries(sim, caller) {
  const entries = [await changeOf(sim, caller), await changeOf(sim, caller)];
  await ask(sim, caller, "state.commit", { entries });
}

async function propose(sim, caller) {
  const { maybe, int, recent } = sim.random;
  const earlier = () => recent(sim.known.findings)?.ref;
  const finding = await ask(sim, caller, "findings.create", {
    statement: newText(sim),
    scope: someScope(sim, caller),
    restsOn: maybe(0.25, earlier()),
    supersedes: maybe(0.08, earlier()),
    ...maybe(0.3, { subject: `Is account ${int(1, 3)} settled?`, answer: int(0, 1) === 1 }),
  });
  if (finding) sim.known.findings.push(finding);
  // Its author is the first to vouch for it.
  if (finding && sim.random.chance(0.2)) await judge(sim, caller, finding);
}

async function judge(sim, caller, finding = sim.random.recent(sim.known.findings)) {
  if (!finding) return;
  const verb = sim.random.pick(["verify", "verify", "verify", "reject", "accept", "get"]);
  const evidence = verb === "verify" ? ["https://example.com/audit"] : undefined;
  await ask(sim, caller, `findings.${verb}`, { id: finding.id, evidence });
}

function writeFile(sim, caller) {
  const input = { path: somePath(sim), body: newText(sim) };
  sim.known.paths.push(input.path);
  return ask(sim, caller, "artifacts.put", input);
}

function readFile(sim, caller) {
  const { recent, maybe, int } = sim.random;
  const path = recent(sim.known.paths) ?? somePath(sim);
  return ask(sim, caller, "artifacts.get", { path, version: maybe(0.5, int(1, 3)) });
}

const remember = (sim, caller) =>
  ask(sim, caller, "trajectory.append", { steps: [{ content: newText(sim) }] });

const recall = (sim, caller) =>
  ask(sim, caller, sim.random.pick(["trajectory.list", "trajectory.list", "me.resume"]));

export const KNOWING = [
  [6, readEntry],
  [6, writeEntry],
  [2, writeEntries],
  [5, propose],
  [4, judge],
  [2, writeFile],
  [5, readFile],
  [3, remember],
  [1, recall],
];
