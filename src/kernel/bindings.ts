import type { LostSecret } from "../protocol/records/archives.ts";
import type { Call, PacedAnswer } from "./call.ts";
import type { Batch } from "./frames.ts";
import type { Target } from "./masking.ts";
import type { AgentMessage, TenantMessage, ToRoom, WorldMessage } from "./messages.ts";
import type {
  AnnexMessage,
  DeleteMessage,
  Home,
  RowPlace,
  SnapshotPage,
  StagedLine,
} from "./moving/stages.ts";
import type { PoolMessage } from "./pools.ts";
import type { Answer } from "./refusal.ts";
import type { Place, Scrubbed } from "./scrubbing.ts";

/** What every object offers over RPC. Errors do not survive RPC, so refusals come back as data. */
export interface ObjectStub {
  call(call: Call): Promise<PacedAnswer>;
  abandon(waitId: string): Promise<void>;
  /** Masks a secret in one batch of its rows. */
  scrub(target: Target, from: Place | null): Promise<Answer<Scrubbed>>;
  /** Does some of the object's deletion, and says whether that was all. */
  destroy(message: DeleteMessage): Promise<boolean>;
}

/** An object that travels in a world's archive. */
export interface MovableStub extends ObjectStub {
  readSnapshot(id: string, after: RowPlace | undefined): Promise<Answer<SnapshotPage>>;
  stage(line: StagedLine): Promise<Answer<unknown>>;
}

export interface AnnexStub extends MovableStub {
  takeSnapshot(id: string): Promise<Answer<unknown>>;
  /** Follows its last line. */
  settle(home: Home, id: string): Promise<Answer<unknown>>;
  hear(message: AnnexMessage): Promise<Answer<unknown>>;
}

export interface TenantStub extends ObjectStub {
  /** For a request that names the tenant and has no token. */
  findId(): Promise<Answer<string | undefined>>;
  receive(message: TenantMessage): Promise<Answer<unknown>>;
  origins(): Promise<Answer<string[] | undefined>>;
  isDeleted(): Promise<boolean>;
  /** Passes a `tenants.create` on to the right jurisdiction, one at a time. */
  create(foldedName: string, call: Call): Promise<Answer<unknown>>;
}

export interface WorldStub extends MovableStub {
  /** Does some of what follows an archive's last line. Once that is all, it gives the lost secrets. */
  settle(home: Home, fileBytes: number): Promise<Answer<LostSecret[] | undefined>>;
  receive(message: WorldMessage): Promise<Answer<unknown>>;
  reseal(key: string): Promise<Answer<unknown>>;
  /** Those that its tenant has named, if the world exists. */
  origins(): Promise<Answer<string[] | undefined>>;
  /** Gives the reply's body. */
  batch(batch: Batch): Promise<Answer<string>>;
  /** Opens a socket: for calls with a `SOCKET_ENTRANCE` header, or for the `events.list` call in `SOCKET_CALL`. */
  fetch(request: Request): Promise<Response>;
}

export interface AgentStub extends AnnexStub {
  receive(message: AgentMessage): Promise<Answer<unknown>>;
}

export interface RoomStub extends AnnexStub {
  receive(message: ToRoom): Promise<Answer<unknown>>;
  fetch(request: Request): Promise<Response>;
}

export interface PoolStub extends ObjectStub {
  receive(message: PoolMessage): Promise<Answer<unknown>>;
}

export const SOCKET_CALL = "sharedworld-call";

/** The bindings in wrangler.toml, and the two secrets. */
export interface Bindings {
  WORLDS: { getByName(address: string): WorldStub };
  AGENTS: { getByName(address: string): AgentStub };
  ROOMS: { getByName(address: string): RoomStub };
  POOLS: { getByName(address: string): PoolStub };
  TENANTS: { getByName(foldedName: string): TenantStub };
  ARTIFACTS: R2Bucket;
  /** Binding one of these offers its jurisdiction to tenants. */
  ARTIFACTS_EU?: R2Bucket;
  ARTIFACTS_US?: R2Bucket;
  ARTIFACTS_FEDRAMP?: R2Bucket;
  CONSOLE: Pick<Fetcher, "fetch">;
  TOKEN_SECRET?: string;
  /** Set during a rotation: what it signed or sealed still holds. */
  PREVIOUS_TOKEN_SECRET?: string;
  OPERATOR_TOKEN?: string;
  /** Where outsiders reach the service, if that is not where a request says it was sent. */
  PUBLIC_ORIGIN?: string;
  /** Which requests are logged: `error`, `warn` or `info`. */
  LOG_LEVEL?: string;
  /** "true" on the local server alone: webhooks and mounts may then reach this machine. */
  ALLOW_LOOPBACK?: string;
}
