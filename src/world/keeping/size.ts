import { toTime } from "../../protocol/durations.ts";
import type { Rule, World } from "../context.ts";
import {
  announcedFullness,
  fullnessAt,
  fullnessOf,
  isFuller,
  thresholdsOf,
  waysToMakeRoom,
} from "../fullness.ts";
import { movedThrough } from "../log/rows.ts";
import { raise } from "../mail/alerts.ts";
import { nextMoveAt } from "./ageing.ts";

/** A world must shrink well below a threshold before crossing it is news again. */
const MARGIN = 1.1;

export const getSize: Rule<"worlds.size"> = (world) => {
  const bytes = world.sql.size();
  const moved = world.sql.one<{ tasks: number; bytes: number }>(
    "SELECT moved_tasks AS tasks, moved_bytes AS bytes FROM world",
  );
  return {
    state: fullnessOf(world),
    bytes,
    ...thresholdsOf(world),
    moved: { events: movedThrough(world), ...moved },
    nextMoveAt: toTime(nextMoveAt(world)),
  };
};

/** Raises one alert for each threshold that the world grows past. */
export function watchSize(world: World): void {
  const bytes = world.sql.size();
  const told = announcedFullness(world);
  const [state, withMargin] = [fullnessAt(world, bytes), fullnessAt(world, bytes * MARGIN)];
  if (isFuller(told, withMargin)) world.sql.run("UPDATE world SET fullness = ?", withMargin);
  if (!isFuller(state, told)) return;

  world.sql.run("UPDATE world SET fullness = ?", state);
  const outlook =
    state === "full"
      ? "refuses new work"
      : `will refuse new work from ${thresholdsOf(world).fullAt}`;
  raise(world, {
    reason: state === "full" ? "world_full" : "size_warning",
    subject: world.info.id,
    name: world.info.name,
    text: `The world holds ${bytes} bytes, and ${outlook}. ${waysToMakeRoom(world)}`,
  });
}
