const WORDS = ["ledger", "invoice", "refund", "balance", "счёт", "账本", "🧾"];

/** A text that no other call has, with words that searches and briefs will find. */
export function newText({ random, counts }, words = random.int(1, 4)) {
  const rest = Array.from({ length: words }, () => random.pick(WORDS));
  return `mark${++counts.marks} ledger ${rest.join(" ")}`;
}

export const newKey = ({ counts }) => `k${++counts.keys}`;

export const someWord = ({ random }) => random.pick(WORDS);

export const someMember = ({ random, callers }) => random.pick(callers).member;

/** Picks from `[weight, action]` pairs. Each seed has its own habits: it does some things more, and some hardly. */
export function choose({ random, habits }, actions) {
  for (const [, action] of actions)
    if (!habits.has(action)) habits.set(action, random.pick([0.2, 1, 1, 3]));
  return random.weighted(actions.map(([weight, action]) => [weight * habits.get(action), action]));
}

export async function keepChoosing(sim, caller, actions, longestPauseMs) {
  while (!sim.isOver()) {
    await sim.clock.sleep(sim.random.int(0, longestPauseMs));
    await choose(sim, actions)(sim, caller);
  }
}
