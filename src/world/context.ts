import type { RuleInput, RuleOutput, WorldRuleName } from "../kernel/call.ts";
import type { Credential } from "../kernel/credentials.ts";
import type { Refusal } from "../kernel/refusal.ts";
import type { NotYet, Step } from "../kernel/step.ts";
import type { Tenancy } from "../kernel/tenancy.ts";
import { limits } from "../protocol/limits.ts";
import type { EventType } from "../protocol/records/events.ts";
import type { Member } from "../protocol/records/members.ts";
import type { Charter, RoleDraft, World as WorldRecord } from "../protocol/records/worlds.ts";
import type { Trace } from "../protocol/traces.ts";

export interface WorldInfo {
  id: string;
  tenant: string;
  name: string;
  epoch: string;
  version: number;
  createdAt: number;
  stopped: WorldRecord["stopped"];
  tenancy: Tenancy;
  template: WorldRecord["template"];
  charter: Charter;
}

/** Who an event is put down to, what allowed it, and what brought it about. */
export interface Agency {
  actor: string;
  authority: string;
  cause: string;
}

export interface Emitted {
  seq: number;
  type: EventType;
  subject: string;
  run: string | undefined;
}

export interface Cascade {
  /** Events that have yet to be reacted to. */
  unanswered: Emitted[];
  stepsLeft: number;
  /** Events, and topics that were woken, of which sleepers and webhooks have yet to be told. */
  untold: Emitted[];
  woken: Set<string>;
}

export function newCascade(): Cascade {
  return { unanswered: [], stepsLeft: limits.cascadeBatch, untold: [], woken: new Set() };
}

/** What a rule of the world works with. */
export interface World extends Step {
  info: WorldInfo;
  agency: Agency;
  /** The trace that the request came with, and the task within which it was made. */
  prompting?: { trace: Trace | undefined; task?: string | undefined };
  /** Shared by everything that one call or timer sets off. */
  cascade: Cascade;
  /** Runs the reactions to what has been emitted. It follows every rule, and may be called early. */
  react(): void;
}

/** The world acting by itself, because of an event. */
export function because(world: World, event: Emitted): World {
  return { ...world, agency: { actor: "world", authority: "world", cause: `event:${event.seq}` } };
}

export function authorityOf(caller: Caller): string {
  return caller.kind === "member" ? `role:${caller.role.name}` : "tenant";
}

export function asWorld(world: World): World {
  return { ...world, agency: { ...world.agency, actor: "world", authority: "world" } };
}

/** A role with nothing left out. */
export interface Role
  extends Pick<
    RoleDraft,
    "concurrency" | "stronger" | "instructions" | "minConfidence" | "broadcast"
  > {
  name: string;
  description: string | null;
  must: string[];
  mustNot: string[];
  reportsTo: string | null;
  operations: string[];
  read: string[];
  write: string[];
  assigns: string[];
}

export interface TenantCaller {
  kind: "tenant";
  id: string;
  credential: Credential;
  attempt?: undefined;
  /** Set while it is briefed on a task of a partner's run. */
  confinedTo?: string | undefined;
}

export interface MemberCaller {
  kind: "member";
  id: string;
  credential: Credential;
  member: Member & { generation: number };
  role: Role;
  /** The partner's run that it works in, beyond which it sees only what is shareable. */
  confinedTo?: string | undefined;
  /** The live attempt of its own that the call is made within. */
  attempt?: {
    id: string;
    task: string;
    run: string;
    /** The first of its run's line of retries. */
    firstRun: string;
    /** The task whose work it is to judge. */
    judges: string | null;
    /** The tasks above its own, the root of a plan aside. */
    above: string[];
    /** The blind seats that its task is, or lies below. */
    seal: string[];
  };
}

export type Caller = TenantCaller | MemberCaller;

export type Rule<Name extends WorldRuleName> = (
  world: World,
  caller: Caller,
  input: RuleInput<Name>,
) => RuleOutput<Name> | NotYet<RuleOutput<Name>> | Refusal;

/** For a rule whose operation admits only members. */
export function asMember(caller: Caller): MemberCaller {
  if (caller.kind !== "member") throw new Error("The operation let in a caller that is no member.");
  return caller;
}

export function nameOfCaller(caller: Caller): string {
  return caller.kind === "member" ? caller.member.name : "the tenant";
}

/** A tenant key has all the say that a person has. */
export function hasFinalSay(caller: Caller): boolean {
  return caller.kind === "tenant" || caller.member.kind === "person";
}
