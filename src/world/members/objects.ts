import type { Pass } from "../../kernel/call.ts";
import { agentAddress, worldAddress } from "../../kernel/messages.ts";
import { post } from "../../kernel/outbox.ts";
import { refuse } from "../../kernel/refusal.ts";
import { foldName } from "../../protocol/names.ts";
import type { MemberCaller, Rule, World } from "../context.ts";
import { lastSeq } from "../log/append.ts";
import { memberById } from "./directory.ts";
import { credentialOf } from "./membership.ts";

// What the world does for a member's own object: admits calls to it, sets its alarm, summons it and erases it.

export type AgentTimer = "sleep" | "schedule";

const addressOf = (world: World, member: string) => agentAddress(world.info.id, member);

export const issuePass: Rule<"pass.issue"> = (world, caller) => {
  if (caller.kind === "tenant")
    refuse("wrong_caller", "scratch/ is each agent's own, and a tenant key has none. Use shared/.");
  return passFor(world, caller);
};

/** A pass with which the member's object may come to exist. */
export function passFor(world: World, caller: MemberCaller): Pass {
  world.sql.run("UPDATE members SET has_object = 1 WHERE id = ? AND NOT has_object", caller.id);
  return passOf(world, caller);
}

export function passOf(world: World, { id, member, attempt, confinedTo }: MemberCaller): Pass {
  return {
    ...{
      address: addressOf(world, id),
      member: id,
      folder: `${world.info.tenant}/${world.info.id}`,
    },
    ...{
      role: member.role,
      stage: member.stage,
      task: attempt?.task ?? null,
      attempt: attempt?.id ?? null,
    },
    isConfined: confinedTo !== undefined,
    seq: lastSeq(world),
  };
}

/** Whether the service runs it: with a model, or by calling a remote agent. */
export function isHosted(world: World, member: string): boolean {
  const query =
    "SELECT 1 FROM hostings WHERE member = ?1 UNION SELECT 1 FROM remotes WHERE member = ?1";
  return world.sql.first(query, member) !== undefined;
}

/** Has its object take a turn, if the service runs it. */
export function summon(world: World, id: string): void {
  const member = isHosted(world, id) ? memberById(world, id) : undefined;
  if (member?.state !== "active") return;
  world.sql.run("UPDATE members SET has_object = 1 WHERE id = ? AND NOT has_object", id);
  const credential = credentialOf(world, member);
  post(world, addressOf(world, id), { type: "summon", credential }, id);
}

/** Sets, moves or, with no time, clears a timer that rings on the member's own alarm. */
export function setAgentTimer(
  world: World,
  member: string,
  kind: AgentTimer,
  subject: string,
  at: number | null,
): void {
  if (at === null)
    world.sql.run(
      "DELETE FROM agent_timers WHERE member = ? AND kind = ? AND subject = ?",
      member,
      kind,
      subject,
    );
  else
    world.sql.run(
      "INSERT OR REPLACE INTO agent_timers VALUES (?, ?, ?, ?)",
      member,
      kind,
      subject,
      at,
    );
  setAlarm(world, member);
}

/** Its object is told only the earliest time, and only when that changes. */
export function setAlarm(world: World, member: string): void {
  const { at } = world.sql.one<{ at: number | null }>(
    "SELECT min(due_at) AS at FROM agent_timers WHERE member = ?",
    member,
  );
  const changed = world.sql.first<{ version: number }>(
    `UPDATE members SET alarm_at = ?1, alarm_version = alarm_version + 1, has_object = 1
     WHERE id = ?2 AND alarm_at IS NOT ?1 RETURNING alarm_version AS version`,
    at,
    member,
  );
  if (!changed) return;
  const home = worldAddress(world.info.tenant, foldName(world.info.name));
  post(
    world,
    addressOf(world, member),
    { type: "set-alarm", ...changed, at, member, home },
    member,
  );
}

/** The timers that are due once the alarm for `at` has rung. A ring that comes twice finds none. */
export function takeDueTimers(world: World, member: string, at: number) {
  world.sql.run("UPDATE members SET alarm_at = NULL WHERE id = ? AND alarm_at = ?", member, at);
  const query = "DELETE FROM agent_timers WHERE member = ? AND due_at <= ? RETURNING kind, subject";
  return world.sql.all<{ kind: AgentTimer; subject: string }>(query, member, world.now);
}

export function eraseObject(world: World, member: string): void {
  world.sql.run("DELETE FROM agent_timers WHERE member = ?", member);
  if (memberById(world, member)?.has_object)
    post(world, addressOf(world, member), { type: "erase" }, member);
}
