import type { Bindings } from "../src/kernel/bindings.ts";
import type { Host } from "../src/kernel/host.ts";
import { annexesIn } from "../src/kernel/moving/annexes.ts";
import type { DeleteMessage } from "../src/kernel/moving/stages.ts";
import { setTombstone, TOMBSTONE_MS, tombstoneOf } from "../src/kernel/moving/tombstones.ts";
import { NotNow } from "../src/kernel/outbox.ts";
import { sqlOn } from "../src/kernel/sql.ts";

/** Delivers an outbox row that deletes an object. It counts as delivered once nothing is left. */
export async function deliverDeletion(env: Bindings, address: string, message: DeleteMessage) {
  if (!(await objectsOf(env, message.kind).getByName(address).destroy(message)))
    throw new NotNow(0);
}

function objectsOf(env: Bindings, kind: DeleteMessage["kind"]) {
  if (kind === "tenant") return env.TENANTS;
  if (kind === "pool") return env.POOLS;
  return kind === "world" ? env.WORLDS : annexesIn(env, kind);
}

/** Deletes a batch of a folder's files, and says whether it was empty. */
export async function sweep({ ARTIFACTS }: Bindings, prefix: string | undefined): Promise<boolean> {
  if (prefix === undefined) return true;
  const { objects, truncated } = await ARTIFACTS.list({ prefix });
  if (objects.length > 0) await ARTIFACTS.delete(objects.map(({ key }) => key));
  return objects.length === 0 && !truncated;
}

/** Leaves nothing of an object but its tombstone, and the alarm that takes that away. */
export function bury(ctx: DurableObjectState, message: DeleteMessage, host: Host): Promise<void> {
  return ctx.blockConcurrencyWhile(async () => {
    host.close();
    await ctx.storage.deleteAll();
    setTombstone(sqlOn(ctx.storage), message);
    await ctx.storage.setAlarm(Date.now() + TOMBSTONE_MS);
  });
}

/** Any upload that was in flight has ended by now, so its folder is swept once more. */
export async function removeTombstone(ctx: DurableObjectState, env: Bindings): Promise<void> {
  const tombstone = () => tombstoneOf(sqlOn(ctx.storage));
  const { id, folder } = tombstone() ?? {};
  const isSwept = await sweep(env, folder);
  if (tombstone()?.id !== id) return;
  if (isSwept) await ctx.blockConcurrencyWhile(() => ctx.storage.deleteAll());
  else await ctx.storage.setAlarm(Date.now());
}
