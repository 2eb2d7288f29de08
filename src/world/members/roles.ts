import { refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { catalogue, covers, type OperationName } from "../../protocol/catalogue.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { Member } from "../../protocol/records/members.ts";
import { BUILT_IN_ROLES, type Charter } from "../../protocol/records/worlds.ts";
import { isOpenTo } from "../confinement.ts";
import type { Caller, Role } from "../context.ts";

const WORKER: Omit<Role, "name"> = {
  description: "Claims tasks and does them.",
  must: ["Meet the task's contract.", "Cite evidence for what the result claims."],
  mustNot: ["Report work as done that is not."],
  reportsTo: "coordinator",
  operations: [
    "worlds.get",
    "agents.list",
    "agents.get",
    "runs.get",
    "runs.list",
    "runs.topology",
    "runs.graph",
    "tasks.get",
    "tasks.list",
    "tasks.dependencies",
    "tasks.attempts",
    "tasks.children",
    "tasks.why",
    "tasks.create",
    "tasks.link",
    "tasks.cancel",
    "tasks.retry",
    "tasks.answer",
    "claims.create",
    "attempts.*",
    "agents.cancel",
    "effects.*",
    "artifacts.*",
    "events.*",
    "tasks.reads",
    "runs.report",
    "state.*",
    "findings.create",
    "findings.get",
    "findings.list",
    "findings.publish",
    "findings.cite",
    "findings.reject",
    "disputes.create",
    "disputes.get",
    "disputes.list",
    "messages.*",
    "rooms.*",
    "records.*",
    "topics.*",
    "logs.list",
    "plans.get",
    "plans.list",
    "schedules.*",
    "mounts.list",
    "exchanges.get",
  ],
  read: ["shared/", "system/", "mounts/"],
  write: ["shared/"],
  assigns: [],
};

const BUILT_IN: Record<(typeof BUILT_IN_ROLES)[number], Omit<Role, "name">> = {
  worker: WORKER,
  verifier: {
    ...WORKER,
    description: "Checks the work of others.",
    must: ["Judge work by its contract and its evidence."],
    mustNot: ["Take an author's word for it."],
    operations: [...WORKER.operations, "findings.verify"],
  },
  coordinator: {
    ...WORKER,
    description: "Plans work, gives it out and cancels it.",
    must: ["Give each task a contract that says what done means."],
    mustNot: [],
    reportsTo: null,
    operations: ["*"],
    assigns: ["*"],
    broadcast: true,
  },
};

/** What each kind of member may do besides, unless the charter lists its role's operations. */
const BY_KIND: Record<Member["kind"], OperationName[]> = {
  agent: [],
  checker: ["findings.verify"],
  person: [
    "agents.activity",
    "tasks.pause",
    "tasks.resume",
    "tasks.reassign",
    "tasks.unblock",
    "tasks.reaffirm",
    "worlds.stop",
    "worlds.resume",
    "findings.verify",
    "findings.accept",
    "disputes.settle",
  ],
};

/** The roles that a charter lists, or none if it leaves them open. */
export function listedRoles(charter: Charter): string[] {
  return Object.keys(charter.roles ?? {});
}

/** A role as the charter writes it, filled in from the built-in role that it extends. */
export function roleOf(charter: Charter, name: string): Role {
  const listed = Object.entries(charter.roles ?? {});
  const [written = name, { extends: base, ...draft } = {}] =
    listed.find(([role]) => sameName(role, name)) ?? [];
  const builtIn =
    BUILT_IN[base ?? BUILT_IN_ROLES.find((role) => role === foldName(name)) ?? "worker"];
  const role = { ...builtIn, ...draft, name: written };
  const hasSuperior = role.reportsTo !== null && isRole(charter, role.reportsTo);
  return hasSuperior ? role : { ...role, reportsTo: null };
}

export function roleFor(charter: Charter, member: Pick<Member, "role" | "kind">): Role {
  const role = roleOf(charter, member.role);
  const isBuiltIn = [WORKER, BUILT_IN.verifier].some((one) => one.operations === role.operations);
  return isBuiltIn ? { ...role, operations: [...role.operations, ...BY_KIND[member.kind]] } : role;
}

/** The role that replans: that of whoever made the plan if it may, else the first that may. */
export function coordinatingRole(charter: Charter, makersRole: string | undefined): string {
  const names = [...(makersRole === undefined ? [] : [makersRole]), ...listedRoles(charter)];
  const mayReplan = (role: Role) => mayAssign(role, null) && mayCall(role, "claims.create");
  return names.map((name) => roleOf(charter, name)).find(mayReplan)?.name ?? "coordinator";
}

export function isRole(charter: Charter, name: string): boolean {
  const listed = listedRoles(charter);
  return listed.length === 0 || listed.some((role) => sameName(role, name));
}

export function knownRole(charter: Charter, name: string, field: string): Role {
  if (isRole(charter, name)) return roleOf(charter, name);
  const roles = listedRoles(charter);
  const fix = suggest(name, roles, `its roles are ${roles.join(", ")}`);
  refuseField("unacceptable", field, `${quote(name)} is not a role in the charter${fix}`, {
    roles,
  });
}

export function mayCall(role: Role, operation: OperationName): boolean {
  if (catalogue[operation].everyRole) return true;
  return role.operations.some((pattern) => covers(pattern, operation));
}

export function callerMay(caller: Caller, operation: OperationName): boolean {
  return (
    caller.kind === "tenant" || (mayCall(caller.role, operation) && isOpenTo(caller, operation))
  );
}

/** Work with no role may be claimed by anyone, so it takes `*` to give it. */
export function mayAssign(role: Role, to: string | null): boolean {
  return role.assigns.some((other) => other === "*" || (to !== null && sameName(other, to)));
}
