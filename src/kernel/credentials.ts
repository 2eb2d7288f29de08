interface OfWorld {
  tenant: string;
  world: string;
  /** Folded; with the tenant's id it is the world's address. */
  worldName: string;
}

interface OfMember extends OfWorld {
  member: string;
  /** Rotating or revoking moves the member's generation on, which ends every earlier token. */
  generation: number;
}

/** What a key is narrowed to. It is in the token, so it never changes and needs no look-up. */
export interface KeyScope {
  /** The id tells its world from a later one of the same name. */
  world?: { id: string; foldedName: string } | undefined;
  readOnly?: true | undefined;
}

export type TenantCredential = KeyScope & {
  kind: "tenant";
  tenant: string;
  tenantName: string;
  key: number;
};
export type MemberCredential = { kind: "member" } & OfMember;
export type AttemptCredential = { kind: "attempt"; attempt: string; epoch: string } & OfMember;
export type PartnerCredential = OfWorld & {
  kind: "partner";
  tenantName: string;
  partner: string;
  generation: number;
};

export type PoolCredential = {
  kind: "pool";
  tenant: string;
  pool: string;
  /** Folded. */
  poolName: string;
  generation: number;
};

/** What a token says. Its signature proves that we said it; the object says if it still holds. */
export type Credential = Holder & { expiresAt?: number | undefined };

type Holder =
  | { kind: "operator" }
  | TenantCredential
  | MemberCredential
  | AttemptCredential
  | PartnerCredential
  | PoolCredential;

/** Stands for its holder's credential once and briefly: to open a stream or, as a link's, to sign in. */
export interface Ticket {
  kind: "ticket" | "link";
  id: string;
  expiresAt: number;
  worldName: string;
  holder: Credential;
}

/** What a trigger's URL says. */
export interface TriggerAddress {
  kind: "trigger";
  id: string;
  /** The world's address. */
  world: string;
}

/** What a link to a file says. It holds while the token of the partner that was given it does. */
export interface FileLink {
  kind: "file";
  holder: PartnerCredential;
  upload: string;
  offset: number;
  expiresAt: number;
}

/** What the address of a remote agent's pushes says. */
export interface Callback {
  kind: "callback";
  call: string;
  /** The world's address. */
  world: string;
}

export type Claims = Credential | Ticket | TriggerAddress | FileLink | Callback;

export function isCredential(claims: Claims): claims is Credential {
  return ["tenant", "member", "attempt", "partner", "pool"].includes(claims.kind);
}

/** What a rule leaves where a token belongs, so that no stored answer holds a usable one. */
export function unsigned(claims: Claims): string {
  return JSON.stringify(claims);
}

/** Which of the keys that reach a world hold. Keys are numbered, so the list does not grow with revocations. */
export interface Keyring {
  issued: number;
  live: number[];
}

/** A key newer than the keyring is live: only revocations are sent to the worlds. */
export function isLive(keyring: Keyring, key: number): boolean {
  return key > keyring.issued || keyring.live.includes(key);
}

export function keyId(key: number): string {
  return `k_${key}`;
}
