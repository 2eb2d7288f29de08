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
      if (detail) faults.push({ check: "bytes", subject, detail });
      if (detail && isLog) hasLog = false;
    }
  }
  // Only the log is left to check, and it cannot be read.
  return { ...page, faults, hasMore: page.hasMore && hasLog };
};

/** A listing can outlive its bytes, as in a local data folder, so at least the last byte is read. */
async function faultIn(bucket: R2Bucket, { key, bytes, isLog }: ExpectedFile, readsAll: boolean) {
  // The world is about to load a bundle of events, and could not say what was wrong with it.
  const isWhole = readsAll || isLog || bytes?.size === 0;
  const aboutLog = isLog ? " The log cannot be checked without it." : "";
  const size = (await bucket.head(key))?.size;
  if (bytes && size !== undefined && size !== bytes.size)
    return `R2 has ${size} bytes at ${key}, not ${bytes.size}.`;
  const object =
    size !== undefined && (await bucket.get(key, isWhole ? {} : { range: { suffix: 1 } }));
  if (!object) return `R2 has nothing at ${key}.${aboutLog}`;
  if (isWhole && !bytes) {
    const bundle = await new Response(object.body).json().catch(() => undefined);
    return bundle ? undefined : `The bundle at ${key} is not whole JSON.${aboutLog}`;
  }
  const checksum = await checksumOf(object.body).catch(() => undefined);
  if (checksum === undefined) return `The bytes at ${key} broke off as they were read.`;
  if (!isWhole || checksum === bytes?.sha256) return undefined;
  return `The bytes at ${key} do not have the checksum that was recorded.`;
}
