import { worldAddress } from "../kernel/messages.ts";
import { folderOf } from "../kernel/moving/stages.ts";
import { type Delivery, deliveryTopic, post, postAgain } from "../kernel/outbox.ts";
import { poolAddress } from "../kernel/pools.ts";
import { refuse, refuseField } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { quote } from "../kernel/suggestions.ts";
import { foldName, sameName } from "../protocol/names.ts";
import { type Rule, tenantOf } from "./context.ts";
import {
  awaited,
  causeOf,
  type DeletionRow,
  type Doomed,
  deletionById,
  deletionView,
  isBeingDeleted,
  lastDeletion,
  record,
} from "./deletion-rows.ts";
import { forgetFollower } from "./followers.ts";
import { destroyPool } from "./pools.ts";
import { poolsOf } from "./tenancy.ts";
import { closeAccount, lastCollection } from "./usage.ts";

// A deletion is one outbox row, which is delivered again and again until its object says that
// nothing is left. So it survives any crash, and is done exactly when the row is gone.

function doom(step: Step, by: string, world: Doomed): DeletionRow {
  const { id } = world;
  const tenant = tenantOf(step).id;
  step.sql.run("DELETE FROM worlds WHERE folded_name = ?", world.folded_name);
  step.sql.run("DELETE FROM imports WHERE id = ?", id);
  forgetFollower(step, foldName(world.name));
  step.sql.run("UPDATE tenant SET world_count = world_count - 1");
  const [folder, collection] = [folderOf({ tenant, id }), lastCollection(step, world)];
  const message = { type: "delete", kind: "world", id, folder, collection } as const;
  post(step, worldAddress(tenant, foldName(world.name)), message, causeOf(id));
  return record(step, by, world);
}

/** Also ends what else names the world: messages to it, the kept answer with its charter, its keys and its hints. */
export function startDeletion(step: Step, by: string, world: Doomed): DeletionRow {
  const address = worldAddress(tenantOf(step).id, foldName(world.name));
  const query = "DELETE FROM outbox WHERE destination = ? RETURNING cause";
  for (const { cause } of step.sql.all<{ cause: string }>(query, address))
    step.wake(deliveryTopic(cause));
  step.sql.run("DELETE FROM idempotency WHERE answer ->> 'id' = ?", world.id);
  step.sql.run(
    "UPDATE keys SET revoked_by = ?, revoked_at = ? WHERE world = ? AND revoked_at IS NULL",
    ...[by, step.now, world.id],
  );
  const hint = { world: foldName(world.name), version: step.now, kinds: [] };
  for (const { id } of poolsOf(step))
    post(step, poolAddress(tenantOf(step).id, id), { type: "pool.hint", ...hint }, id);
  return doom(step, by, world);
}

function checkConfirmed(confirm: string, name: string): void {
  if (sameName(confirm, name)) return;
  const message = `is ${quote(confirm)}, but this would delete ${quote(name)}; nothing was deleted`;
  refuseField("unacceptable", "confirm", message);
}

export const deleteWorld: Rule<"worlds.delete"> = (step, caller, { world, confirm }) => {
  checkConfirmed(confirm, world);
  const folded = foldName(world);
  const doomed = step.sql.first<Doomed>(
    `SELECT id, folded_name, name FROM worlds WHERE folded_name = ?1 UNION ALL
     SELECT id, folded_name, name FROM imports WHERE folded_name = ?1 AND lost_secrets IS NULL`,
    folded,
  );
  const row =
    (doomed ? startDeletion(step, caller.id, doomed) : lastDeletion(step, folded)) ??
    refuse("not_found", "The tenant has no world of that name. List its worlds.");
  postAgain(step, causeOf(row.id));
  return deletionView(step, row);
};

export const getWorldDeletion: Rule<"worlds.deletion"> = (step, _, { world, id }) =>
  awaited(step, id === undefined ? lastDeletion(step, foldName(world)) : deletionById(step, id));

export const deleteTenant: Rule<"tenants.delete"> = (step, caller, { name, confirm }) => {
  checkConfirmed(confirm, name);
  if (!isBeingDeleted(step)) {
    step.sql.run("DELETE FROM outbox WHERE message ->> 'type' != 'delete'");
    step.sql.run("DELETE FROM timers");
    const worlds = step.sql.all<Doomed>(
      `SELECT id, folded_name, name FROM worlds UNION ALL
       SELECT id, folded_name, name FROM imports WHERE lost_secrets IS NULL`,
    );
    for (const world of worlds) doom(step, caller.id, world);
    for (const { id } of poolsOf(step)) destroyPool(step, id);
    record(step, caller.id, { ...tenantOf(step), folded_name: null });
  }
  step.sql.run("UPDATE outbox SET tries = 0, due_at = ? WHERE due_at IS NULL", step.now);
  deleteSelfIfLast(step);
  return awaited(step, lastDeletion(step, null));
};

export const getTenantDeletion: Rule<"tenants.deletion"> = (step) =>
  awaited(step, lastDeletion(step, null));

/** Follows each of the tenant's deliveries. A world's account closes after its last report. */
export function hearDeletion(step: Step, { cause }: Delivery): void {
  const prefix = causeOf("");
  if (cause.startsWith(prefix)) closeAccount(step, cause.slice(prefix.length));
  deleteSelfIfLast(step);
}

/** The tenant's object goes last, by a message to itself. */
function deleteSelfIfLast(step: Step): void {
  const row = lastDeletion(step, null);
  if (!row || step.sql.first("SELECT 1 FROM outbox LIMIT 1")) return;
  const { id, name } = row;
  const done = { ...deletionView(step, row), state: "deleted" } as const;
  const message = { type: "delete", kind: "tenant", id, folder: `${id}/`, record: done } as const;
  post(step, foldName(name), message, causeOf(id));
}
