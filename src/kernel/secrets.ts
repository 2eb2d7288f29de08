import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Bindings } from "./bindings.ts";
import { refuse } from "./refusal.ts";
import { type Signer, signerFor } from "./tokens.ts";
import { type Vault, vaultOf } from "./vault.ts";
import { remembering } from "./verified.ts";

const SECRET_MIN_CHARS = 32;

export interface Secrets {
  signer: Signer;
  vault: Vault;
  /** What keys for other purposes than tokens are derived from: the present secret, then any previous. */
  keyMaterial: [Uint8Array, ...Uint8Array[]];
  isOperator(token: string): boolean;
}

let known: { given: string; secrets: Secrets } | undefined;

/** There is no default secret: without both, nothing is served. */
export async function secretsOf(env: Bindings): Promise<Secrets> {
  const given = `${env.TOKEN_SECRET}\n${env.PREVIOUS_TOKEN_SECRET}\n${env.OPERATOR_TOKEN}`;
  if (known?.given === given) return known.secrets;
  const tokenSecret = secret(env, "TOKEN_SECRET");
  const previous = env.PREVIOUS_TOKEN_SECRET ? [secret(env, "PREVIOUS_TOKEN_SECRET")] : [];
  const signer = remembering(await signerFor(tokenSecret, ...previous));
  const keyMaterial: Secrets["keyMaterial"] = [
    utf8ToBytes(tokenSecret),
    ...previous.map((one) => utf8ToBytes(one)),
  ];
  const digest = (token: string) => sha256(utf8ToBytes(token));
  const operator = digest(secret(env, "OPERATOR_TOKEN"));
  const secrets = {
    signer,
    vault: vaultOf(...keyMaterial),
    keyMaterial,
    isOperator: (token: string) => crypto.subtle.timingSafeEqual(digest(token), operator),
  };
  known = { given, secrets };
  return secrets;
}

function secret(env: Bindings, name: `${"" | "PREVIOUS_"}TOKEN_SECRET` | "OPERATOR_TOKEN"): string {
  const value = env[name]?.trim() ?? "";
  if (value.length >= SECRET_MIN_CHARS) return value;
  refuse(
    "not_configured",
    `${name} is not set, or is under ${SECRET_MIN_CHARS} characters. Set it with \`wrangler secret put ${name}\`.`,
  );
}
