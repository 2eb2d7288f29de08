import type { Step } from "../kernel/step.ts";
import { foldName } from "../protocol/names.ts";
import { isWithin } from "../protocol/paths.ts";
import { partnerRunOfScope } from "./confinement.ts";
import type { Caller, MemberCaller } from "./context.ts";
import { isWithinSeat, type Seal, stillSealed } from "./seals.ts";

/**
 * A role or a topic is named in its folded form. `about:TASK` lets nobody in: it says whose run a
 * record is part of, where no other scope of the record does.
 */
export type Scope =
  "world" | "shareable" | `${"member" | "task" | "run" | "role" | "topic" | "about"}:${string}`;

/** Who may see a record. An empty audience is everyone in the world. */
export interface Audience {
  /** Only callers within one of these. */
  scopes?: Scope[] | undefined;
  /** Only roles that may read this artifact path. */
  path?: string;
  /** Only callers within those of these seats that are still sealed. */
  seal?: Seal | undefined;
  /** Only callers within all of these seats, for good. */
  seats?: Seal | undefined;
}

/** The one rule for who sees what, on every route. A tenant key sees all of its world. */
export function canSee(step: Step, caller: Caller, audience: Audience): boolean {
  const { scopes = ["world"], path, seal = [], seats = [] } = audience;
  if (!scopes.includes("shareable") && !isOwnRun(step, caller, scopes)) return false;
  if (caller.kind === "tenant") return true;
  if (path !== undefined && !isWithin(path, caller.role.read)) return false;
  if (!seats.every((seat) => isWithinSeat(step, caller, seat))) return false;
  if (!isUnsealedTo(step, caller, seal)) return false;
  const own = ownScopes(caller);
  return (
    scopes.some((scope) => own.includes(scope)) ||
    scopes.some((scope) => scope.startsWith("run:") && oversees(step, caller, scope.slice(4))) ||
    scopes.some((scope) => scope.startsWith("topic:") && topicsOf(step, caller.id).includes(scope))
  );
}

/** The part of the rule that is about blind work. */
export function isUnsealedTo(step: Step, caller: Caller, seal: Seal): boolean {
  return (
    caller.kind === "tenant" ||
    stillSealed(step, seal).every((seat) => isWithinSeat(step, caller, seat))
  );
}

/** Whether a record of these scopes is part of the run that the caller is confined to, if to any. */
export function isOwnRun(step: Step, { confinedTo }: Caller, scopes: Scope[] = []): boolean {
  return (
    confinedTo === undefined ||
    scopes.some((scope) => partnerRunOfScope(step, scope) === confinedTo)
  );
}

/** The audience of what is open to the world and is part of a task's run, as the task itself is. */
export function aboutTask(task: string | null): Audience {
  return task === null ? {} : { scopes: ["world", `about:${task}`] };
}

/** To all but a confined caller, the two widest scopes are one. */
export const isWorldWide = (scope: Scope) => scope === "world" || scope === "shareable";

/** The scopes that the caller is within by who it is and where it stands. */
export function ownScopes({ id, role, attempt }: MemberCaller): Scope[] {
  const scopes: Scope[] = ["world", "shareable", `member:${id}`, `role:${foldName(role.name)}`];
  if (attempt) scopes.push(`run:${attempt.run}`, `task:${attempt.task}`);
  if (attempt && attempt.firstRun !== attempt.run) scopes.push(`run:${attempt.firstRun}`);
  if (attempt?.judges) scopes.push(`task:${attempt.judges}`);
  return scopes;
}

export function topicsOf(step: Step, member: string): Scope[] {
  const rows = step.sql.all<{ topic: string }>(
    "SELECT topic FROM subscriptions WHERE member = ?",
    member,
  );
  return rows.map(({ topic }) => `topic:${topic}` as const);
}

/** A run is also open to people, to its maker and, by their own tokens, to those at work in it. */
function oversees(step: Step, caller: MemberCaller, run: string): boolean {
  if (caller.member.kind === "person") return true;
  if (caller.attempt) return false;
  const query = `SELECT 1 FROM tasks WHERE id = ?1 AND created_by = ?2
    UNION ALL SELECT 1 FROM attempts INDEXED BY attempts_live CROSS JOIN tasks ON tasks.id = task
    WHERE executor = ?2 AND attempts.ended_at IS NULL AND run = ?1 LIMIT 1`;
  return step.sql.first(query, run, caller.id) !== undefined;
}

/** A scope's audience, with those who see the record whatever its scope. */
export function scopesOf(scope: Scope, ...members: string[]): Scope[] | undefined {
  return scope === "world" ? undefined : [scope, ...members.map((id) => `member:${id}` as const)];
}
