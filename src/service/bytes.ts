import { bytesToHex } from "@noble/hashes/utils.js";
import type { StoredBytes } from "../kernel/call.ts";
import { overLimit, refuse } from "../kernel/refusal.ts";
import { limits } from "../protocol/limits.ts";
import type { Artifact } from "../protocol/records/artifacts.ts";

const NEWLINE = 10;
/** The least that R2 takes for a part. */
const PART_BYTES = 5 * 1024 * 1024;

export interface Body {
  stream: ReadableStream<Uint8Array> | null;
  /** Unknown for a chunked request. */
  length: number | undefined;
}

export interface Download {
  artifact: Artifact;
  /** An outside source may give neither. */
  etag: string | null;
  size: number | null;
  bytes(range?: { offset: number; length: number }): Promise<ReadableStream | Uint8Array | null>;
}

export interface Chunks extends Pick<Body, "length"> {
  chunks: AsyncIterable<Uint8Array>;
}

/** Where a body's chunks go. Writing waits until there is room, so memory stays flat. */
interface Sink {
  write(chunk: Uint8Array): Promise<void>;
  close(): Promise<void>;
  abort(): Promise<void>;
}

export function checkSize(size: number): void {
  if (size <= limits.artifactBytes) return;
  const detail = `An artifact may have ${limits.artifactBytes} bytes. Split it, or compress it.`;
  refuse("too_large", detail, overLimit("artifactBytes"));
}

/** Streams a body to R2, measuring it on the way. With no key it is only measured. */
export async function storeBytes(
  bucket: R2Bucket,
  key: string | undefined,
  body: Chunks,
): Promise<StoredBytes> {
  const sink = key === undefined ? undefined : sinkFor(bucket, key, body.length);
  const digest = new crypto.DigestStream("SHA-256");
  const hash = digest.getWriter();
  let [size, newlines, lastByte] = [0, 0, NEWLINE];
  try {
    for await (const chunk of body.chunks) {
      size += chunk.length;
      checkSize(size);
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1))
        newlines++;
      lastByte = chunk.at(-1) ?? lastByte;
      await Promise.all([hash.write(chunk), sink?.write(chunk)]);
    }
    await sink?.close();
  } catch (error) {
    await sink?.abort();
    throw error;
  } finally {
    await hash.close();
  }
  const sha256 = bytesToHex(new Uint8Array(await digest.digest));
  return { sha256, size, lines: lastByte === NEWLINE ? newlines : newlines + 1 };
}

/** A body that breaks off is the caller's doing, and no fault of the service. */
export async function* chunksOf({ stream }: Body): AsyncGenerator<Uint8Array> {
  try {
    if (stream) yield* stream.values({ preventCancel: true });
  } catch {
    refuse("malformed_request", "The request's body broke off. Send it again.");
  }
}

function sinkFor(bucket: R2Bucket, key: string, length: number | undefined): Sink {
  if (length === undefined) return inParts(bucket, key);
  const { readable, writable } = new FixedLengthStream(length);
  const writer = writable.getWriter();
  const stored = bucket.put(key, readable);
  const failed = stored.then(
    () => {},
    (error) => writer.abort(error),
  );
  return {
    write: (chunk) => writer.write(chunk),
    close: async () => void (await Promise.all([writer.close(), stored])),
    abort: async () => void (await Promise.allSettled([writer.abort(), failed])),
  };
}

/** R2 needs a stream's length, so a body without one goes up a part at a time. */
function inParts(bucket: R2Bucket, key: string): Sink {
  let part: Uint8Array = new Uint8Array();
  const parts: R2UploadedPart[] = [];
  let filled = 0;
  let upload: R2MultipartUpload | undefined;
  const flush = async () => {
    upload ??= await bucket.createMultipartUpload(key);
    parts.push(await upload.uploadPart(parts.length + 1, part.subarray(0, filled)));
    filled = 0;
  };
  return {
    async write(chunk) {
      for (let rest = chunk; rest.length > 0; ) {
        if (filled === PART_BYTES) await flush();
        const piece = rest.subarray(0, PART_BYTES - filled);
        part = withRoom(part, filled + piece.length);
        part.set(piece, filled);
        filled += piece.length;
        rest = rest.subarray(piece.length);
      }
    },
    async close() {
      if (!upload) return void (await bucket.put(key, part.subarray(0, filled)));
      await flush();
      await upload.complete(parts);
    },
    abort: async () => void (await Promise.allSettled([upload?.abort()])),
  };
}

/** Chunks are copied and not kept, since a body can come as millions of tiny ones. */
export function withRoom(part: Uint8Array, size: number): Uint8Array {
  if (size <= part.length) return part;
  const larger = new Uint8Array(Math.min(size * 2, Math.ceil(size / PART_BYTES) * PART_BYTES));
  larger.set(part);
  return larger;
}

export async function* chunksIn(...chunks: Uint8Array[]) {
  yield* chunks;
}

export function streamOf(chunks: Chunks["chunks"]): ReadableStream<Uint8Array> {
  const source = chunks[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await source.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

/** All of a body, unless it has more than `most` bytes. */
export async function bytesIn(
  chunks: Chunks["chunks"],
  most: number,
): Promise<Uint8Array | undefined> {
  let held: Uint8Array = new Uint8Array();
  let size = 0;
  for await (const chunk of chunks) {
    if (size + chunk.length > most) return undefined;
    held = withRoom(held, size + chunk.length);
    held.set(chunk, size);
    size += chunk.length;
  }
  return held.subarray(0, size);
}

export function textOf(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    refuse("malformed_request", "The body is not UTF-8. Save or encode it as UTF-8.");
  }
}
