import type { Claims } from "./credentials.ts";
import type { Signer } from "./tokens.ts";

const MOST_TOKENS = 2000;

/**
 * The same signer, but it remembers what the latest tokens said. That is all that a signature
 * proves: expiry and revocation are checked elsewhere, on every call.
 */
export function remembering(signer: Signer): Signer {
  const known = new Map<string, Claims>();
  return {
    ...signer,
    async verify(token, onEarlier) {
      const remembered = known.get(token);
      if (remembered) return remembered;
      let isPresent = true;
      const claims = await signer.verify(token, () => {
        isPresent = false;
        onEarlier?.();
      });
      if (!claims || !isPresent) return claims;
      if (known.size >= MOST_TOKENS) known.clear();
      known.set(token, claims);
      return claims;
    },
  };
}
