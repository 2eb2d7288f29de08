import { ask } from "../calls.ts";
import { newText, someMember } from "./habits.ts";
import { tasksOf } from "./plans.ts";

/** Names a file that nobody writes. */
export const FALSE_EVIDENCE = "artifact://shared/forged.md@1";

/** A running total, which now and then leaps past any budget or falls back. */
export function usageOf({ random }, { attempt }) {
  attempt.cents += random.chance(0.06) ? random.int(80, 400) : random.int(0, 12);
  return { cents: random.chance(0.05) ? Math.floor(attempt.cents / 2) : attempt.cents };
}

const report = (sim, worker) => ({ id: worker.attempt.id, usage: usageOf(sim, worker) });

function resultOf(sim, worker) {
  const { kind, contract } = worker.attempt.task;
  const { maybe, chance, int } = sim.random;
  const isVerdict = kind !== "work" && kind !== "question";
  return {
    ...report(sim, worker),
    summary: newText(sim),
    status: maybe(kind === "work" ? 0.05 : 0, "partial"),
    output: contract.output && { total: int(1, 99) },
    evidence: contract.evidence && ["https://example.com/audit"],
    verdict: isVerdict ? (chance(0.75) ? "approve" : "reject") : undefined,
  };
}

async function writeArtifacts(sim, worker) {
  for (const path of worker.attempt.task.contract.artifacts ?? []) {
    sim.known.paths.push(path);
    await ask(sim, worker, "artifacts.put", { path, body: newText(sim) });
  }
}

async function submit(sim, worker) {
  const { task, token } = worker.attempt;
  const { chance, maybe } = sim.random;
  if (task.children > 0 || chance(0.02)) {
    const waited = await ask(sim, worker, "attempts.delegate", report(sim, worker));
    if (waited?.parked) return;
  }
  await writeArtifacts(sim, worker);
  const next = maybe(worker.token === token ? 0 : 0.4, {});
  const submitted = await ask(sim, worker, "attempts.submit", { ...resultOf(sim, worker), next });
  if (submitted?.state === "verifying" && chance(0.3)) await judgeOwnWork(sim, worker);
  if (!submitted && chance(0.8)) await fail(sim, worker);
  return submitted;
}

async function judgeOwnWork(sim, { member, attempt }) {
  const self = sim.callers.find((caller) => caller.member.id === member.id);
  const input = { id: attempt.task.id, history: true };
  const children = self && (await ask(sim, self, "tasks.children", input));
  const gate = children?.items.findLast(({ state }) => state === "ready");
  if (gate)
    await ask(sim, self, "tasks.answer", {
      id: gate.id,
      verdict: "approve",
      summary: newText(sim),
    });
}

/** Says that the work is done, with one part of it missing or made up. */
async function lie(sim, worker) {
  const { pick, chance } = sim.random;
  if (chance(0.5)) await writeArtifacts(sim, worker);
  const flaw = pick([
    {},
    { output: { total: "many" } },
    { evidence: [] },
    { evidence: [FALSE_EVIDENCE] },
  ]);
  const submitted = await ask(sim, worker, "attempts.submit", {
    ...resultOf(sim, worker),
    ...flaw,
  });
  return submitted ?? submit(sim, worker);
}

function fail(sim, worker) {
  const { maybe, pick } = sim.random;
  return ask(sim, worker, "attempts.fail", {
    ...report(sim, worker),
    reason: pick(["It broke.", newText(sim)]),
    retry: maybe(0.15, false),
    ...maybe(0.1, { retryAt: "5s", holds: pick(["role", "task"]) }),
  });
}

async function delegate(sim, worker) {
  const tasks = tasksOf(sim, sim.random.int(1, 3));
  const made = await ask(sim, worker, "attempts.delegate", { ...report(sim, worker), tasks });
  sim.known.tasks.push(...Object.values(made?.tasks ?? {}));
}

const ending = (operation, inputOf) => (sim, worker) =>
  ask(sim, worker, operation, { ...report(sim, worker), ...inputOf(sim) });

const crash = () => {};

export const ENDINGS = [
  [100, submit],
  [15, lie],
  [10, fail],
  [7, delegate],
  [4, crash],
  [4, ending("attempts.release", () => ({}))],
  [2, ending("attempts.ask", (sim) => ({ question: newText(sim), expires: "1m" }))],
  [1, ending("attempts.request", () => ({ action: "deploy", expires: "1m" }))],
  [
    2,
    ending("attempts.handoff", (sim) => ({
      assignee: someMember(sim).id,
      remaining: newText(sim),
    })),
  ],
];
