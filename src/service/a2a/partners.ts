import type { Bindings } from "../../kernel/bindings.ts";
import type { PartnerCredential } from "../../kernel/credentials.ts";
import type { Publication } from "../../kernel/exchanges.ts";
import { worldAddress } from "../../kernel/messages.ts";
import { keyOf } from "../../kernel/parts.ts";
import { outputOf, refuse, refuseUnpublished } from "../../kernel/refusal.ts";
import { secretsOf } from "../../kernel/secrets.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { A2A_PATH } from "../../protocol/records/partners.ts";
import type { Handler } from "../input.ts";
import { ask } from "../objects.ts";
import { type Envelope, identify, type Session } from "../session.ts";
import { noteCaller } from "../visit.ts";

/** The names in an A2A address, folded. */
export interface Place {
  tenantName: string;
  worldName: string;
}

/** A partner's rules are all safe to repeat, and so are asked under the one operation that it has. */
export type PartnerEnvelope = Envelope & { operation: "partners.me" };
export type PartnerSession = Session & { credential: PartnerCredential };

export function baseOf(origin: string, { tenantName, worldName }: Place): string {
  const path = A2A_PATH.replace("{tenant}", encodeURIComponent(tenantName));
  return origin + path.replace("{world}", encodeURIComponent(worldName));
}

export function placeOf(tenant: string, world: string): Place {
  if (Math.max(tenant.length, world.length) > limits.nameChars * 2) refuseUnpublished();
  return { tenantName: foldName(tenant), worldName: foldName(world) };
}

/** Adds the address at which the token, which is still to be signed, is good. */
export function issuing(rule: "partners.create" | "partners.rotate"): Handler<typeof rule> {
  return async (session, input, idempotency) => {
    const partner = await ask(session, rule, input, idempotency);
    const url = `${baseOf(session.origin, JSON.parse(partner.token))}/`;
    return { ...partner, url };
  };
}

export async function authenticatePartner(envelope: PartnerEnvelope, place: Place, token: string) {
  const session = await identify(envelope, token);
  const { credential } = session;
  noteCaller(session.visit, credential);
  if (credential.kind !== "partner" || !isFor(credential, place))
    refuse("token_invalid", "That is not a partner's token for this agent. Ask its owner for one.");
  return { ...session, world: credential.worldName, credential };
}

const isFor = (credential: PartnerCredential, { tenantName, worldName }: Place) =>
  credential.tenantName === tenantName && credential.worldName === worldName;

/** The one request within a world that asks its tenant anything, since no token gives that one's id. */
export async function publicCard(env: Bindings, place: Place): Promise<Publication> {
  const tenant = outputOf(await env.TENANTS.getByName(place.tenantName).findId());
  if (tenant === undefined) refuseUnpublished();
  const world = env.WORLDS.getByName(worldAddress(tenant, place.worldName));
  return outputOf(await world.receive({ type: "card.open" })) as Publication;
}

export async function openLink(envelope: PartnerEnvelope, place: Place, token: string) {
  const { signer } = await secretsOf(envelope.env);
  const link = await signer.verify(token);
  if (link?.kind !== "file" || !isFor(link.holder, place) || link.expiresAt <= Date.now())
    refuse("not_found", "This link is not whole, or has expired. Read the task for a new one.");
  const { holder, upload, offset } = link;
  await ask(
    { ...envelope, signer, credential: holder, world: holder.worldName },
    "partners.me",
    {},
  );
  const range = offset > 0 ? { range: { offset } } : {};
  const object = await envelope.env.ARTIFACTS.get(keyOf(holder, upload), range);
  if (!object) throw new Error(`R2 has no bytes for the upload ${upload}.`);
  return { body: object.body, length: object.size - offset };
}
