import { toMs, toTime } from "../../protocol/durations.ts";
import { nameOfCaller, type Rule } from "../context.ts";
import { emit } from "../log/append.ts";
import { worldFor } from "../members/charter.ts";
import { endRoleHolds } from "../scheduling/slots.ts";
import { RUNNING } from "../tasks/attempt-rows.ts";
import { interrupt } from "../tasks/interrupting.ts";
import { taskRow } from "../tasks/rows.ts";

/** Nothing ends and nothing is lost: tasks go back to their queues, and wait there. */
export const stopWorld: Rule<"worlds.stop"> = (world, caller, input) => {
  const reason = input.reason ?? `Stopped by ${nameOfCaller(caller)}.`;
  const stopped = world.info.stopped ?? { reason, by: caller.id, at: toTime(world.now) };
  world.sql.run("UPDATE world SET stopped = ?", JSON.stringify(stopped));
  emit(world, "world.stopped", world.info.id);

  const at = world.now + toMs(input.grace);
  const interruption = {
    outcome: "interrupted",
    reason: `The world is stopped: ${reason}`,
    by: caller.id,
    at,
  } as const;
  for (const { id } of world.sql.all<{ id: string }>(
    `SELECT tasks.id FROM ${RUNNING} WHERE kind != 'room' ORDER BY seq`,
  )) {
    interrupt(world, taskRow(world, id), interruption);
  }
  return worldFor(caller, { ...world.info, stopped });
};

export const resumeWorld: Rule<"worlds.resume"> = (world, caller) => {
  world.sql.run("UPDATE world SET stopped = NULL");
  endRoleHolds(world);
  emit(world, "world.resumed", world.info.id);
  return worldFor(caller, { ...world.info, stopped: null });
};
