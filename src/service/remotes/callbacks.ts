import type { Bindings } from "../../kernel/bindings.ts";
import { type MemberCredential, unsigned } from "../../kernel/credentials.ts";
import { worldAddress } from "../../kernel/messages.ts";
import { outputOf, refuse } from "../../kernel/refusal.ts";
import { secretsOf } from "../../kernel/secrets.ts";
import type { Signer } from "../../kernel/tokens.ts";
import { CALLBACK_PATH } from "../../protocol/records/remotes.ts";

export async function callbackFor(
  signer: Signer,
  origin: string,
  member: MemberCredential,
  call: string,
) {
  const world = worldAddress(member.tenant, member.worldName);
  const token = await signer.sign(unsigned({ kind: "callback", call, world }));
  return origin + CALLBACK_PATH.replace("{token}", token);
}

/** The last push often comes after its task has been read, so a call that has ended is no error. */
export async function takePush(env: Bindings, token: string): Promise<void> {
  const address = await (await secretsOf(env)).signer.verify(token);
  if (address?.kind !== "callback")
    refuse("not_found", "There is no such callback. Check that the URL is whole.");
  outputOf(
    await env.WORLDS.getByName(address.world).receive({
      type: "remote.pushed",
      call: address.call,
    }),
  );
}
