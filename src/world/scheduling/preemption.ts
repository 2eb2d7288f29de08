import { quote } from "../../kernel/suggestions.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toMs } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import { mayNameTo } from "../confinement.ts";
import type { World } from "../context.ts";
import { memberById, memberView } from "../members/directory.ts";
import { roleAt } from "../tasks/addressing.ts";
import { interrupt } from "../tasks/interrupting.ts";
import { type TaskRow, taskRow } from "../tasks/rows.ts";
import { stopOver } from "../tasks/stopping.ts";
import { obstacleTo } from "./admission.ts";
import { ineligibility } from "./claims.ts";
import { closureFor, liveAttempts } from "./slots.ts";

const GRACE_MS = toMs(defaults.grace);

/** Makes room for an urgent task that no idle worker has taken, by stopping one lesser attempt, once. */
export function preempt(world: World, id: string): void {
  const urgent = taskRow(world, id);
  if (urgent.state !== "ready" || stopOver(world, urgent)) return;
  const victim = victimFor(world, urgent);
  if (victim) {
    const name = urgent.seal === null ? quote(urgent.key) : urgent.id;
    const reason = mayNameTo(world, id, victim.id)
      ? `The more urgent task ${name} needs its place.`
      : "A more urgent task needs its place.";
    interrupt(world, victim, {
      outcome: "preempted",
      reason,
      by: "world",
      at: world.now + GRACE_MS,
    });
    return;
  }
  // It looks again only while there is something that it could displace.
  if (liveAttempts(world, null, null) > 0) setTimer(world, "preempt", id, world.now + 2 * GRACE_MS);
}

/** The attempt of lowest priority, and then the newest, whose end would let the urgent task start. */
function victimFor(world: World, urgent: TaskRow): TaskRow | undefined {
  const obstacle = obstacleTo(world, urgent);
  const closure = closureFor(world, roleAt(world, urgent));
  if ([obstacle, closure].some((one) => one && one.reason !== "concurrency")) return undefined;
  const cap = world.info.charter.concurrency?.world;
  const isWorldFull = cap !== undefined && liveAttempts(world, null, null) >= cap;

  const lesser = world.sql.all<{ task: string; executor: string; concurrency_key: string | null }>(
    `SELECT a.task, a.executor, t.concurrency_key FROM attempts AS a INDEXED BY attempts_live
     CROSS JOIN tasks AS t ON t.id = a.task
     WHERE a.ended_at IS NULL AND a.interruption IS NULL AND t.stop_at IS NULL AND t.kind != 'room' AND t.priority < ?
     ORDER BY t.priority, a.started_at DESC, t.seq DESC`,
    urgent.priority,
  );
  const couldTakeIt = ({ executor }: { executor: string }) => {
    const member = memberById(world, executor);
    return member !== undefined && !ineligibility(world, memberView(member), urgent);
  };
  const found = obstacle
    ? lesser.find((one) => one.concurrency_key === urgent.concurrency_key)
    : (lesser.find(couldTakeIt) ?? (isWorldFull ? lesser[0] : undefined));
  return found && taskRow(world, found.task);
}
