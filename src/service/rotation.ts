import { type Claims, isCredential, unsigned } from "../kernel/credentials.ts";
import { refuseField } from "../kernel/refusal.ts";
import { secretsOf } from "../kernel/secrets.ts";
import type { Handler } from "./input.ts";
import { ask, checkCaller } from "./objects.ts";

// What finishes a rotation of TOKEN_SECRET, so that the previous one can be dropped.

export const resealTenant: Handler<"tenants.reseal"> = async (session, input) => {
  const [key = ""] = (await secretsOf(session.env)).vault.keys;
  return ask(session, "tenants.reseal", { ...input, key });
};

/** The claims stay the same, so a token that was revoked or has expired still is or has. */
export const renewToken: Handler<"tokens.renew"> = async (session, { previous }) => {
  const { signer, credential } = session;
  await checkCaller(session);
  const start = previous.lastIndexOf("/") + 1;
  const claims = await signer.verify(previous.slice(start));
  if (!claims || credential.kind === "operator" || tenantIn(claims) !== credential.tenant) {
    const message = "is no key, token or trigger's URL of this tenant; check that it is whole";
    refuseField("unacceptable", "previous", message);
  }
  return { renewed: previous.slice(0, start) + (await signer.sign(unsigned(claims))) };
};

function tenantIn(claims: Claims): string | undefined {
  if (claims.kind === "trigger") return claims.world.split("/")[0];
  return isCredential(claims) && claims.kind !== "operator" ? claims.tenant : undefined;
}
