import type { MemberCredential } from "../../kernel/credentials.ts";
import { outboundOf, tracing } from "../../kernel/outbound.ts";
import { isLasting, isRefusal, problemFrom, Refusal } from "../../kernel/refusal.ts";
import { RemoteClient } from "../../kernel/remotes/client.ts";
import { RemoteFailure } from "../../kernel/remotes/requests.ts";
import type { DueCall, Round } from "../../kernel/remotes/stages.ts";
import { toMs } from "../../protocol/durations.ts";
import { vaultFor } from "../connections.ts";
import { ask } from "../objects.ts";
import { callbackFor } from "./callbacks.ts";
import type { Errand, SessionFor } from "./errand.ts";
import { follow } from "./following.ts";

/** Each may hold a whole reply in memory. */
const AT_ONCE = 4;

/** While calls are under way, the world is asked this often for more. */
const LOOK_MS = 1000;
/** No call is started after this, so that the last has ended within the alarm's fifteen minutes. */
const OPEN_MS = toMs("5m");

/**
 * One turn of a remote agent's object, which lasts until no call is under way. A call is taken only
 * when it can start at once. Gives the time of the next turn, or null to wait for a summons.
 */
export async function makeRound(
  sessionFor: SessionFor,
  member: MemberCredential,
): Promise<number | null> {
  const closesAt = Date.now() + OPEN_MS;
  const busy = new Map<string, Promise<unknown>>();
  try {
    for (;;) {
      const underWay = [...busy.values()];
      const wanted = {
        busy: [...busy.keys()],
        most: Date.now() < closesAt ? AT_ONCE - busy.size : 0,
      };
      const round = await ask(sessionFor("tools.call"), "remote.open", wanted);
      if (!round) return null;
      for (const call of round.due) {
        const tending = tend(sessionFor, member, round, call).then(() => busy.delete(call.id));
        busy.set(call.id, tending);
        underWay.push(tending);
      }
      if (underWay.length === 0) return round.next;
      await Promise.race([...underWay, scheduler.wait(Math.min(round.beatMs, LOOK_MS))]);
    }
  } finally {
    await Promise.allSettled(busy.values());
  }
}

/** Whatever goes wrong with one call is that call's alone, unless the world itself is away. */
async function tend(sessionFor: SessionFor, member: MemberCredential, round: Round, call: DueCall) {
  try {
    await follow(await errandOf(sessionFor, member, round, call));
  } catch (error) {
    if (isRefusal(error, "attempt_ended")) return;
    const { trouble, message: reason, waitMs } = failureFrom(error);
    const failure = { id: call.attempt, call: call.id, trouble, reason, waitMs };
    await ask(sessionFor("attempts.fail"), "remote.fail", failure).catch((refusal) => {
      if (!isRefusal(refusal, "attempt_ended")) throw refusal;
    });
  }
}

function failureFrom(error: unknown): RemoteFailure {
  if (error instanceof RemoteFailure) return error;
  const problem = problemFrom(error, "A call to a remote agent");
  if (!(error instanceof Refusal))
    return new RemoteFailure("passing", "This service failed to call it.");
  if (!isLasting(problem) || problem.status === 401) throw error;
  const what =
    problem.code === "contract_unmet"
      ? "Its result does not meet the contract"
      : "The world refused";
  return new RemoteFailure("spoiled", `${what}: ${problem.detail}`);
}

async function errandOf(
  sessionFor: SessionFor,
  member: MemberCredential,
  round: Round,
  call: DueCall,
): Promise<Errand> {
  const session = sessionFor("tools.call");
  const { line, settings, origin } = round;
  const credential = line.credential && (await vaultFor(session)).open(line.credential);
  const outbound = tracing(outboundOf(session.env), call.trace);
  return {
    call,
    line,
    client: new RemoteClient(outbound, { ...line, credential }, session.signal),
    skill: settings.skill,
    pushTo: line.card.pushes
      ? await callbackFor(session.signer, origin, member, call.id)
      : undefined,
    sessionFor,
  };
}
