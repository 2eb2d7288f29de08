import type { AnnexStub, Bindings } from "../bindings.ts";
import { agentAddress, roomAddress } from "../messages.ts";
import type { Annex } from "./stages.ts";

/** Objects that are called at once. */
const AT_ONCE = 50;

export const annexesIn = (env: Bindings, kind: Annex["kind"]) =>
  kind === "agent" ? env.AGENTS : env.ROOMS;

export const annexAddress = (world: string, { kind, id }: Annex) =>
  kind === "agent" ? agentAddress(world, id) : roomAddress(world, id);

export function annexStub(env: Bindings, world: string, annex: Annex): AnnexStub {
  return annexesIn(env, annex.kind).getByName(annexAddress(world, annex));
}

export async function forEachAnnex(annexes: Annex[], work: (annex: Annex) => Promise<unknown>) {
  for (let start = 0; start < annexes.length; start += AT_ONCE)
    await Promise.all(annexes.slice(start, start + AT_ONCE).map(work));
}
