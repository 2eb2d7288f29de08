import type { Client } from "../client.ts";
import type { Claimant, Identity } from "./identity.ts";
import { takeOver } from "./taking-over.ts";

/** Claims as one member of one world. The tasks that it has `inherited` come first. */
export function memberClaimant({ client }: Identity, inherited: string[]): Claimant {
  const held = (claim: Awaited<ReturnType<Client["claims"]["create"]>>) =>
    claim.attempt ? { claim, agent: client, leadsOn: inherited.length === 0 } : undefined;
  return async ({ kinds, wait }, patience) => {
    for (let task = inherited.shift(); task !== undefined; task = inherited.shift()) {
      const taken = held(await takeOver(client, { task, kinds }, patience));
      if (taken) return taken;
    }
    return held(await client.claims.create({ kinds, wait }, patience));
  };
}
