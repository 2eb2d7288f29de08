import type { MemberCredential } from "../../kernel/credentials.ts";
import { outboundOf } from "../../kernel/outbound.ts";
import { isLasting, isRefusal, problemFrom, Refusal } from "../../kernel/refusal.ts";
import { RemoteClient } from "../../kernel/remotes/client.ts";
import { RemoteFailure } from "../../kernel/remotes/requests.ts";
import type { DueCall, Round } from "../../kernel/remotes/stages.ts";
import { vaultFor } from "../connections.ts";
import { ask } from "../objects.ts";
import { callbackFor } from "./callbacks.ts";
import type { Errand, SessionFor } from "./errand.ts";
import { follow } from "./following.ts";

/** Each may hold a whole reply in memory. */
const AT_ONCE = 4;

/** One turn of a remote agent's object. Gives the time of the next, or null to wait for a summons. */
export async function makeRound(
  sessionFor: SessionFor,
  member: MemberCredential,
): Promise<number | null> {
  const round = await ask(sessionFor("tools.call"), "remote.open", {});
  if (!round || round.due.length === 0) return round?.next ?? null;
  const renew = (id: string) => ask(sessionFor("attempts.heartbeat"), "attempts.heartbeat", { id });
  const beat = setInterval(() => Promise.allSettled(round.held.map(renew)), round.beatMs);
  const due = round.due.values();
  const lane = async () => {
    for (const call of due) await tend(sessionFor, member, round, call);
  };
  const outcomes = await Promise.allSettled(Array.from({ length: AT_ONCE }, lane));
  clearInterval(beat);
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return Date.now();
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
  return {
    call,
    line,
    client: new RemoteClient(outboundOf(session.env), { ...line, credential }, session.signal),
    skill: settings.skill,
    pushTo: line.card.pushes
      ? await callbackFor(session.signer, origin, member, call.id)
      : undefined,
    sessionFor,
  };
}
