import { sameName } from "../../protocol/names.ts";
import type { Pool } from "../../protocol/records/pools.ts";
import { claimableKind } from "../../protocol/records/tasks.ts";
import type { Role, World } from "../context.ts";
import { isRole, mayCall, roleFor } from "../members/roles.ts";
import { closureFor } from "../scheduling/slots.ts";
import { queueOf } from "../tasks/queues.ts";
import type { TaskRow } from "../tasks/rows.ts";

/** The pool's roles in which work may start here just now. */
export function openRoles(world: World, { roles, kind }: Pool): Role[] {
  const { charter } = world.info;
  return roles
    .filter((role) => isRole(charter, role))
    .map((role) => roleFor(charter, { role, kind }))
    .filter((role) => mayCall(role, "claims.create") && !closureFor(world, role));
}

/** It steps from one assignee of open tasks to the next, as slots pile up with each restart of a fleet. */
const SLOTS_ASSIGNED = `WITH RECURSIVE assigned (id) AS (
    SELECT '' UNION ALL
    SELECT (SELECT min(assignee) FROM tasks INDEXED BY tasks_assigned WHERE assignee > assigned.id AND ended_at IS NULL)
    FROM assigned WHERE id IS NOT NULL)
  SELECT member FROM assigned CROSS JOIN pool_slots INDEXED BY pool_slots_member ON member = id WHERE pool = ?`;

/** Which of these kinds have a ready task for the pool. It may yet be barred to a given slot. */
export function readyKinds(
  world: World,
  pool: Pool,
  kinds: readonly string[] = claimableKind.options,
): string[] {
  const roles = openRoles(world, pool).map(({ name }) => name);
  if (roles.length === 0) return [];
  const addresses = [...roles, null].flatMap((role) =>
    [...pool.skills, null].map((skill) => ({ role, skill, assignee: null })),
  );
  const slots = world.sql.all<{ member: string }>(SLOTS_ASSIGNED, pool.id);
  const own = slots.map(({ member }) => ({ role: null, skill: null, assignee: member }));
  const query = `SELECT 1 FROM json_each(?1) CROSS JOIN tasks INDEXED BY tasks_ready
    WHERE state = 'ready' AND held IS NULL AND queue = value AND coalesce(needs, ?2) = ?2 LIMIT 1`;
  return kinds.filter((kind) => {
    const queues = [...addresses, ...own].map((address) => queueOf({ kind, ...address }));
    return world.sql.first(query, JSON.stringify(queues), pool.kind);
  });
}

export function isForPool({ roles, skills, kind }: Pool, { role, skill, needs }: TaskRow): boolean {
  const has = (held: string[], wanted: string | null) =>
    wanted === null || held.some((one) => sameName(one, wanted));
  return has(roles, role) && has(skills, skill) && (needs ?? kind) === kind;
}
