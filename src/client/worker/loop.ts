import type { Input } from "../../protocol/catalogue.ts";
import { toDuration, toMs } from "../../protocol/durations.ts";
import type { Member } from "../../protocol/records/members.ts";
import type { Client } from "../client.ts";
import { badInput, checkOptions } from "../errors.ts";
import type { OptionNames } from "../options.ts";
import { LONG_POLL } from "../waiting.ts";
import { type AttemptReport, type Claim, type Ending, runAttempt } from "./attempt.ts";
import {
  type Claimant,
  type Held,
  type Identity,
  type IdentityOptions,
  identify,
} from "./identity.ts";
import type { Handler } from "./job.ts";
import { memberClaimant } from "./members.ts";
import { poolClaimants } from "./pool.ts";
import { Slots } from "./slots.ts";
import { heldTasks } from "./taking-over.ts";

const MAX_CONCURRENCY = 1000;
/** While one slot works the loop cannot exit, so the others need not ask more often than this. */
const SHORTEST_BUSY_WAIT = "1s";

export interface WorkOptions extends IdentityOptions {
  /** Works for every world of the tenant, as this pool. The client has its token, or a tenant key. */
  pool?: string | undefined;
  /** How many tasks run at once; 1 unless set. */
  concurrency?: number | undefined;
  /** Where the loop makes its own agent, makes one for each task that runs at once. */
  agentPerSlot?: boolean | undefined;
  /** The kinds of task to take; only `work` unless set. */
  kinds?: Input<"claims.create">["kinds"];
  /** Stops the loop once it has held no task for this long: a duration of up to `60s`. */
  exitWhenIdle?: string | undefined;
  /** Told of each member that the loop works as, before its first claim. */
  onStart?: ((member: Member) => void) | undefined;
  /** Told how each attempt went. */
  onAttempt?: ((report: AttemptReport) => void) | undefined;
}

const OPTIONS: OptionNames<WorkOptions> = {
  pool: true,
  role: true,
  skills: true,
  agent: true,
  concurrency: true,
  agentPerSlot: true,
  kinds: true,
  takeOver: true,
  signal: true,
  exitWhenIdle: true,
  onStart: true,
  onAttempt: true,
};

/**
 * Resolves once stopped and every handler has returned. Outages are waited out; it rejects only
 * when no claim can succeed, as with a revoked token.
 */
export async function work(
  client: Client,
  options: WorkOptions,
  handler: Handler,
  holdSocket: () => () => void,
): Promise<void> {
  checkOptions(options, OPTIONS);
  const { concurrency = 1, kinds, exitWhenIdle } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_CONCURRENCY) {
    throw badInput("concurrency", `must be a whole number from 1 to ${MAX_CONCURRENCY}`);
  }
  const identities: Identity[] = [];
  const broken = new AbortController();
  const slots = new Slots(concurrency);

  function nextWait(): string {
    if (exitWhenIdle === undefined) return LONG_POLL;
    const wouldSpin = slots.isAnyBusy && toMs(exitWhenIdle) < toMs(SHORTEST_BUSY_WAIT);
    if (wouldSpin) return SHORTEST_BUSY_WAIT;
    // One that is no duration is sent as it is, for the service to refuse.
    const { idleMs } = slots;
    return idleMs > 0 && toMs(exitWhenIdle) > 0
      ? toDuration(Math.max(toMs(exitWhenIdle) - idleMs, 0))
      : exitWhenIdle;
  }

  /** Each submission brings the next task. One that comes as the loop stops is given back unstarted. */
  async function runChain({ agent, claim: first, leadsOn }: Held, signal: AbortSignal) {
    const wanted = leadsOn ? { kinds } : undefined;
    for (let claim: Claim | undefined = first; claim; ) {
      const { next, ...report }: Ending = await runAttempt(agent, claim, handler, signal, wanted);
      claim = next;
      try {
        options.onAttempt?.(report);
      } catch (error) {
        if (!signal.aborted) broken.abort(error);
      }
    }
  }

  async function slot(claimant: Claimant): Promise<void> {
    const signal = AbortSignal.any([broken.signal, ...(options.signal ? [options.signal] : [])]);
    const patience = { signal, retryFor: "forever", keepDozing: exitWhenIdle === undefined };
    try {
      while (!signal.aborted) {
        const wasIdle = slots.watch();
        const held = await claimant({ kinds, wait: nextWait() }, patience);
        if (held) {
          await slots.whileBusy(() => runChain(held, signal));
        } else if (exitWhenIdle !== undefined && wasIdle() && !signal.aborted) {
          if (!(await slots.rest())) return;
        }
      }
    } catch (error) {
      if (!signal.aborted) broken.abort(error);
    } finally {
      slots.dismiss();
    }
  }

  async function members(): Promise<Claimant[]> {
    const first = await identify(client, options);
    identities.push(first);
    const inherited = options.takeOver
      ? await heldTasks(first.client, kinds, { signal: options.signal })
      : [];
    const wanted = options.agentPerSlot && first.isPassing ? concurrency : 1;
    while (identities.length < wanted) identities.push(await identify(client, options));
    for (const { member } of identities) options.onStart?.(member);
    return Array.from({ length: concurrency }, (_, at) =>
      memberClaimant(identities[at] ?? first, inherited),
    );
  }

  try {
    const claimants = await (options.pool === undefined
      ? members()
      : poolClaimants(client, options.pool, concurrency, options));
    const release = options.pool === undefined ? holdSocket() : undefined;
    await Promise.all(claimants.map(slot)).finally(release);
  } catch (error) {
    if (!options.signal?.aborted || error !== options.signal.reason) throw error;
  } finally {
    await Promise.all(identities.map((identity) => identity.leave()));
  }
  broken.signal.throwIfAborted();
}
