import type { Charter } from "../protocol/records/worlds.ts";
import type { Keyring } from "./credentials.ts";

export interface Founding {
  type: "found";
  id: string;
  tenant: string;
  name: string;
  charter: Charter;
  keyring: Keyring;
  /** The id of the tenant key that asked for it. */
  by: string;
  at: number;
}

/** Either may arrive twice, or late; the world makes nothing of a repeat. */
export type WorldMessage = Founding | { type: "keyring"; keyring: Keyring };

/** An outbox row's message. Its destination is a world's address, or for bytes their R2 key. */
export type Message = WorldMessage | { type: "delete-bytes" };

/**
 * A world is found by its tenant's id and its own folded name, neither of which ever changes, so
 * a request needs no look-up in the tenant. Tokens and R2 keys also carry the world's random id,
 * so a name that is used again inherits nothing.
 */
export function worldAddress(tenant: string, foldedName: string): string {
  return `${tenant}/${foldedName}`;
}
