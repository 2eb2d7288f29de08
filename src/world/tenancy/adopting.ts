import type { Tenancy } from "../../kernel/tenancy.ts";
import type { World } from "../context.ts";
import { forgetHints } from "../pools/hinting.ts";
import { removeSlots } from "../pools/slots.ts";
import { wakeSlots } from "../tasks/queues.ts";
import { keepTenantWebhook } from "../webhooks/commands.ts";

/** Brings the world into line with its tenancy, which was `last` before. */
export function adoptTenancy(world: World, last?: Tenancy): void {
  const { pools, webhook } = world.info.tenancy;
  const isSame = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);
  if (!isSame(webhook, last?.webhook)) keepTenantWebhook(world, webhook);
  if (isSame(pools, last?.pools)) return;
  const known = world.sql.all<{ pool: string }>(
    "SELECT pool FROM pool_hints UNION SELECT pool FROM pool_slots",
  );
  for (const { pool } of known) {
    forgetHints(world, pool);
    if (!pools.some(({ id }) => id === pool)) removeSlots(world, pool);
  }
  // Work that is ready already is then announced.
  wakeSlots(world);
}
