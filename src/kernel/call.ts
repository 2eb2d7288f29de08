import type { OperationName, OperationOf, Output, Parsed } from "../protocol/catalogue.ts";
import type { Artifact } from "../protocol/records/artifacts.ts";
import type { Message } from "../protocol/records/mail.ts";
import type { Recollection, Situation } from "../protocol/records/resume.ts";
import type { Transcript } from "../protocol/records/rooms.ts";
import type { Problem } from "../protocol/refusals.ts";
import type { Trace } from "../protocol/traces.ts";
import type { Page } from "../protocol/values.ts";
import type { Credential } from "./credentials.ts";
import type { PartnerStages } from "./exchanges.ts";
import type { HostingProblem, Orders, StoredKey } from "./hosting.ts";
import type { TenantMovingStages, WorldMovingStages } from "./moving/stages.ts";
import type { PoolStages } from "./pools.ts";
import type { RedactionPolicy } from "./redaction.ts";
import type { Answer } from "./refusal.ts";
import type { RemoteStages } from "./remotes/stages.ts";

export interface StoredBytes {
  sha256: string;
  size: number;
  lines: number;
}

/** An object that a world says is in R2. */
export interface ExpectedFile {
  key: string;
  subject: string;
  /** Left out of a bundle, whose size and checksum are not recorded. */
  bytes?: Omit<StoredBytes, "lines">;
  /** Set on a bundle of events. */
  isLog?: true;
}

export interface Upload {
  id: string;
  key: string;
  /** What to take out of a text; null if the charter leaves artifacts as they are. */
  redaction: RedactionPolicy | null;
}

export interface Uploaded {
  upload: string | null;
  contentType: string;
  /** The checksum of what arrived. That in `bytes` is of what was stored. */
  received: string;
  bytes: StoredBytes;
  redactions: number | null;
  /** The start of a text, for search. */
  text: string | null;
}

/** The world's word that a member may use its own object, with where the member stands. */
export interface Pass {
  address: string;
  member: string;
  /** What its R2 keys start with. */
  folder: string;
  role: string;
  stage: string | null;
  task: string | null;
  attempt: string | null;
  /** Whether it works for a partner, and so is shown nothing that it kept from other tasks. */
  isConfined: boolean;
  /** The world's last event. */
  seq: number;
  /** Set if its attempt has ended, so that it is good only for a write's first answer. */
  isForRepeat?: true;
}

/** The world's word that a caller may read a room, as that stood at its entry `entries`. */
export interface RoomPass {
  address: string;
  room: string;
  /** The world's name. */
  world: string;
  /** A member's id, or `tenant`. */
  reader: string;
  name: string;
  entries: number;
  floor: string | null;
  isClosed: boolean;
}

interface RoomStages {
  /** It waits for the entries that the pass counts and, with `waits`, for more. */
  "transcript.read": [Parsed<"rooms.messages"> & { pass: RoomPass; waits: boolean }, Transcript];
}

/** An input whose secret the service has put in the vault. One that was not given is made up. */
type WithSecret<Name extends OperationName> = Omit<Parsed<Name>, "secret"> & {
  secret: string;
  isGiven: boolean;
  /** The vault's keys. A stored secret under none of them is lost, and is replaced. */
  vaultKeys: string[];
};

export type MountSource = Omit<Parsed<"mounts.put">, "credentials"> & {
  credentials: string | null;
};

/** Where a member stands as it calls a tool. */
export interface Attendance {
  attempt: string | null;
  /** Its live attempts, if the call named none. */
  held: { attempt: string; task: string }[];
  kinds: Parsed<"claims.create">["kinds"];
  /** Set if the attempt is on a cue. */
  room?: string | undefined;
  stop: Output<"attempts.heartbeat">["stop"];
  urgent: Message[];
}

interface AgentStages {
  "scratch.open": Stages["upload.open"];
  "scratch.close": Stages["upload.close"];
  "scratch.read": [Parsed<"artifacts.get">, { artifact: Artifact; key: string }];
  "scratch.list": [Parsed<"artifacts.list">, Page<Artifact>];
  /** `seq` is where the world stood at the checkpoint. */
  "resume.recall": [{ tokens: number }, Recollection & { seq: number | null }];
}

