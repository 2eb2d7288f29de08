import { xchacha20poly1305 } from "@noble/ciphers/chacha.js";
import { managedNonce } from "@noble/ciphers/utils.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { base64url } from "jose";

/** `context` says where a secret belongs, so that one copied to another row does not open. */
export interface Vault {
  /** What the secrets under each of its keys start with. It seals with the first. */
  keys: string[];
  seal(text: string, context: string): string;
  /** Throws unless one of its keys sealed it, for this context. */
  open(sealed: string, context: string): string;
  /** The text, with each secret in it that can be opened now under the first key. */
  resealWithin(text: string, context: string): string;
}

const VERSION = "v1";
const SEALED = /v1\.[0-9a-f]{8}\.[\w-]+/g;

/** The sealed form is `v1.KEY_ID.BYTES`, by which the vault picks the key. */
export function vaultOf(keyMaterial: Uint8Array, ...earlier: Uint8Array[]): Vault {
  const present = keyOf(keyMaterial);
  const keys = [present, ...earlier.map(keyOf)];

  const seal = (text: string, context: string) =>
    present.header + base64url.encode(present.cipherFor(context).encrypt(utf8ToBytes(text)));

  function open(sealed: string, context: string): string {
    const key = keys.find(({ header }) => sealed.startsWith(header));
    if (!key) throw new Error("The secret was sealed with another key.");
    try {
      const bytes = base64url.decode(sealed.slice(key.header.length));
      const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
      return decoder.decode(key.cipherFor(context).decrypt(bytes));
    } catch {
      throw new Error("The secret is damaged, or was sealed for something else.");
    }
  }

  const resealWithin = (text: string, context: string) =>
    text.replace(SEALED, (sealed) => {
      try {
        return seal(open(sealed, context), context);
      } catch {
        return sealed;
      }
    });

  return { keys: keys.map(({ header }) => header), seal, open, resealWithin };
}

function keyOf(keyMaterial: Uint8Array) {
  const derive = (purpose: string, bytes: number) =>
    hkdf(sha256, keyMaterial, undefined, utf8ToBytes(`vault/${VERSION}/${purpose}`), bytes);
  const key = derive("key", 32);
  const header = `${VERSION}.${bytesToHex(derive("id", 4))}.`;
  const cipherFor = (context: string) =>
    managedNonce(xchacha20poly1305)(key, utf8ToBytes(header + context));
  return { header, cipherFor };
}

export function isSealedBy(keys: Vault["keys"], sealed: string): boolean {
  return keys.some((header) => sealed.startsWith(header));
}
