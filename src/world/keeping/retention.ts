import { clearTimer } from "../../kernel/timers.ts";
import { expectUpload } from "../../kernel/uploads.ts";
import { bytesKey } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { countArtifactBytes, noteUse } from "../usage/metering.ts";
import { hasAgedRuns, nextMoveAt } from "./ageing.ts";
import { type Batch, packEvents, packRuns } from "./packing.ts";
import type { Surroundings } from "./surroundings.ts";

/**
 * Moves one batch, and says whether there was one. Its bundles go to R2 first, under new names, and
 * then one commit points to them and deletes the rows. Should that never come, they are swept as
 * any upload is that was not closed.
 */
export async function moveBatch({ bucket, store }: Surroundings): Promise<boolean> {
  const batch = await store(openBatch);
  if (!batch) return false;
  const stored = await Promise.all(batch.bundles.map(({ key, json }) => bucket.put(key, json)));
  const bytes = stored.reduce((sum, object) => sum + (object?.size ?? 0), 0);
  const isClosed = await store((world) => closeBatch(world, batch, bytes));
  if (!isClosed) await bucket.delete(batch.bundles.map(({ key }) => key));
  return true;
}

function openBatch(world: World) {
  if ((nextMoveAt(world) ?? Number.POSITIVE_INFINITY) > world.now) return undefined;
  const { bundles, release } = hasAgedRuns(world) ? packRuns(world) : packEvents(world);
  for (const { name } of bundles) expectUpload(world, name);
  return { release, bundles: bundles.map((one) => ({ ...one, key: bytesKey(world, one.name) })) };
}

function closeBatch(world: World, { bundles, release }: Batch, bytes: number): boolean {
  const areUnswept = bundles.every(({ name }) => clearTimer(world, "upload", name));
  if (!areUnswept) return false;
  release(world);
  world.sql.run("UPDATE world SET moved_bytes = moved_bytes + ?", bytes);
  countArtifactBytes(world, bytes);
  noteUse(world);
  return true;
}
