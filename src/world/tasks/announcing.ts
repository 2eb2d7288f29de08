import type { EventType } from "../../protocol/records/events.ts";
import type { Emitted, World } from "../context.ts";
import { type EventData, emit } from "../log/append.ts";
import type { TaskRow } from "./rows.ts";

type VerbOf<Subject extends string, Type> = Type extends `${Subject}.${infer Verb}` ? Verb : never;
type SharedVerb = VerbOf<"task", EventType> & VerbOf<"run", EventType>;

export function emitOn(
  world: World,
  task: TaskRow,
  type: EventType,
  data: EventData = {},
): Emitted {
  return emit(world, type, task.id, { run: task.run, data: { key: task.key, ...data } });
}

/** The root of a plan is not listed as a task, and the log too knows it only as its run. */
export function announce(
  world: World,
  task: TaskRow,
  verb: SharedVerb,
  data: EventData = {},
): void {
  if (task.kind === "group") emit(world, `run.${verb}`, task.id, { run: task.run, data });
  else emitOn(world, task, `task.${verb}`, data);
}
