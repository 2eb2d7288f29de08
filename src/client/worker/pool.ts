import type { Client } from "../client.ts";
import { badInput, isRefusal } from "../errors.ts";
import type { Claimant, IdentityOptions } from "./identity.ts";

const OF_ONE_WORLD = ["role", "skills", "agent", "takeOver"] as const;

/** A claimant for each of a loop's slots, which works in whatever world its task is in. */
export async function poolClaimants(
  client: Client,
  name: string,
  count: number,
  options: IdentityOptions,
): Promise<Claimant[]> {
  const stray = OF_ONE_WORLD.find((option) => options[option]);
  if (stray) throw badInput(stray, "cannot go with pool, which has its own roles and skills");
  // A tenant key cannot claim, and can get the pool's token.
  const pool = await client.pools.issueToken({ name }, { signal: options.signal }).then(
    ({ token }) => client.with({ token }),
    (error: unknown) => (isRefusal(error, "wrong_caller") ? client : Promise.reject(error)),
  );
  const process = crypto.randomUUID().slice(0, 8);
  return Array.from({ length: count }, (_, index) => async (request, patience) => {
    const claim = await pool.pools.claim(
      { ...request, name, slot: `${process}-${index + 1}` },
      patience,
    );
    if (!claim.attempt) return undefined;
    // A socket is to one world, and the next task may be in any.
    const visit = { token: claim.attempt.token, world: claim.world, transport: "http" } as const;
    return { claim, agent: client.with(visit) };
  });
}
