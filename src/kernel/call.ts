import type { OperationName, OperationOf, Output, Parsed } from "../protocol/catalogue.ts";
import type { Artifact } from "../protocol/records/artifacts.ts";
import type { Credential } from "./credentials.ts";

export interface StoredBytes {
  sha256: string;
  size: number;
  lines: number;
}

/** The steps of operations that also touch R2 or a second object. No route leads to one. */
interface Stages {
  /** Answers null if the idempotency key is known, since then nothing need be stored. */
  "upload.open": [Parsed<"artifacts.put">, { id: string; key: string } | null];
  "upload.close": [
    Parsed<"artifacts.put"> & { contentType: string; upload: string | null; bytes: StoredBytes },
    Artifact,
  ];
  /** Answers null if there is nothing to read: a refusal would roll back the note of the read. */
  "download.open": [Parsed<"artifacts.get">, { artifact: Artifact; key: string } | null];
  "ticket.redeem": [{ id: string; expiresAt: number }, null];
  "world.await": [{ id: string; wait: string }, boolean];
}

export type RuleName = Exclude<OperationName, "artifacts.put" | "artifacts.get"> | keyof Stages;
export type TenantRuleName = OperationOf<"tenant"> | "world.await";
export type WorldRuleName = Exclude<RuleName, TenantRuleName>;

export type RuleInput<Name extends RuleName> = Name extends keyof Stages
  ? Stages[Name][0]
  : Parsed<Name & OperationName>;
export type RuleOutput<Name extends RuleName> = Name extends keyof Stages
  ? Stages[Name][1]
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
  /** With no fingerprint, the call only asks whether the key is known. */
  idempotency?: { key: string; fingerprint?: string } | undefined;
  /** Set if the call may wait. The id lets a caller that has gone be forgotten. */
  wait?: { ms: number; id: string } | undefined;
}
