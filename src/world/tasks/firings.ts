import { toTime } from "../../protocol/durations.ts";
import type { Firing } from "../../protocol/records/tasks.ts";
import type { World } from "../context.ts";
import { resultOf, taskRow } from "./rows.ts";
import { namedRun } from "./run-rows.ts";

/** What a run knows of the schedule that started it. */
export interface StoredFiring {
  id: string;
  name: string;
  owner: string;
  scheduledAt: number;
  missed: number;
  previous: string | null;
}

export function firingOf(world: World, run: string): StoredFiring | undefined {
  const { firing } = namedRun(world, run);
  return firing === null ? undefined : JSON.parse(firing);
}

export function firingView(world: World, run: string): Firing | null {
  const firing = firingOf(world, run);
  if (!firing) return null;
  const { name, scheduledAt, missed, previous } = firing;
  return {
    schedule: name,
    scheduledAt: toTime(scheduledAt),
    missed,
    previous: previous === null ? null : outcomeOf(world, previous),
  };
}

/** A run that has not ended shows no result, and so none that is sealed. */
function outcomeOf(world: World, run: string): Firing["previous"] {
  const { state, ended_at } = taskRow(world, run);
  if (ended_at === null) return { run, state: "running", result: null };
  const source = namedRun(world, run).result_from;
  return { run, state, result: source === null ? null : resultOf(world, source) };
}
