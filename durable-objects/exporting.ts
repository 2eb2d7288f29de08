import type { Bindings } from "../src/kernel/bindings.ts";
import type { Credential } from "../src/kernel/credentials.ts";
import { annexStub, forEachAnnex } from "../src/kernel/moving/annexes.ts";
import { outputOf, problemFrom, refuse } from "../src/kernel/refusal.ts";
import type { Step } from "../src/kernel/step.ts";
import { limits } from "../src/protocol/limits.ts";
import type { Problem } from "../src/protocol/refusals.ts";
import { infoOf } from "../src/world/members/charter.ts";
import { beginExport, endExport } from "../src/world/moving/exporting.ts";

/** Takes the snapshots of a paused world and of its annexes, which are therefore of one moment. */
export async function snapshotAll(
  env: Bindings,
  step: Step,
  id: string,
  credential: Credential,
): Promise<Problem | undefined> {
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(() => late.reject(), limits.exportPauseMs);
  try {
    const world = infoOf(step).id;
    const annexes = step.sql.transaction(() => beginExport(step, id, credential));
    const patience = late.promise.catch(() =>
      refuse("unavailable", "The world's agents and rooms did not answer in time. Try again."),
    );
    await forEachAnnex(annexes, async (annex) =>
      outputOf(await Promise.race([annexStub(env, world, annex).takeSnapshot(id), patience])),
    );
    return undefined;
  } catch (error) {
    step.sql.transaction(() => endExport(step, id));
    return problemFrom(error, "An export");
  } finally {
    clearTimeout(timer);
  }
}
