import { refuse } from "../kernel/refusal.ts";
import { secretsOf } from "../kernel/secrets.ts";
import { foldName } from "../protocol/names.ts";
import { CONSOLE_PATH } from "../protocol/records/overviews.ts";
import type { Handler } from "./input.ts";
import { ask } from "./objects.ts";
import { admit, type Envelope, identify, type Session } from "./session.ts";

/** The ticket is in the fragment, which a browser sends to no server. */
export const createLink: Handler<"links.create"> = async (session, input, idempotency) => {
  const { url: ticket, expiresAt } = await ask(session, "links.create", input, idempotency);
  const page = `${session.origin}${CONSOLE_PATH}/w/${encodeURIComponent(session.world ?? "")}`;
  return { url: `${page}#ticket=${await session.signer.sign(ticket)}`, expiresAt };
};

/** The session of whoever made the link, for the one call that uses it up. */
export async function openLink(envelope: Envelope, text: string): Promise<Session> {
  const { signer } = await secretsOf(envelope.env);
  const link = await signer.verify(text);
  if (link?.kind !== "link") return admit(await identify(envelope, text));
  if (link.worldName !== foldName(envelope.world ?? ""))
    refuse("token_invalid", "That link is for another world. Check that it is whole.");
  return { ...envelope, signer, credential: link.holder, link };
}

/** A repeat is answered only while the link lasts, and its key is the link's own and not its maker's. */
export const redeemLink: Handler<"links.redeem"> = (session, _, idempotency) => {
  if (!session.link) throw new Error("A call with no link was admitted.");
  const { id, expiresAt } = session.link;
  const mayRepeat = idempotency !== undefined && Date.now() < expiresAt;
  const once = mayRepeat ? { ...idempotency, key: `${id}/${idempotency.key}` } : undefined;
  return ask(session, "links.redeem", { id, expiresAt }, once);
};
