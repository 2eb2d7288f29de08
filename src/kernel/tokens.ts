import { CompactSign } from "jose/jws/compact/sign";
import { compactVerify } from "jose/jws/compact/verify";
import { limits } from "../protocol/limits.ts";
import type { Claims } from "./credentials.ts";

/** Lets a secret scanner know a token when it sees one. */
const PREFIX = "sw_";

/** The last digit has two spare bits. Requiring zeros there gives each token one spelling. */
const SHAPE = /^sw_[\w-]+\.[\w-]+\.[\w-]{42}[AEIMQUYcgkosw048]$/;

export interface Signer {
  /** Signs claims that `unsigned` wrote. The same claims always give the same token. */
  sign(claims: string): Promise<string>;
  /** `onEarlier` is called if it was not the present secret that signed it. */
  verify(token: string, onEarlier?: () => void): Promise<Claims | undefined>;
}

/** It signs with the first secret, and takes what any of them signed. */
export async function signerFor(secret: string, ...earlier: string[]): Promise<Signer> {
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const keyOf = (text: string) =>
    crypto.subtle.importKey("raw", encoder.encode(text), algorithm, false, ["sign", "verify"]);
  const present = await keyOf(secret);
  const keys = [present, ...(await Promise.all(earlier.map(keyOf)))];
  return {
    async sign(claims) {
      const token = new CompactSign(encoder.encode(claims)).setProtectedHeader({ alg: "HS256" });
      return PREFIX + (await token.sign(present));
    },
    async verify(token, onEarlier) {
      if (token.length > limits.tokenChars || !SHAPE.test(token)) return undefined;
      const [signed, options] = [token.slice(PREFIX.length), { algorithms: ["HS256"] }];
      for (const key of keys) {
        const verified = await compactVerify(signed, key, options).catch(() => {});
        if (verified && key !== present) onEarlier?.();
        if (verified) return JSON.parse(new TextDecoder().decode(verified.payload));
      }
      return undefined;
    },
  };
}
