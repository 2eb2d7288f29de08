import type { RoomMessage } from "../protocol/records/rooms.ts";
import type { Charter } from "../protocol/records/worlds.ts";
import type { Trace } from "../protocol/traces.ts";
import type { MemberCredential, PartnerCredential } from "./credentials.ts";
import type { KeptTask, KeptUpdate, PushTarget } from "./exchanges.ts";
import type { Day } from "./ledger.ts";
import type { AnnexMessage, DeleteMessage, ImportMessage } from "./moving/stages.ts";
import type { PoolMessage } from "./pools.ts";
import type { Heard, Line } from "./remotes/stages.ts";
import type { Following, Rehearsal } from "./templates.ts";
import type { Tenancy } from "./tenancy.ts";

export interface Founding {
  type: "found";
  id: string;
  tenant: string;
  name: string;
  charter: Charter;
  tenancy: Tenancy;
  /** The template that it follows, over whose charter its own is laid. */
  following?: Following | undefined;
  /** The id of the tenant key that asked for it. */
  by: string;
  at: number;
}

/** An agent's alarm rang. */
export interface Rang {
  type: "rang";
  member: string;
  at: number;
}

/** What a trigger's URL was sent, once its signature has been checked. */
export interface Arrival {
  type: "trigger.fire";
  trigger: string;
  delivery: string;
  event: string | null;
  payload: unknown;
  trace?: Trace | undefined;
}

/** Asks the world of this id for its ledger from a day on. */
export interface Collection {
  type: "usage.collect";
  tenantName: string;
  world: string;
  from: string;
}

/** Whole days, so a later report replaces an earlier one. */
export interface UsageReport {
  type: "usage.report";
  world: string;
  at: number;
  days: Day[];
}

/** A world has used something since it was last asked. */
export interface UsageDue {
  type: "usage.due";
  world: string;
  foldedName: string;
  since: number;
}

/** Any may arrive twice, or late; the world makes nothing of a repeat. */
export type WorldMessage =
  | Founding
  | ImportMessage
  | { type: "tenancy"; tenancy: Tenancy }
  | Following
  | Rehearsal
  | Collection
  | Rang
  | { type: "trigger.open"; trigger: string }
  | Arrival
  | { type: "card.open" }
  | Heard
  | { type: "remote.pushed"; call: string };

/** Has a world put its secrets under this key of the vault. */
export type Reseal = { type: "reseal"; key: string };

/** Its destination is the tenant's folded name. */
export type TenantMessage = { type: "tenant.reseal"; key: string } | UsageDue | UsageReport;

/** These may overtake each other, so a setting of the alarm has a version, and erasing is for good. */
export type AgentMessage =
  | { type: "set-alarm"; version: number; at: number | null; member: string; home: string }
  | { type: "summon"; credential: MemberCredential }
  | { type: "erase" };

/** One step in a room's order. Those that overtake another wait for it in the room's object. */
export interface RoomEntry {
  type: "entry";
  number: number;
  /** The name of whoever has the floor after it. */
  floor: string | null;
  message?: RoomMessage;
  /** A member's id, or `tenant` for every key. */
  shutsOut?: string;
}

export type ToRoom = RoomEntry | { type: "last-entry"; number: number };

export interface WebhookMessage {
  type: "webhook";
  id: string;
  url: string;
  /** In the vault, under the tenant's id. */
  secret: string;
  tenant: string;
  body: string;
  /** That of the event's run. */
  trace?: Trace | undefined;
}

export interface PushMessage {
  type: "push";
  target: PushTarget;
  holder: PartnerCredential;
  event: KeptUpdate | { task: KeptTask };
  /** The last of its exchange's entries that it tells of. */
  upTo: number;
  trace?: Trace | undefined;
}

export interface CancelMessage {
  type: "cancel";
  line: Line;
  tenant: string;
  /** If its id never came back, it is looked for by its context. */
  remoteTask: string | null;
  context: string;
  trace?: Trace | undefined;
}

/** An outbox row's message. Its destination is an object's address, an R2 key, or the id of a webhook, a push or a remote call. */
export type Message =
  | WorldMessage
  | Reseal
  | TenantMessage
  | AgentMessage
  | ToRoom
  | PoolMessage
  | WebhookMessage
  | PushMessage
  | CancelMessage
  | AnnexMessage
  | DeleteMessage
  | { type: "delete-bytes" };

/** Both ids are random and never used again, so an agent of the same name inherits nothing. */
export function agentAddress(world: string, member: string): string {
  return `${world}/${member}`;
}

export function roomAddress(world: string, room: string): string {
  return `${world}/${room}`;
}

/**
 * A world is found by its tenant's id and its own folded name, neither of which ever changes, so
 * a request needs no look-up in the tenant. Tokens and R2 keys also carry the world's random id,
 * so a name that is used again inherits nothing.
 */
export function worldAddress(tenant: string, foldedName: string): string {
  return `${tenant}/${foldedName}`;
}
