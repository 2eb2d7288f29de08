import { catalogue, covers, operationNames } from "../protocol/catalogue.ts";
import { toTime } from "../protocol/durations.ts";
import { limits } from "../protocol/limits.ts";
import { foldName, sameName } from "../protocol/names.ts";
import { isPublic } from "../protocol/records/skills.ts";
import type { Charter, RoleDraft, World } from "../protocol/records/worlds.ts";
import type { Fault } from "../protocol/refusals.ts";
import { jsonBytes } from "../protocol/values.ts";
import { addressFault } from "./outbound.ts";
import { patternFault } from "./redaction.ts";
import { overLimit, refuse, refuseField, refuseFields } from "./refusal.ts";
import { quote, suggest } from "./suggestions.ts";

/** The operations that a role can be given. */
export const MEMBER_OPERATIONS = operationNames.filter((name) =>
  catalogue[name].callers.includes("member"),
);

/** Refuses a charter that names what does not exist. The tenant and the world both take one in. */
export function checkCharter(charter: Charter): void {
  const roles = Object.entries(charter.roles ?? {});
  if (roles.length > limits.rolesPerCharter) {
    const message = `is over the limit of ${limits.rolesPerCharter} roles; merge some`;
    refuseField("too_large", "roles", message, overLimit("rolesPerCharter"));
  }
  if (jsonBytes(charter) > limits.charterBytes) {
    const detail = `The charter is over ${limits.charterBytes} bytes. Put long texts in artifacts under system/.`;
    refuse("too_large", detail, overLimit("charterBytes"));
  }
  const names = roles.map(([name]) => name);
  const faults = roles.flatMap(([name, role]) => [...roleFaults(name, role, names)]);
  faults.push(...actionFaults(charter, names), ...knowledgeFaults(charter, names));
  faults.push(...serverFaults(charter, names), ...skillFaults(charter, names));
  if (faults.length > 0) refuseFields("unacceptable", faults);
}

function* roleFaults(name: string, role: RoleDraft, names: string[]): Generator<Fault> {
  const at = `roles.${name}`;
  const folded = names.map(foldName);
  const first = names[folded.indexOf(foldName(name))] ?? name;
  if (first !== name) {
    yield { field: at, message: `is the same name as ${quote(first)}; keep one of them` };
  }

  const others = [
    ...(role.reportsTo ? [["reportsTo", role.reportsTo] as const] : []),
    ...(role.stronger ? [["stronger.role", role.stronger.role] as const] : []),
    ...(role.assigns ?? []).map((other) => ["assigns", other] as const),
  ];
  for (const [field, other] of others) yield* unknownRole(`${at}.${field}`, other, names);

  for (const pattern of role.operations ?? []) {
    if (MEMBER_OPERATIONS.some((operation) => covers(pattern, operation))) continue;
    const fix = suggest(pattern, MEMBER_OPERATIONS, "write it like tasks.get or tasks.*");
    const message = `has ${quote(pattern)}, which is nothing that a member can call${fix}`;
    yield { field: `${at}.operations`, message };
  }

  if (role.write?.some((prefix) => !prefix.startsWith("shared"))) {
    yield {
      field: `${at}.write`,
      message: "must lie in shared/; only a tenant key writes system/",
    };
  }
}

function* actionFaults({ actions = {} }: Charter, names: string[]): Generator<Fault> {
  for (const [name, { deny, allow, grantors, approver }] of Object.entries(actions)) {
    const lists = { deny, allow, grantors, "approver.role": approver?.role ? [approver.role] : [] };
    for (const [field, roles = []] of Object.entries(lists)) {
      for (const role of roles) yield* unknownRole(`actions.${name}.${field}`, role, names);
    }
  }
}

function* knowledgeFaults({ sharing, disputes }: Charter, names: string[]): Generator<Fault> {
  for (const [index, pattern] of (sharing?.patterns ?? []).entries()) {
    const message = patternFault(pattern);
    if (message) yield { field: `sharing.patterns[${index}]`, message };
  }
  for (const step of ["check", "judge", "person"] as const) {
    const role = disputes?.[step]?.role;
    if (role !== undefined) yield* unknownRole(`disputes.${step}.role`, role, names);
  }
}

/** Whether this service may reach its own machine is judged when it calls. */
function* serverFaults({ mcpServers = {} }: Charter, names: string[]): Generator<Fault> {
  const servers = Object.entries(mcpServers);
  if (servers.length > limits.mcpServers)
    yield { field: "mcpServers", message: `must have at most ${limits.mcpServers} servers` };
  for (const [name, { url, roles = [] }] of servers) {
    const message = addressFault(url, true);
    if (message) yield { field: `mcpServers.${name}.url`, message };
    for (const role of roles) yield* unknownRole(`mcpServers.${name}.roles`, role, names);
  }
}

function* skillFaults({ skills = [] }: Charter, names: string[]): Generator<Fault> {
  if (skills.length > 0 && !skills.some(isPublic))
    yield { field: "skills", message: "needs one that is public, since a card must list a skill" };
  for (const [index, { id, role, plan, task, inputs }] of skills.entries()) {
    const at = `skills[${index}]`;
    if (skills.findIndex((other) => sameName(other.id, id)) < index)
      yield { field: `${at}.id`, message: "is an earlier skill's too; rename one" };
    if ((role === undefined) === (plan === undefined))
      yield { field: at, message: "needs either role or plan, to say who does the work" };
    else if (role === undefined ? task : inputs) {
      const [field, needed] = role === undefined ? ["task", "role"] : ["inputs", "plan"];
      yield { field: `${at}.${field}`, message: `is for a skill with a ${needed}; leave it out` };
    }
    if (role !== undefined) yield* unknownRole(`${at}.role`, role, names);
  }
}

/** A charter that lists no roles takes any name for one. */
function* unknownRole(field: string, role: string, names: string[]): Generator<Fault> {
  if (role === "*" || names.length === 0 || names.some((name) => sameName(name, role))) return;
  const fix = suggest(role, names, "add it to roles");
  yield { field, message: `names ${quote(role)}, which is not a role${fix}` };
}

export function worldView(world: {
  id: string;
  name: string;
  charter: Charter;
  version: number;
  createdAt: number;
  stopped?: World["stopped"];
  template?: World["template"];
}): World {
  const { id, name, version, stopped = null, template = null } = world;
  const { goal = null, rules = [], roles = {}, ...policies } = world.charter;
  return {
    id,
    name,
    goal,
    rules,
    roles,
    ...policies,
    template,
    version,
    stopped,
    createdAt: toTime(world.createdAt),
  };
}
