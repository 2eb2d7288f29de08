import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { compactDecrypt } from "jose/jwe/compact/decrypt";
import { CompactEncrypt } from "jose/jwe/compact/encrypt";
import { HIDDEN_MARK, refuseCursor } from "../kernel/pages.ts";
import { secretsOf } from "../kernel/secrets.ts";
import { foldName } from "../protocol/names.ts";
import type { Session } from "./session.ts";

const SEALED_MARK = "sealed.";
/** Longer than any cursor, so that a sealed one does not show the length of what it holds. */
const PADDED_CHARS = 2304;

/** Encrypts the cursor of a page, if it stands at a row that the reader may not see. */
export async function withSealedCursor<Value>(session: Session, output: Value): Promise<Value> {
  const cursor = cursorOf(output);
  if (!cursor?.startsWith(HIDDEN_MARK)) return output;
  const sealed = await new CompactEncrypt(utf8ToBytes(cursor.padEnd(PADDED_CHARS)))
    .setProtectedHeader({ alg: "dir", enc: "A256GCM" })
    .encrypt(keyFor(session, (await secretsOf(session.env)).keyMaterial[0]));
  return { ...output, cursor: SEALED_MARK + sealed };
}

export async function withOpenCursor<Value>(session: Session, input: Value): Promise<Value> {
  const cursor = cursorOf(input);
  if (!cursor?.startsWith(SEALED_MARK)) return input;
  const { keyMaterial } = await secretsOf(session.env);
  const openings = keyMaterial.map((material) =>
    compactDecrypt(cursor.slice(SEALED_MARK.length), keyFor(session, material), {
      keyManagementAlgorithms: ["dir"],
      contentEncryptionAlgorithms: ["A256GCM"],
    }),
  );
  const { plaintext } = await Promise.any(openings).catch(refuseCursor);
  return { ...input, cursor: new TextDecoder().decode(plaintext).trimEnd() };
}

function cursorOf(value: unknown): string | undefined {
  const cursor = typeof value === "object" && value !== null && "cursor" in value && value.cursor;
  return typeof cursor === "string" ? cursor : undefined;
}

/** A key for each world, or a reader could try a cursor against paths in a world of its own. */
function keyFor({ credential, world = "" }: Session, keyMaterial: Uint8Array): Uint8Array {
  const tenant = credential.kind === "operator" ? "" : credential.tenant;
  const purpose = utf8ToBytes(`cursor/${tenant}/${foldName(world)}`);
  return hkdf(sha256, keyMaterial, undefined, purpose, 32);
}