/** The steps of operations that also touch R2 or a second object. No route leads to one. */
interface Stages {
  /** Answers null if the idempotency key is known, since then nothing need be stored. */
  "upload.open": [Parsed<"artifacts.put">, Upload | null];
  "upload.close": [Parsed<"artifacts.put"> & Uploaded, Artifact];
  /** The bytes are in R2 under `key`, or are `text`. */
  "download.open": [
    Parsed<"artifacts.get">,
    { artifact: Artifact } & ({ key: string } | { text: string }),
  ];
  /** `overRate` is set if the tenant's rate limit has refused the claim in `next`. */
  "attempts.submit": [
    Parsed<"attempts.submit"> & { overRate?: Problem | undefined },
    Output<"attempts.submit">,
  ];
  /** It only takes the caller along the write path, of the tenant or the world, to see if that refuses. */
  "caller.check": [object, null];
  "ticket.redeem": [{ id: string; expiresAt: number }, null];
  "links.redeem": [{ id: string; expiresAt: number }, Output<"links.redeem">];
  "world.await": [{ id: string; wait: string }, boolean];
  /** `key` is the vault's present one. */
  "tenants.reseal": [
    Parsed<"tenants.reseal"> & { key: string; isWaiting?: true },
    Output<"tenants.reseal">,
  ];
  "pass.issue": [object, Pass];
  "pass.repeat": [{ attempt: string }, Pass];
  "resume.situate": [{ tokens: number; seq: number | null }, Situation];
  "tools.attend": [{ tool: string }, Attendance];
  "hosting.put": [
    Omit<Parsed<"hosting.put">, "apiKey" | "mcpKeys"> & {
      forModel: StoredKey | undefined;
      forServers: [name: string, StoredKey][];
    },
    Output<"hosting.put">,
  ];
  "hosting.open": [object, Orders<StoredKey> | null];
  "hosting.report": [{ problem: HostingProblem | null; version: number | undefined }, null];
  "room.admit": [{ id: string }, RoomPass];
  /** An answer is kept for a repeat, so this one has none of the words. */
  "rooms.say": [Parsed<"rooms.say">, Omit<Output<"rooms.say">, "content" | "propose">];
  "worlds.verify": [Parsed<"worlds.verify">, Output<"worlds.verify"> & { files: ExpectedFile[] }];
  "mount.open": [{ path: string }, MountSource];
  "tenantWebhook.put": [WithSecret<"tenantWebhook.put">, Output<"tenantWebhook.put">];
  "pools.get": [Parsed<"pools.get">, Omit<Output<"pools.get">, "worldsWaiting">];
  /** Each gives the cause of the message that tells the world. */
  "templates.follow": [{ name: string; world: string }, { id: string }];
  "templates.unfollow": [{ world: string }, { id: string }];
  "mounts.put": [MountSource, Output<"mounts.put">];
  "webhooks.put": [WithSecret<"webhooks.put">, Output<"webhooks.put">];
  "triggers.put": [WithSecret<"triggers.put">, Output<"triggers.put">];
}

type Staged = Stages &
  AgentStages &
  RoomStages &
  PartnerStages &
  RemoteStages &
  PoolStages &
  TenantMovingStages &
  WorldMovingStages;

export type RuleName =
  | Exclude<
      OperationName,
      | "artifacts.put"
      | "artifacts.get"
      | "me.resume"
      | "rooms.messages"
      | "tools.call"
      | "calls.batch"
      | "tokens.renew"
      | "pools.claim"
      | "exports.read"
      | "imports.append"
    >
  | keyof Staged;
export type TenantRuleName =
  (OperationOf<"tenant"> & RuleName) | "world.await" | "caller.check" | keyof TenantMovingStages;
export type AgentRuleName = OperationOf<"agent"> | keyof AgentStages;
export type PartnerRuleName = "partners.me" | keyof PartnerStages;
export type WorldRuleName =
  | "caller.check"
  | Exclude<
      RuleName,
      TenantRuleName | AgentRuleName | PartnerRuleName | keyof RoomStages | keyof PoolStages
    >;

export type RuleInput<Name extends RuleName> = Name extends keyof Staged
  ? Staged[Name][0]
  : Parsed<Name & OperationName>;
export type RuleOutput<Name extends RuleName> = Name extends keyof Staged
  ? Staged[Name][1]
  : Output<Name & OperationName>;

/** A request as it reaches an object: its signature checked and its input parsed. */
export interface Call {
  credential: Credential;
  /** What the caller asked for, and must be permitted. */
  operation: OperationName;
  rule: RuleName;
  input: object;
  /** The attempt that the caller named. */
  attempt?: string | undefined;
  /** On a call to an agent. */
  pass?: Pass | undefined;
  /** With no fingerprint, the call only asks whether the key is known. */
  idempotency?: { key: string; fingerprint?: string } | undefined;
  /** Set if it counts against the rate limits. */
  isPaced?: boolean;
  /** Set if the call may wait. The id lets a caller that has gone be forgotten. */
  wait?: { ms: number; id: string } | undefined;
  /** What a failure is logged under. */
  requestId?: string | undefined;
  /** For any run that it starts. */
  trace?: Trace | undefined;
}

/** The answer to a paced call also says how many requests a minute its tenant may make; null for any. */
export type PacedAnswer = Answer<unknown> & { tenantRate?: number | null | undefined };
