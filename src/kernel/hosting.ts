import type { Input, OperationName, Output, Parsed } from "../protocol/catalogue.ts";
import type { Hosting, HostingSettings } from "../protocol/records/hosting.ts";
import type { Pass } from "./call.ts";

/** A secret in the vault. The mark tells whether one that is given again is the same. */
export interface StoredKey {
  sealed: string;
  mark: string;
}

export interface RemoteServer<Key = string> {
  name: string;
  url: string;
  tools: string[] | undefined;
  key: Key | undefined;
}

/** All that the world says of a hosted agent, afresh for each of its turns. */
export interface Orders<Key = string> {
  settings: HostingSettings;
  version: number;
  key: Key | undefined;
  kinds: Parsed<"claims.create">["kinds"];
  /** Those that its role may use, and those of any sub-agent that it is acting as. */
  servers: RemoteServer<Key>[];
  problem: HostingProblem | null;
  pass: Pass;
}

export type HostingProblem = Pick<NonNullable<Hosting["problem"]>, "detail" | "retryAt">;

/** The service, as a hosted agent is handed it. Each call is the member's own, and refuses by throwing. */
export interface Service {
  /** Null if it is no longer hosted. */
  orders(): Promise<Orders | null>;
  /** It is of the settings that `orders` last gave. */
  report(problem: HostingProblem | null): Promise<unknown>;
  /** A turn for a member that is a remote agent. Gives the time of the next, or null for none. */
  callRemote(): Promise<number | null>;
  call<Name extends OperationName>(
    operation: Name,
    input: Input<Name>,
    options?: { attempt?: string; idempotencyKey?: string },
  ): Promise<Output<Name>>;
}
