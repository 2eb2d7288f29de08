import type { RuleInput, RuleOutput } from "../../kernel/call.ts";
import type { PoolCredential } from "../../kernel/credentials.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { NotYet } from "../../kernel/step.ts";
import type { Pool } from "../../protocol/records/pools.ts";
import { claimWithBrief } from "../brief/briefing.ts";
import { authorityOf, type World } from "../context.ts";
import { standIn } from "../members/callers.ts";
import { memberView } from "../members/directory.ts";
import { changeMember } from "../members/membership.ts";
import { byUrgency, mostUrgent } from "../scheduling/claims.ts";
import { closureFor } from "../scheduling/slots.ts";
import { queuesOf } from "../tasks/queues.ts";
import { type TaskRow, taskRow } from "../tasks/rows.ts";
import { msUntilRested } from "../usage/quotas.ts";
import { findPool, hintAfterClaim, lastHint, tellAgainBy } from "./hinting.ts";
import { openRoles, readyKinds } from "./ready.ts";
import { addSlot, findSlot, idleUnnamed, isBusy, keepUntil, type Slot } from "./slots.ts";

type Claiming = RuleInput<"pool.claim">;
type Claimed = RuleOutput<"pool.claim">;

/** The pool's own object has checked its token. */
export interface PoolCaller {
  kind: "pool";
  id: string;
}

export const poolCallerOf = ({ pool }: PoolCredential): PoolCaller => ({ kind: "pool", id: pool });

/** A claim with nothing is `NotYet`, so that its idempotency key stays free. */
export function claimForPool(
  world: World,
  { id }: PoolCaller,
  input: Claiming,
): Claimed | NotYet<Claimed> {
  const pool = findPool(world, id);
  // A worker that took a task here would spend its time waiting for the world's rate limit.
  const restMs = msUntilRested(world);
  const claim = pool && restMs === 0 ? firstClaim(world, pool, input) : undefined;
  if (pool && restMs > 0) tellAgainBy(world, pool, world.now + restMs);
  world.react();
  const hint = pool ? hintAfterClaim(world, pool, claim ? [] : input.kinds) : lastHint(world);
  return claim
    ? { claim: { ...claim, world: world.info.name }, hint }
    : new NotYet({ claim: { attempt: null }, hint }, []);
}

/** A claim that names no slot is made as any that is free to take a task, or else as a new one. */
function firstClaim(world: World, pool: Pool, input: Claiming) {
  const [role] = openRoles(world, pool);
  if (!role || readyKinds(world, pool, input.kinds).length === 0) return undefined;
  const named = input.slot === undefined ? undefined : findSlot(world, pool, input.slot);
  const known = input.slot === undefined ? idleUnnamed(world, pool) : named ? [named] : [];
  for (const slot of known) {
    const claim = claimAs(world, pool, slot, input);
    if (claim) return claim;
  }
  // One that has never worked is barred from nothing, so a new one would fare no better.
  if (named || known.some((slot) => slot.needed_until === 0)) return undefined;
  return claimAs(world, pool, addSlot(world, pool, role.name, input.slot), input);
}

/** The slot takes the role that the task needs, and stays the same author. */
function claimAs(world: World, pool: Pool, slot: Slot, { kinds, lease, brief }: Claiming) {
  const best = slot.state === "active" ? bestFor(world, pool, slot, kinds) : undefined;
  if (!best) return undefined;
  const { role, task } = best;
  const skills = JSON.stringify(pool.skills);
  if (role !== slot.role || skills !== slot.skills) changeMember(world, slot, { role, skills });
  const caller = standIn(world, slot.id);
  if (!caller) return undefined;
  const agency = { ...world.agency, actor: slot.id, authority: authorityOf(caller) };
  const claim = claimWithBrief({ ...world, agency }, caller, {
    task: task.id,
    kinds,
    lease,
    brief,
  });
  if (claim instanceof NotYet || claim instanceof Refusal || !claim.attempt) return undefined;
  keepUntil(world, pool, slot, taskRow(world, task.run).deadline ?? world.now);
  return claim;
}

function bestFor(
  world: World,
  pool: Pool,
  slot: Slot,
  kinds: string[],
): { role: string; task: TaskRow } | undefined {
  // Another role would change what its live attempt may do.
  const keepsRole = isBusy(world, slot);
  const roles = openRoles(world, pool).filter(
    (role) => (!keepsRole || role.name === slot.role) && !closureFor(world, role, slot.id),
  );
  const heads = roles.flatMap(({ name: role }) => {
    const member = { ...memberView(slot), role, skills: pool.skills };
    const task = mostUrgent(
      world,
      member,
      kinds.flatMap((kind) => queuesOf(member, kind)),
    );
    return task ? { role, task } : [];
  });
  return heads.sort((one, other) => byUrgency(one.task, other.task))[0];
}
