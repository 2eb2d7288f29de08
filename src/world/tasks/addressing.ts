import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { sameName } from "../../protocol/names.ts";
import { isWithin } from "../../protocol/paths.ts";
import type { ProposedTask } from "../../protocol/records/plans.ts";
import type { Caller, Role, World } from "../context.ts";
import { memberById, memberView, namedMember } from "../members/directory.ts";
import { knownRole, mayAssign } from "../members/roles.ts";
import type { TaskRow } from "./rows.ts";

export interface Address {
  role: string | null;
  skill: string | null;
  assignee: string | null;
}

/** Whom a new task is for, unless the caller may not give them work or they could not do it. */
export function addressOf(world: World, caller: Caller, task: ProposedTask, at: string): Address {
  const assignee =
    task.assignee === undefined ? undefined : assigneeOf(world, task, task.assignee, at);
  const roleName = task.role ?? assignee?.role;
  const role =
    roleName === undefined ? undefined : knownRole(world.info.charter, roleName, `${at}role`);

  if (caller.kind === "member" && !mayAssign(caller.role, role?.name ?? null)) {
    const { name, assigns } = caller.role;
    const reach = assigns.length > 0 ? `only to ${assigns.join(", ")}` : "to nobody";
    const message = `is ${role ? quote(role.name) : "open to anyone"}, and the role ${quote(name)} may give work ${reach}`;
    refuseField("not_permitted", `${at}${assignee ? "assignee" : "role"}`, message, { assigns });
  }
  checkWritable(task.contract?.artifacts ?? [], role, at);
  return {
    role: task.role === undefined ? null : (role?.name ?? null),
    skill: task.skill ?? null,
    assignee: assignee?.id ?? null,
  };
}

function assigneeOf(world: World, { role, skill }: ProposedTask, name: string, at: string) {
  const member = memberView(namedMember(world, name, `${at}assignee`, "unacceptable"));
  if (role !== undefined && !sameName(role, member.role)) {
    const message = `has the role ${quote(member.role)}, not ${quote(role)}; leave out one of the two`;
    refuseField("unacceptable", `${at}assignee`, message);
  }
  if (skill !== undefined && !member.skills.some((has) => sameName(has, skill))) {
    const message = `does not have the skill ${quote(skill)}; leave out one of the two`;
    refuseField("unacceptable", `${at}assignee`, message);
  }
  return member;
}

function checkWritable(paths: string[], role: Role | undefined, at: string): void {
  const write = role?.write ?? ["shared/"];
  const index = paths.findIndex((path) => !isWithin(path, write));
  if (index < 0) return;
  const who = role ? `the role ${quote(role.name)}` : "an agent";
  const message = `is a path that ${who} may not write; it may write ${write.join(", ") || "nothing"}`;
  refuseField("unacceptable", `${at}contract.artifacts[${index}]`, message);
}

/** A member steers the tasks that it made or holds, and those that it could have given out. */
export function checkSteers(world: World, caller: Caller, task: TaskRow, verb: string): void {
  if (caller.kind === "tenant" || task.created_by === caller.id) return;
  if (caller.attempt?.task === task.id) return;
  const role = task.role ?? (task.assignee && memberById(world, task.assignee)?.role) ?? null;
  if (mayAssign(caller.role, role)) return;
  refuse(
    "not_permitted",
    `You may ${verb} only a task that you made, or whose role you may give work to.`,
  );
}
