import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import { sameName } from "../../protocol/names.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { Addressee } from "../../protocol/records/addresses.ts";
import type { Caller, Role, World } from "../context.ts";
import { memberById, memberView, namedMember } from "../members/directory.ts";
import { knownRole, mayAssign, roleOf } from "../members/roles.ts";
import { checkUnseated, sealOf } from "../seals.ts";
import { emitOn } from "./announcing.ts";
import { findAttempt } from "./attempt-rows.ts";
import { authorsFor, hasHeld } from "./authors.ts";
import { forgetNudges } from "./nudges.ts";
import { enterQueue, queueOf, wakeBarred } from "./queues.ts";
import { type Address, type TaskRow, taskRow } from "./rows.ts";

export const ANYONE: Address = { role: null, skill: null, assignee: null };

/** An address whose role and member exist and agree. `at` is its place in the request. */
export function resolveAddress(world: World, to: Addressee, at: string): Address {
  const role =
    to.role === undefined ? null : knownRole(world.info.charter, to.role, `${at}role`).name;
  const skill = to.skill ?? null;
  if (to.assignee === undefined) return { role, skill, assignee: null };

  const field = `${at}assignee`;
  const member = memberView(namedMember(world, to.assignee, field, "unacceptable"));
  if (member.parent !== null)
    refuseField("unacceptable", field, "is a sub-agent, which has its one task; choose another");
  if (role !== null && !sameName(role, member.role)) {
    refuseField(
      "unacceptable",
      field,
      `has the role ${quote(member.role)}, not ${quote(role)}; leave out one of the two`,
    );
  }
  if (skill !== null && !member.skills.some((has) => sameName(has, skill))) {
    refuseField(
      "unacceptable",
      field,
      `does not have the skill ${quote(skill)}; leave out one of the two`,
    );
  }
  return { role, skill, assignee: member.id };
}

/** The role that whoever answers to an address has, if the address settles that. */
export function roleAt(world: World, { role, assignee }: Address): Role | undefined {
  const name = role ?? (assignee === null ? undefined : memberById(world, assignee)?.role);
  return name === undefined ? undefined : roleOf(world.info.charter, name);
}

/** `alsoOwnRole` is for work below the caller's own task, which its own role may always take. */
export function checkMayGive(
  world: World,
  caller: Caller,
  to: Address,
  at: string,
  alsoOwnRole = false,
): void {
  const role = roleAt(world, to)?.name ?? null;
  if (caller.kind === "tenant" || mayAssign(caller.role, role)) return;
  const { name, assigns } = caller.role;
  if (alsoOwnRole && role !== null && sameName(role, name)) return;
  const roles = alsoOwnRole ? [name, ...assigns] : assigns;
  const reach =
    roles.length > 0 ? `only to ${roles.join(", ")}` : "only below a task that it holds";
  const what = role ? `${to.assignee ? "has the role" : "is"} ${quote(role)}` : "is open to anyone";
  const message = `${what}, and the role ${quote(name)} may give work ${reach}; see assigns in the charter`;
  refuseField("not_permitted", `${at}${to.assignee ? "assignee" : "role"}`, message, { assigns });
}

/** Passes a task that is addressed to a role on to stronger ones, as far as its difficulty calls for. */
export function routed(world: World, to: Address, difficulty: number | undefined): Address {
  if (difficulty === undefined || to.role === null || to.assignee !== null) return to;
  let role = roleOf(world.info.charter, to.role);
  for (let hops = 0; hops < limits.rolesPerCharter; hops++) {
    if (!role.stronger || difficulty < role.stronger.fromDifficulty) break;
    role = roleOf(world.info.charter, role.stronger.role);
  }
  return { ...to, role: role.name };
}

export function checkWritable(
  world: World,
  paths: string[],
  to: Address,
  fieldOf: (index: number) => string,
): void {
  const role = roleAt(world, to);
  const write = role?.write ?? ["shared/"];
  const index = paths.findIndex((path) => !isWithin(path, write));
  if (index < 0) return;
  const who = role ? `the role ${quote(role.name)}` : "an agent";
  const message = `needs ${quote(paths[index] ?? "")} written, which ${who} may not write; it may write ${write.join(", ") || "nothing"}`;
  refuseField("unacceptable", fieldOf(index), message);
}

export function readdress(world: World, task: TaskRow, to: Address): void {
  const { role, skill, assignee } = to;
  world.sql.run(
    "UPDATE tasks SET role = ?, skill = ?, assignee = ?, queue = ?, held = NULL WHERE id = ?",
    role,
    skill,
    assignee,
    queueOf({ ...task, ...to }),
    task.id,
  );
  forgetNudges(world, task);
  wakeBarred(world, task);
  emitOn(world, task, "task.reassigned", { role, skill, assignee });
  if (task.state === "ready") enterQueue(world, taskRow(world, task.id));
}

export function holds(world: World, caller: Caller, task: TaskRow): boolean {
  return task.attempt !== null && findAttempt(world, task.attempt)?.member === caller.id;
}

/** Whether the caller holds the task's parent, and the task is one that a holder of it delegated. */
export function isOwnDelegate(world: World, caller: Caller, task: TaskRow): boolean {
  if (task.parent === null || !holds(world, caller, taskRow(world, task.parent))) return false;
  return hasHeld(world, task.parent, task.created_by);
}

/**
 * People steer any task. An agent steers those that it made, its own delegates, and those that it
 * could have given out. Nobody steers a review or an approval of work that it did.
 */
export function checkSteers(world: World, caller: Caller, task: TaskRow, verb: string): void {
  if (caller.kind === "tenant") return;
  checkUnseated(world, caller, `${verb} a task outside it`, sealOf(task));
  if (task.errand !== null && authorsFor(world, task).has(caller.id)) {
    refuse(
      "not_permitted",
      `You worked on what this ${task.kind} is about, so you may not ${verb} it.`,
    );
  }
  if (caller.member.kind === "person" || task.created_by === caller.id) return;
  if (
    mayAssign(caller.role, roleAt(world, task)?.name ?? null) ||
    isOwnDelegate(world, caller, task)
  )
    return;
  const detail = `You may ${verb} only a task that you made, that was delegated from one you hold, or whose role you may give work to.`;
  refuse("not_permitted", detail);
}
