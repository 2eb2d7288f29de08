import { fingerprint } from "../../kernel/fingerprint.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { Action } from "../../protocol/records/worlds.ts";
import type { World } from "../context.ts";

/** What the charter says of an action, if it lists it. */
export function actionOf(world: World, name: string): Action | undefined {
  return Object.entries(world.info.charter.actions ?? {}).find(([listed]) =>
    sameName(listed, name),
  )?.[1];
}

export function hasRole(member: { role: string }, roles: string[] = []): boolean {
  return roles.some((role) => sameName(role, member.role));
}

/** Why the charter denies an action to a member or to any who spawned it, if it does. */
export function denialOf(
  world: World,
  action: string,
  chain: { role: string }[],
): string | undefined {
  const denied = chain.find((member) => hasRole(member, actionOf(world, action)?.deny));
  return denied && `The charter denies ${quote(action)} to the role ${quote(denied.role)}.`;
}

/** A grant covers one action with exactly these details. */
export function printOf(action: string, details: unknown): string {
  return fingerprint([foldName(action), details ?? null]);
}

/** Uses up the task's grant for an action, and gives its id. Only the charter's actions need one. */
export function useGrant(
  world: World,
  task: string,
  action: string,
  details: unknown,
): string | undefined {
  const grant = world.sql.first<{ id: string }>(
    `UPDATE requests SET used = 1 WHERE rowid = (
       SELECT rowid FROM requests
       WHERE task = ? AND fingerprint = ? AND outcome = 'approved' AND NOT used AND expires_at > ? LIMIT 1)
     RETURNING id`,
    task,
    printOf(action, details),
    world.now,
  );
  if (grant || !actionOf(world, action)) return grant?.id;
  const detail = `${quote(action)} needs approval, and this task has no unused grant for it with exactly these details. Request one first.`;
  refuse("approval_required", detail, { action });
}
