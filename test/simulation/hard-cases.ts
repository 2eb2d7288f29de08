import { FAULTS } from "./weather.ts";

/** Calls in one seed. Its survey, and the copies of a call, come on top. */
export const OPERATIONS_PER_SEED = 2000;

const refused = (operation, code, isOfKind) => (model) =>
  model
    .calls(operation)
    .filter((call) =>
      call.tries.some(
        ({ problem }) => problem?.code === code && (isOfKind?.(problem, call) ?? true),
      ),
    );

const logged =
  (type, data = {}) =>
  (model) =>
    model
      .events(type)
      .filter((event) => Object.entries(data).every(([name, value]) => event.data[name] === value));

const outcomes = ({ tries }) =>
  tries.map(({ output, problem }) => problem?.code ?? (output && "ok"));

/** Claims that met in one instant, of which one won. */
function racingClaims({ attempts, calls }) {
  const starts = new Map([...attempts.values()].map(({ id, start }) => [id, Date.parse(start.at)]));
  return calls("claims.create").filter(({ tries }) =>
    tries.some(({ problem, sentAt }) => sentAt <= starts.get(problem?.holder?.attempt)),
  );
}

/** What shows, in a seed's history, that it came to each case. */
const SIGNS = {
  "a write's answer given again": ({ ours }) =>
    ours.filter((call) => call.key && outcomes(call).filter((one) => one === "ok").length > 1),
  "a write answered only when repeated after a crash": ({ ours }) =>
    ours.filter((call) => call.key && call.output && outcomes(call).includes("unavailable")),
  "a key used for another request": refused("findings.create", "idempotency_mismatch"),
  "two claims racing for one task": racingClaims,
  "a waiting claim given a task": ({ claims }) =>
    claims.filter(({ call }) =>
      call.tries.some((one) => one.output?.attempt && one.answeredAt > one.sentAt + 1000),
    ),
  "a submit after the lease ran out": refused(
    "attempts.submit",
    "attempt_ended",
    ({ outcome }) => outcome === "lease_expired",
  ),
  "a second submit in one attempt": refused(
    "attempts.submit",
    "attempt_ended",
    ({ outcome }) => outcome === "submitted",
  ),
  "a submit in another's attempt": refused("attempts.submit", "not_holder"),
  "a false result": refused("attempts.submit", "contract_unmet"),
  "a review of one's own work": refused("tasks.answer", "not_eligible"),
  "a finding verified by its author": refused("findings.verify", "not_independent"),
  "a result rejected at a gate": logged("task.returned", { outcome: "rejected" }),
  "an arbitration": logged("task.created", { kind: "arbitration" }),
  "a race for an artifact lost": logged("attempt.ended", { outcome: "conflict" }),
  "a race for an entry lost": refused("state.set", "version_conflict"),
  "a stale result": logged("task.stale"),
  "a dispute": logged("dispute.opened"),
  "a dependant skipped": logged("task.skipped", { stopReason: "dependency_unmet" }),
  "an edge that would close a cycle": refused("tasks.link", "dependency_cycle"),
  "a budget spent": logged("task.failed", { stopReason: "budget_spent" }),
  "a task that cannot be funded": logged("task.failed", { stopReason: "unfundable" }),
  "a sub-agent's write out of bounds": refused(
    "artifacts.put",
    "not_permitted",
    (_, { caller }) => caller.attempt?.task.runsAs,
  ),
  "a parent waiting for its children": logged("attempt.ended", { outcome: "parked" }),
  "a live attempt cancelled": logged("attempt.ended", { outcome: "stopped" }),
  "a live attempt's member revoked": logged("attempt.ended", { outcome: "revoked" }),
  "a member retired": logged("agent.retired"),
  "a run ended by its deadline": logged("run.ended", { stopReason: "deadline" }),
  "a task paused": logged("task.paused"),
  "a task blocked": logged("task.blocked"),
  "a task retried": logged("task.retried"),
  "a write refused to a blind seat": refused("state.set", "sealed"),
  "blind work unsealed": logged("task.unsealed"),
  "another's mail asked for": refused("messages.get", "not_found"),
  "a brief cut to fit": ({ done }) =>
    done("brief.get").filter(({ output }) => output.omitted.length > 0),
  "a sleeper woken by mail": ({ events }) =>
    events("agent.woke").filter(({ data }) => data.reasons.includes("mail")),
  "a sleeper woken by its own alarm": ({ events }) =>
    events("agent.woke").filter(({ data }) => data.reasons.includes("time")),
  "a schedule fired": logged("schedule.fired"),
  "a room that decided": logged("room.closed", { reason: "decided" }),
  "a room that ran out of time": logged("room.closed", { reason: "time" }),
};

/** A set of seeds that never came to one of these has proved less than it seems to. */
export const HARD_CASES = [
  ...Object.keys(FAULTS),
  "a crash while the alarm rang",
  "an eviction in the middle of a cascade",
  ...Object.keys(SIGNS),
];

export function countHardCases(model, reach) {
  for (const [name, signsIn] of Object.entries(SIGNS)) for (const _ of signsIn(model)) reach(name);
}
