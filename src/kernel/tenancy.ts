import type { Keyring } from "./credentials.ts";

/** All that a world knows of its tenant, so that no request has to ask. Every call parses it, so it stays small. */
export interface Tenancy {
  /** Copies may overtake each other, and a world keeps the newest. */
  version: number;
  keyring: Keyring;
  origins: string[];
}
