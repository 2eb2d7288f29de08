import { Refusal } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import { authorityOf, type MemberCaller, type World } from "../context.ts";
import { standIn } from "../members/callers.ts";
import { mayCall } from "../members/roles.ts";
import { admit } from "../scheduling/admission.ts";
import { claim, ineligibility, startAttempt } from "../scheduling/claims.ts";
import { closureFor } from "../scheduling/slots.ts";
import type { TaskRow } from "../tasks/rows.ts";
import { CALL_PREFIX } from "./rows.ts";

/** An alarm can be a minute late, and a restart must not cost the attempt. */
export const LEASE = "5m";

/** The member as it is in no partner's run, whatever it holds. */
export function freeMember(world: World, id: string): MemberCaller | undefined {
  const member = standIn(world, id);
  return member?.kind === "member" ? member : undefined;
}

/** Claims a task for a remote agent, and records the call in the same step. Says whether there was one. */
export function claimFor(world: World, caller: MemberCaller): boolean {
  if (!mayCall(caller.role, "claims.create")) return false;
  const claimed = claim(world, caller, { kinds: ["work"], lease: LEASE });
  if (claimed instanceof NotYet || claimed instanceof Refusal || !claimed.task) return false;
  // Another remote agent's call on it is closed by the reaction to the claim.
  world.react();
  openCall(world, caller, claimed.task.id);
  return true;
}

/** Gives an answered task back to the remote agent that asked, before any waiting claim can take it. */
export function resumeCall(world: World, member: string, task: TaskRow): void {
  const caller = freeMember(world, member);
  if (!caller || closureFor(world, caller.role, member)) return;
  if (ineligibility(world, caller.member, task) || !admit(world, task)) return;
  const agency = { ...world.agency, actor: member, authority: authorityOf(caller) };
  startAttempt({ ...world, agency }, caller, task, LEASE);
  openCall(world, caller, task.id);
}

function openCall(world: World, { id }: MemberCaller, task: string): void {
  world.sql.run(
    `INSERT INTO remote_calls (task, id, member, due_at) VALUES (?, ?, ?, ?)
     ON CONFLICT (task) DO UPDATE SET due_at = excluded.due_at, troubled_at = NULL`,
    ...[task, world.newId(CALL_PREFIX), id, world.now],
  );
}
