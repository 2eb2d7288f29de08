import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes } from "@noble/hashes/utils.js";
import { utf8In } from "../kernel/parts.ts";
import { type RedactionPolicy, Redactor } from "../kernel/redaction.ts";
import { limits } from "../protocol/limits.ts";
import { cut } from "../protocol/text.ts";
import { type Chunks, withRoom } from "./bytes.ts";

export interface Screened {
  /** What is to be stored. */
  body: Chunks;
  /** The checksum of what arrived, if that is not what is stored. */
  received?: string;
  redactions: number | null;
  text: string | null;
}

/** Redacts a body that is text and small enough to hold. Any other passes through untouched. */
export async function screen(body: Chunks, policy: RedactionPolicy | null): Promise<Screened> {
  const untouched = { redactions: null, text: null };
  if ((body.length ?? 0) > limits.screenedBytes) return { body, ...untouched };
  const { head, rest } = await headOf(body.chunks[Symbol.asyncIterator]());
  if (rest) return { body: { chunks: joined(head, rest), length: body.length }, ...untouched };

  const whole = (bytes: Uint8Array) => ({ chunks: joined(bytes), length: bytes.length });
  // Judged by the bytes, since a type that is guessed from a path is often wrong.
  if (head.includes(0)) return { body: whole(head), ...untouched };
  const unicode = utf8In(head);
  const original = unicode ?? charPerByte(head);
  const redactor = policy && new Redactor(policy);
  const text = redactor?.text(original) ?? original;
  const indexed = unicode === undefined ? null : cut(text, limits.indexedChars);
  const found = { redactions: redactor?.count ?? null, text: indexed };
  if (text === original) return { body: whole(head), ...found };
  const received = bytesToHex(sha256(head));
  const bytes = unicode === undefined ? bytePerChar(text) : new TextEncoder().encode(text);
  return { body: whole(bytes), received, ...found };
}

async function headOf(chunks: AsyncIterator<Uint8Array>) {
  let held: Uint8Array = new Uint8Array();
  let size = 0;
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    if (size + next.value.length > limits.screenedBytes)
      return { head: concatBytes(held.subarray(0, size), next.value), rest: chunks };
    held = withRoom(held, size + next.value.length);
    held.set(next.value, size);
    size += next.value.length;
  }
  return { head: held.subarray(0, size) };
}

async function* joined(head: Uint8Array, rest?: AsyncIterator<Uint8Array>) {
  if (head.length > 0) yield head;
  if (rest) yield* { [Symbol.asyncIterator]: () => rest };
}

/** One stray byte must not let a log's secrets through, and the rest of its bytes must come back as they were. */
const charPerByte = (bytes: Uint8Array) =>
  new TextDecoder("utf-16le").decode(Uint16Array.from(bytes));
const bytePerChar = (text: string) => Uint8Array.from(text, (char) => char.charCodeAt(0));
