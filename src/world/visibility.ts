import { isWithin } from "../protocol/paths.ts";
import type { Caller } from "./context.ts";

export type Scope = `member:${string}` | `task:${string}`;

/** Who may see a record. An empty audience is everyone in the world. */
export interface Audience {
  /** Only callers within one of these. */
  scopes?: Scope[];
  /** Only roles that may read this artifact path. */
  path?: string;
}

/** The one rule for who sees what, on every route. A tenant key sees all of its world. */
export function canSee(caller: Caller, { scopes, path }: Audience): boolean {
  if (caller.kind === "tenant") return true;
  if (path !== undefined && !isWithin(path, caller.role.read)) return false;
  if (scopes === undefined || scopes.includes(`member:${caller.id}`)) return true;
  const { attempt } = caller;
  return (
    attempt !== undefined &&
    [attempt.task, attempt.judges].some((task) => task !== null && scopes.includes(`task:${task}`))
  );
}
