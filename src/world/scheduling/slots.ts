import { quote } from "../../kernel/suggestions.ts";
import { setTimer, timerAt } from "../../kernel/timers.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName } from "../../protocol/names.ts";
import type { Cause } from "../../protocol/records/why.ts";
import type { Role, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { wakeSlots } from "../tasks/queues.ts";

export interface Closure {
  reason: Cause["reason"];
  detail: string;
  until?: number;
}

/** Why no member of a role, or the given one, may start another attempt just now, whatever the task. */
export function closureFor(
  world: World,
  role: Role | undefined,
  member?: string,
): Closure | undefined {
  const { stopped, charter } = world.info;
  if (stopped)
    return { reason: "world_stopped", detail: `The world is stopped: ${stopped.reason}` };
  const until = role && roleHeldUntil(world, role.name);
  if (role && until) {
    return {
      reason: "role_held",
      detail: `A provider holds back the role ${quote(role.name)}.`,
      until,
    };
  }
  const { world: inWorld, agent: perAgent } = charter.concurrency ?? {};
  if (inWorld && liveAttempts(world, null, null) >= inWorld) return atCap("The world has", inWorld);
  if (role?.concurrency && liveAttempts(world, null, foldName(role.name)) >= role.concurrency) {
    return atCap(`The role ${quote(role.name)} has`, role.concurrency);
  }
  if (member && perAgent && liveAttempts(world, member, null) >= perAgent)
    return atCap("You have", perAgent);
  return undefined;
}

function atCap(whoHas: string, cap: number): Closure {
  return { reason: "concurrency", detail: `${whoHas} ${cap} live attempts, which is the cap.` };
}

/** A room's attempt, which is the world's own, takes no slot. */
export function liveAttempts(
  world: World,
  executor: string | null,
  foldedRole: string | null,
): number {
  // Only a plain equality lets the index skip other members' attempts.
  const query = `SELECT count(*) AS count FROM attempts INDEXED BY attempts_live
    WHERE ended_at IS NULL AND executor ${executor === null ? "!=" : "="} ? AND folded_role = coalesce(?, folded_role)`;
  return world.sql.one<{ count: number }>(query, executor ?? "world", foldedRole).count;
}

// A role's hold is its timer: it lasts for as long as that has not fired.

function roleHeldUntil(world: World, role: string): number | undefined {
  const read = () => timerAt(world, "role", foldName(role));
  const until = world.sql.kept("timers", `role ${role}`, read);
  return until !== undefined && until > world.now ? until : undefined;
}

export function holdRole(world: World, role: string, until: number): void {
  if (until <= (roleHeldUntil(world, role) ?? world.now)) return;
  setTimer(world, "role", foldName(role), until);
  emit(world, "role.held", role, { data: { until: toTime(until) } });
}

export function endRoleHolds(world: World): void {
  world.sql.run("DELETE FROM timers WHERE kind = 'role'");
  wakeSlots(world);
}
