import { MEMBER_OPERATIONS } from "../../kernel/charter.ts";
import { catalogue, type OperationName } from "../../protocol/catalogue.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { Me } from "../../protocol/records/members.ts";
import { BUILT_IN_ROLES } from "../../protocol/records/worlds.ts";
import { goalFor } from "../brief/standing.ts";
import { asMember, type MemberCaller, type Role, type Rule, type World } from "../context.ts";
import { actingAs } from "../members/callers.ts";
import { membersOf, namedMember, rolesInUse } from "../members/directory.ts";
import { callerMay, listedRoles, mayAssign, mayCall, roleOf } from "../members/roles.ts";
import { spawnersOf } from "../members/sub-agents.ts";
import { courseOf } from "../stages/courses.ts";
import { transition } from "../stages/moving.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { knowsOf } from "../tasks/rows.ts";

const NAMES_SHOWN = 20;

const REPORTING: OperationName[] = [
  "attempts.heartbeat",
  "artifacts.put",
  "findings.create",
  "messages.send",
  "attempts.submit",
  "attempts.fail",
  "attempts.release",
  "attempts.ask",
  "attempts.request",
  "attempts.delegate",
  "attempts.handoff",
  "tasks.answer",
];

export const getMe: Rule<"me.get"> = (world, caller) => meView(world, asMember(caller));

/** Answers with what it has become, so that its new instructions and tools are at hand. */
export const makeTransition: Rule<"me.transition"> = (world, caller, input) => {
  transition(world, namedMember(world, caller.id, "agent", "not_found"), input);
  return meView(world, actingAs(world, asMember(caller), caller.id));
};

export function meView(world: World, caller: MemberCaller): Me {
  const { member, role, credential } = caller;
  const { roles: choices, stages, task } = courseOf(world, member.id);
  const { generation: _, ...identity } = member;
  const { rules = [] } = world.info.charter;
  const roles = rolesOf(world);
  const operations = MEMBER_OPERATIONS.filter(
    (name) => callerMay(caller, name) && catalogue[name].callers.includes(credential.kind),
  );
  const withMembers = ({ name }: Role) => ({
    role: name,
    members: membersOf(world, name, "", NAMES_SHOWN)
      .filter((row) => row.task === null || knowsOf(world, caller, row.task))
      .map((row) => row.name),
  });
  const spawner = spawnersOf(world, member.parent)
    .slice(0, 1)
    .map(({ role, name }) => ({ role, members: [name] }));
  const givesWork = (other: Role) =>
    mayAssign(other, role.name) &&
    (mayCall(other, "tasks.create") || mayCall(other, "runs.create"));

  return {
    ...identity,
    world: { name: world.info.name, goal: goalFor(world, caller), rules },
    duties: {
      description: role.description,
      instructions: role.instructions ?? null,
      must: role.must,
      mustNot: role.mustNot,
      minConfidence: role.minConfidence ?? null,
    },
    course: {
      roles: choices,
      stages: stages.map(({ name, role }) => ({ name, role })),
      task: task && knowsOf(world, caller, task.id) ? task.id : null,
    },
    relations: {
      above: [...spawner, ...roles.filter((other) => reportsTo(role, other)).map(withMembers)],
      below: roles.filter((other) => reportsTo(other, role)).map(withMembers),
    },
    taskSources: {
      claim: mayCall(role, "claims.create") ? routeOf(world, "claims.create") : null,
      role: role.name,
      skills: member.skills,
      assignedBy: roles.filter(givesWork).map((other) => other.name),
      holding: liveAttemptsOf(world, member.id, limits.listItems)
        .filter((attempt) => knowsOf(world, caller, attempt.task))
        .map((attempt) => ({
          attempt: attempt.id,
          task: attempt.task,
          expiresAt: toTime(attempt.expires_at),
        })),
    },
    channels: REPORTING.filter((name) => operations.includes(name)).map((operation) => ({
      operation,
      route: routeOf(world, operation),
      summary: catalogue[operation].summary,
    })),
    reach: { operations, read: role.read, write: role.write, assigns: role.assigns },
  };
}

/** The charter's roles or, where it leaves them open, the built-in ones and those in use. */
function rolesOf(world: World): Role[] {
  const { charter } = world.info;
  const listed = listedRoles(charter);
  const names =
    listed.length > 0 ? listed : [...BUILT_IN_ROLES, ...rolesInUse(world, limits.rolesPerCharter)];
  const distinct = new Map(names.map((name) => [foldName(name), name]));
  return [...distinct.values()].map((name) => roleOf(charter, name));
}

function reportsTo(lower: Role, upper: Role): boolean {
  return lower.reportsTo !== null && sameName(lower.reportsTo, upper.name);
}

function routeOf(world: World, operation: OperationName): string {
  const { method, path } = catalogue[operation];
  return `${method} ${path.replace("{world}", encodeURIComponent(world.info.name))}`;
}
