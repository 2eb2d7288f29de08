import { worldAddress } from "../kernel/messages.ts";
import { deliveryTopic, isDelivered, post, postAgain } from "../kernel/outbox.ts";
import { reseal, type SealedColumn } from "../kernel/resealing.ts";
import { NotYet, type Step } from "../kernel/step.ts";
import type { Vault } from "../kernel/vault.ts";
import { foldName } from "../protocol/names.ts";
import { type Rule, tenantOf } from "./context.ts";

const CAUSE = "reseal";

const SEALED: SealedColumn[] = [["tenant", "webhook"]];

/** A rule has no vault, so the work comes back to the tenant as a message. */
export const startResealing: Rule<"tenants.reseal"> = (step, _, { key, isWaiting }) => {
  const { name, resealing } = tenantOf(step);
  if (!isWaiting && resealing === key) postAgain(step, CAUSE);
  if (!isWaiting && resealing !== key) {
    step.sql.run("DELETE FROM outbox WHERE cause = ?", CAUSE);
    step.sql.run("UPDATE tenant SET resealing = ?", key);
    post(step, foldName(name), { type: "tenant.reseal", key }, CAUSE);
  }
  if (!isDelivered(step.sql, CAUSE))
    return new NotYet({ state: "pending" }, [deliveryTopic(CAUSE)], { isWaiting: true });
  step.sql.run("UPDATE tenant SET resealing = NULL");
  return { state: "done" };
};

/** Its own go first, so that it sends no world an old one afterwards. */
export function resealTenant(step: Step, vault: Vault, key: string): void {
  const { id } = tenantOf(step);
  reseal(step, vault, { key, tenant: id }, SEALED);
  for (const world of step.sql.all<{ folded_name: string }>("SELECT folded_name FROM worlds"))
    post(step, worldAddress(id, world.folded_name), { type: "reseal", key }, CAUSE);
}
