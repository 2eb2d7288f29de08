import { foldName } from "../../protocol/names.ts";
import type { Task } from "../../protocol/records/tasks.ts";
import type { Caller } from "../context.ts";
import { ownScopes, type Scope } from "../visibility.ts";

/** A tenant key sees everything, but the brief that it asks for is for whoever does the task. */
export function scopesFor(caller: Caller, task: Task | undefined): Scope[] {
  const own: Scope[] = caller.kind === "member" ? ownScopes(caller) : ["world", "shareable"];
  if (task) own.push(`run:${task.run}`, `task:${task.id}`);
  if (task?.role && caller.kind === "tenant") own.push(`role:${foldName(task.role)}`);
  if (!caller.confinedTo) return [...new Set(own)];
  const ofRun = own.filter((scope) => /^(run|task):/.test(scope));
  return [...new Set<Scope>(["shareable", `run:${caller.confinedTo}`, ...ofRun])];
}
