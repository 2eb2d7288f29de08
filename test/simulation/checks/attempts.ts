import { isEnd, LATENESS_MS, named, timeOf } from "./model.ts";

/** G3, as the log has it. */
export function checkAttempts(model, fail) {
  for (const task of model.tasks.values()) {
    const attempts = model.attemptsOn(task.id);
    for (const [at, { id, start }] of attempts.entries()) {
      if (at > 0 && !(attempts[at - 1].end?.seq < start.seq))
        fail("G3", "one live attempt", `${id} began while ${attempts[at - 1].id} was live`);
    }
    const [end, another] = model.eventsOn(task.id).filter(isEnd);
    if (another || attempts.at(-1)?.start.seq > end?.seq) fail("G3", "a task ends once", task.id);
    const origin = task.kind !== "group" && model.originOf(task.result?.summary);
    const submitter = origin?.operation === "attempts.submit" ? origin.input.id : undefined;
    if (submitter && submitter !== attempts.at(-1)?.id)
      fail("G3", "the result is the last attempt's", `${task.id} has that of ${named(origin)}`);
  }
}

/** G3, as the clients have it: nothing is done within an attempt that has ended, or is another's. */
export function checkFences(model, fail) {
  for (const call of model.ours) {
    const { attempt, member } = call.caller;
    if (!attempt || !call.output) continue;
    const { end, executor } = model.attempts.get(attempt.id) ?? {};
    if (end && timeOf(end) < call.sentAt)
      fail("G3", "an ended attempt does nothing", `${named(call)} was within ${attempt.id}`);
    if (executor && executor !== member.id)
      fail("G3", "an attempt is its holder's", `${named(call)} was within ${attempt.id}`);
  }
}

/** A lease lasts as long as its holder was told, and not much longer than it can have been renewed for. */
export function checkLeases(model, fail) {
  const heartbeats = Map.groupBy(model.calls("attempts.heartbeat"), (call) => call.input.id);
  for (const { attempt } of model.claims) {
    const end = model.attempts.get(attempt.id)?.end;
    if (!end) continue;
    const tries = (heartbeats.get(attempt.id) ?? []).flatMap((call) => call.tries);
    const told = [attempt, ...tries.flatMap(({ output }) => output ?? [])];
    const promised = Math.max(...told.map(({ expiresAt }) => Date.parse(expiresAt)));
    if (end.data.outcome === "lease_expired" && timeOf(end) < promised)
      fail("G1", "an answered heartbeat is kept", `${attempt.id} expired early`);
    const leaseMs = Date.parse(attempt.expiresAt) - Date.parse(attempt.startedAt);
    const latest = Math.max(promised, ...tries.map(({ answeredAt }) => answeredAt + leaseMs));
    if (timeOf(end) > latest + LATENESS_MS) fail("G6", "a lease runs out", attempt.id);
  }
}
