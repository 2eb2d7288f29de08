import type { Bindings } from "../kernel/bindings.ts";
import { isCredential } from "../kernel/credentials.ts";
import { worldAddress } from "../kernel/messages.ts";
import { outputOf } from "../kernel/refusal.ts";
import { secretsOf } from "../kernel/secrets.ts";

/**
 * The origins that the tenant of a token or a ticket has named. A world is asked for its copy, so
 * that the tenant is not. Nothing is given where the token is not ours, or its object is absent.
 */
export async function originsFor(env: Bindings, token: string, foldedWorld: string | undefined) {
  const { signer, isOperator } = await secretsOf(env);
  const claims = await signer.verify(token);
  if (!claims) return isOperator(token) ? [] : undefined;
  const holder = "holder" in claims ? claims.holder : claims;
  if (!isCredential(holder) || holder.kind === "operator" || holder.kind === "pool") return [];

  const world = "worldName" in holder ? holder.worldName : foldedWorld;
  const copy =
    world && outputOf(await env.WORLDS.getByName(worldAddress(holder.tenant, world)).origins());
  if (copy) return copy;
  if (!("tenantName" in holder)) return undefined;
  return outputOf(await env.TENANTS.getByName(holder.tenantName).origins());
}
