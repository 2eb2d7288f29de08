import { checksumOf } from "../../../kernel/checksums.ts";
import { maskingStream } from "../../../kernel/masking.ts";
import { limits } from "../../../protocol/limits.ts";
import { bytesKey } from "../../artifacts/versions.ts";
import { BUNDLE_PREFIX } from "../../bundles.ts";
import { noteChecksum } from "./jobs.ts";
import type { Erasing, Stage } from "./stage.ts";

const OBJECTS_PER_BATCH = 20;
const BYTES_PER_BATCH = 32 * 1024 * 1024;

/**
 * Goes by R2's own list, so that it also finds scratch files and bytes that no row names. An object
 * is rewritten in place, unless it has been deleted meanwhile.
 */
export const inFiles: Stage<string> = async (erasing, from) => {
  const { bucket, store, job } = erasing;
  const prefix = await store((world) => bytesKey(world, ""));
  const { objects, truncated } = await bucket.list({
    prefix,
    limit: OBJECTS_PER_BATCH,
    ...(from === null ? {} : { startAfter: prefix + from }),
  });
  const found = { files: 0, bundles: 0 };
  let [next, bytes] = [from ?? "", 0];
  for (const { key, size, uploaded } of objects) {
    if (bytes >= BYTES_PER_BATCH) return { found, next };
    next = key.slice(prefix.length);
    // The first pass has seen whatever was whole before it began.
    if (job.pass > 1 && uploaded.getTime() < job.created_at - limits.uploadMs) continue;
    bytes += size;
    if (next.startsWith(`${BUNDLE_PREFIX}_`)) found.bundles += Number(await inBundle(erasing, key));
    else found.files += Number(await inFile(erasing, key));
  }
  return { found, next: truncated ? next : null };
};

async function inBundle({ bucket, mask }: Erasing, key: string): Promise<boolean> {
  const object = await bucket.get(key);
  if (!object) return false;
  const json = await object.text();
  const masked = mask.stored(json);
  if (masked !== json) await bucket.put(key, masked, { onlyIf: { etagMatches: object.etag } });
  return masked !== json;
}

/** The checksums are noted before the bytes change, as they could not be worked out afterwards. */
async function inFile({ bucket, mask, store }: Erasing, key: string): Promise<boolean> {
  let found = 0;
  const noting = maskingStream(mask, () => void found++);
  const first = await bucket.get(key);
  const fresh = first && (await checksumOf(first.body.pipeThrough(noting)));
  const second = found > 0 && (await bucket.get(key));
  if (!fresh || !second) return false;
  const old = await checksumOf(second.body);
  await store((world) => noteChecksum(world, old, fresh));

  const third = await bucket.get(key);
  if (!third) return false;
  const masked = third.body
    .pipeThrough(maskingStream(mask))
    .pipeThrough(new FixedLengthStream(third.size));
  await bucket.put(key, masked, { onlyIf: { etagMatches: third.etag } });
  return true;
}
