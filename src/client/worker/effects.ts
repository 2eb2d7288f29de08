import type { Client } from "../client.ts";
import { checkOptions, isRefusal, TaskFailure } from "../errors.ts";
import type { Waits } from "./waits.ts";

export interface EffectOptions {
  /** Whether doing it twice is harmless. If not, one that was cut short blocks the task. */
  repeatable?: boolean;
  /** The charter's action that it is; the key unless set. */
  action?: string;
  /** What exactly is to be done. An approval covers these details and no others. */
  details?: unknown;
  /** Why, for whoever is asked to approve it. */
  reason?: string;
}

/** Does an outside effect once for the task, asking for approval first if the charter says so. */
export async function doOnce<Result>(
  client: Client,
  id: string,
  waits: Waits,
  effect: { key: string; act: () => Result | Promise<Result>; options: EffectOptions },
): Promise<Result> {
  const { key, act, options } = effect;
  checkOptions(options, { repeatable: true, action: true, details: true, reason: true });
  const { reason, ...described } = options;
  const begin = () => client.effects.begin({ ...described, id, key });

  const begun = await begin().catch(async (error: unknown) => {
    if (!isRefusal(error, "approval_required")) throw error;
    await getApproval(waits, options.action ?? key, {
      details: options.details,
      reason,
      effect: key,
    });
    return begin();
  });
  if (begun.state === "done") return begun.result as Result;
  const result = await act();
  try {
    // The result is taken from the record, so that it is the same on the first run as on a later one.
    return (await client.effects.confirm({ id, key, result })).result as Result;
  } catch (error) {
    if (!(error instanceof TypeError || isRefusal(error, "too_large"))) throw error;
    // It did happen, and that much can be recorded.
    await client.effects.confirm({ id, key });
    const reason = `The effect ${key} was done, and its result cannot be recorded: ${error.message}`;
    throw new TaskFailure(reason, { retry: false });
  }
}

async function getApproval(
  waits: Waits,
  action: string,
  asking: Pick<EffectOptions, "details" | "reason"> & { effect: string },
) {
  const first = await waits.request(action, asking);
  // A yes that was used, voided or left to lapse is not a no.
  const isSpent =
    first.used || first.outcome === "void" || (first.outcome === "expired" && first.by !== null);
  const { outcome, answer } = isSpent
    ? await waits.request(action, { ...asking, again: true })
    : first;
  if (outcome !== "approved")
    throw new TaskFailure(`No permission for ${action} (${outcome}): ${answer}`, { retry: false });
}
