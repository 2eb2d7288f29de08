import { refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { foldName } from "../../protocol/names.ts";
import { name as nameSchema, SCOPE } from "../../protocol/values.ts";
import { checkUnconfined } from "../confinement.ts";
import type { Caller, World } from "../context.ts";
import { isOwnRun, type Scope } from "../visibility.ts";
import { knownRole } from "./roles.ts";

/** The run and task that a bare `run` or `task` stands for. */
export interface Place {
  run?: string | null | undefined;
  task?: string | null | undefined;
}

interface Naming {
  place?: Place | undefined;
  field?: string;
}

/** The scope that the field `scope` names, as it is stored. A confined caller's world is its run. */
export function resolveScope(
  world: World,
  caller: Caller,
  text: string,
  { place = caller.attempt, field = "scope" }: Naming = {},
): Scope {
  if (text === "shareable") return text;
  const [, kind, named] = SCOPE.exec(text) ?? [];
  if (kind === "role") {
    checkUnconfined(caller, "use a role's scope", "Use run or task.");
    const role = named ?? (caller.kind === "member" ? caller.role.name : "");
    if (!nameSchema.safeParse(role).success)
      refuseField("unacceptable", field, "must name the role, as role:NAME");
    return `role:${foldName(knownRole(world.info.charter, role, field).name)}`;
  }
  if (kind !== "run" && kind !== "task")
    return caller.confinedTo ? `run:${caller.confinedTo}` : "world";

  const id = named ?? place?.[kind];
  if (!id) {
    const message = `is ${kind}, and the call is within no attempt; make it within one, or write ${kind}:ID`;
    refuseField("unacceptable", field, message);
  }
  const found = world.sql.first<{ run: string }>("SELECT run FROM tasks WHERE id = ?", id);
  const scope = `${kind}:${id}` as const;
  if (found && (kind === "task" || found.run === id) && isOwnRun(world, caller, [scope]))
    return scope;
  refuseField("not_found", field, `names ${quote(id)}, which is not the id of a ${kind}`);
}

/** As `resolveScope`, for a record that the caller writes. */
export function scopeToWrite(world: World, caller: Caller, text: string, naming?: Naming): Scope {
  if (text === "shareable")
    checkUnconfined(caller, "write in the scope shareable", "Leave out scope.");
  return resolveScope(world, caller, text, naming);
}
