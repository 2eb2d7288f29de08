import { z } from "zod";
import { refuseEnded } from "../../kernel/moving/snapshots.ts";
import type { Progress } from "../../kernel/moving/stages.ts";
import { refuseArchive } from "../../kernel/moving/staging.ts";
import { limits } from "../../protocol/limits.ts";
import { type LineOf, PIECE_BYTES } from "../../protocol/records/archives.ts";

/** The last file that has been begun, and how much of it has been given. */
export const filePlace = z.object({
  name: z.string(),
  size: z.int().min(0),
  given: z.int().min(0),
});
type FilePlace = z.infer<typeof filePlace>;

type Pieces = AsyncGenerator<[LineOf<"file">, after: FilePlace]>;

/** Goes by R2's own list, so that it finds every kind of file. */
export async function* fileLines(bucket: R2Bucket, prefix: string, from?: FilePlace): Pieces {
  if (from && from.given < from.size) yield* piecesOf(bucket, prefix, from);
  const limit = limits.archivePartLines;
  let listed = await bucket.list({ prefix, limit, startAfter: prefix + (from?.name ?? "") });
  for (;;) {
    for (const { key, size } of listed.objects)
      yield* piecesOf(bucket, prefix, { name: key.slice(prefix.length), size, given: 0 });
    if (!listed.truncated) return;
    listed = await bucket.list({ prefix, limit, cursor: listed.cursor });
  }
}

async function* piecesOf(
  bucket: R2Bucket,
  prefix: string,
  { name, size, given }: FilePlace,
): Pieces {
  let offset = given;
  do {
    const length = Math.min(PIECE_BYTES, size - offset);
    const piece = await bucket.get(prefix + name, size > 0 ? { range: { offset, length } } : {});
    // One that has gone since it was listed came after the snapshot, which holds all others.
    if (!piece && offset === 0) return;
    const bytes = (await (piece ?? refuseEnded()).bytes()).toBase64();
    yield [
      { type: "file", name, size, offset, bytes },
      { name, size, given: offset + length },
    ];
    offset += length;
  } while (offset < size);
}

/** Gives the file, if more of it is to come. */
export async function storePiece(
  bucket: R2Bucket,
  folder: string,
  { name, size, offset, ...line }: LineOf<"file">,
  open: Progress["file"],
): Promise<Progress["file"]> {
  const bytes = bytesIn(line.bytes);
  const parts = open?.parts ?? [];
  const isNext =
    offset === parts.length * PIECE_BYTES && (!open || (open.name === name && open.size === size));
  if (!isNext || bytes.length !== Math.min(PIECE_BYTES, size - offset))
    refuseArchive("It is not the next piece of its file.");
  const key = folder + name;
  if (size <= PIECE_BYTES) return void (await bucket.put(key, bytes));
  const isLast = offset + bytes.length === size;
  // An earlier try may have completed the upload.
  if (isLast && (await bucket.head(key))) return undefined;
  const upload = open
    ? bucket.resumeMultipartUpload(key, open.upload)
    : await bucket.createMultipartUpload(key);
  const sent = [...parts, await upload.uploadPart(parts.length + 1, bytes)];
  if (isLast) return void (await upload.complete(sent));
  return { name, size, upload: upload.uploadId, parts: sent };
}

function bytesIn(base64: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(base64);
  } catch {
    refuseArchive("Its bytes are not base64.");
  }
}
