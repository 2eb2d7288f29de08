import type { ExpectedFile } from "../kernel/call.ts";
import { checksumOf } from "../kernel/checksums.ts";
import type { Integrity, WorldFault } from "../protocol/records/integrity.ts";
import type { Handler } from "./input.ts";
import { ask } from "./objects.ts";

/** A Worker may have six connections open. */
const AT_ONCE = 6;

/** The world checks its tables, and names the objects that R2 should have. */
export const verifyWorld: Handler<"worlds.verify"> = async (session, input): Promise<Integrity> => {
  const { files, ...page } = await ask(session, "worlds.verify", input);
  const faults: WorldFault[] = [...page.faults];
  let hasLog = true;
  for (let at = 0; at < files.length; at += AT_ONCE) {
    const some = files.slice(at, at + AT_ONCE);
    const details = await Promise.all(
      some.map((file) => faultIn(session.env.ARTIFACTS, file, input.checksums)),
    );
    for (const [index, { subject, isLog }] of some.entries()) {
      const detail = details[index];
      if (!detail) continue;
      const outcome = isLog ? " The log cannot be checked without it." : "";
      faults.push({ check: "bytes", subject, detail: detail + outcome });
      if (isLog) hasLog = false;
    }
  }
  // Only the log is left to check, and it cannot be read.
  return { ...page, faults, hasMore: page.hasMore && hasLog };
};

/** A listing can outlive its bytes, as in a local data folder, so at least the last byte is read. */
async function faultIn(bucket: R2Bucket, { key, bytes, isLog }: ExpectedFile, readsAll: boolean) {
  const size = (await bucket.head(key))?.size;
  if (size === undefined) return `R2 has nothing at ${key}.`;
  if (bytes && size !== bytes.size) return `R2 has ${size} bytes at ${key}, not ${bytes.size}.`;
  // The world is about to load a bundle of events, and could not say what was wrong with it.
  const isWhole = readsAll || isLog || size === 0;
  // Asking for the end of a file that was cut short fails as an outage does. A whole read tells which.
  const end = isWhole ? null : await bucket.get(key, { range: { suffix: 1 } }).catch(() => null);
  const object = end ?? (await bucket.get(key));
  if (!object) return `R2 has nothing at ${key}.`;
  if (!end && !bytes) {
    const bundle = await new Response(object.body).json().catch(() => undefined);
    return bundle ? undefined : `The bundle at ${key} is not whole JSON.`;
  }
  const checksum = await checksumOf(object.body).catch(() => undefined);
  if (checksum === undefined) return `The bytes at ${key} broke off as they were read.`;
  if (end || checksum === bytes?.sha256) return undefined;
  return `The bytes at ${key} do not have the checksum that was recorded.`;
}
