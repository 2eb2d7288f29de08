import { KINDS, type Kill, type Observed, ROUTES, WAYS, type Write } from "./history.ts";

/** How often each case came about that a run must reach, since it proves little without them. */
export function hardCases({ writes, readings, kills }: Observed): Record<string, number> {
  const underLoad = kills.filter(({ during }) => during === "load");
  const count = (holds: (write: Write, kill: Kill) => boolean, among = writes) =>
    among.filter((write) => underLoad.some((kill) => holds(write, kill))).length;

  const cases: Record<string, number> = {
    "kills during start-up": kills.length - underLoad.length,
  };
  for (const route of ROUTES) {
    const sent = writes.filter(({ tries }) => tries[0]?.route === route);
    cases[`writes in flight at a kill, by ${route}`] = count(wasInFlight, sent);
  }
  cases["writes committed but unanswered, then replayed"] = count(wasReplayed);
  cases["answered writes repeated after a kill"] = count(wasRepeated);
  for (const way of WAYS) {
    const events = readings.find((reading) => reading.way === way)?.events ?? [];
    // The reader had begun, and the server that made its next event was dead before it asked.
    const resumedAfter = (kill: Kill) =>
      events.some(
        ({ at, connectedAt }, index) =>
          index > 0 && Date.parse(at) < kill.at && kill.at < connectedAt,
      );
    cases[`resumes with events left from before a kill, by ${way}`] =
      underLoad.filter(resumedAfter).length;
  }
  for (const kind of KINDS) {
    const answered = writes.filter((one) => one.kind === kind && one.outcome === "acknowledged");
    cases[`acknowledged: ${kind}`] = answered.length;
  }
  return cases;
}

export function unreached(observed: Observed): string[] {
  return Object.entries(hardCases(observed)).flatMap(([name, times]) => (times ? [] : [name]));
}

/** Its first try left for a server that was up, which was killed before it answered. */
function wasInFlight({ tries: [first], outcome, settledAt }: Write, kill: Kill): boolean {
  if (!first || first.at < kill.upAt || first.at > kill.at) return false;
  return settledAt > (outcome === "unknown" ? kill.at : kill.goneAt);
}

/** The answer came to a try made after the kill, and names a record that was made before it. */
export function wasReplayed({ madeAt = Infinity, tries }: Write, { goneAt }: Kill): boolean {
  return madeAt < goneAt && goneAt < (tries.at(-1)?.at ?? 0);
}

function wasRepeated({ settledAt, repeats }: Write, kill: Kill): boolean {
  return settledAt < kill.at && repeats.some(({ at }) => at > kill.goneAt);
}
