import { Cron } from "croner";
import { DURATION } from "../../protocol/durations.ts";
import { sameName } from "../../protocol/names.ts";
import type { Fault } from "../../protocol/refusals.ts";
import { type Declared, type Entry, SECTIONS } from "./declaration.ts";
import { hostingFaults } from "./hosting.ts";
import { planFaults } from "./plan-checks.ts";
import { among, type Known, knownAfter, twins } from "./references.ts";
import { named, type Standing } from "./standing.ts";

/** What the service would refuse halfway through, found before the first write. */
export function* faultsIn(declared: Declared, standing: Standing): Generator<Fault> {
  const known = knownAfter(declared, standing);
  for (const part of ["roles", "actions", ...SECTIONS] as const)
    yield* twins(Object.keys(declared[part] ?? {}), (name) => `${part}.${name}`);

  for (const [name, { reportsTo, stronger, assigns = [] }] of Object.entries(
    declared.roles ?? {},
  )) {
    yield* known.role(`roles.${name}.reportsTo`, reportsTo);
    yield* known.role(`roles.${name}.stronger.role`, stronger?.role);
    yield* assigns.flatMap((role) => known.role(`roles.${name}.assigns`, role));
  }
  for (const [name, agent] of Object.entries(declared.agents))
    yield* agentFaults(`agents.${name}`, agent, known, named(standing.agents, name)?.kind);
  yield* hostingFaults(declared, standing);
  for (const [index, { role, plan }] of (declared.skills ?? []).entries()) {
    yield* known.role(`skills[${index}].role`, role);
    yield* known.plan(`skills[${index}].plan`, plan);
  }
  for (const [name, { role }] of Object.entries(declared.remotes)) {
    yield* known.role(`remotes.${name}.role`, role);
    const isMember = named(standing.agents, name) && !named(standing.remotes, name);
    if (isMember || Object.keys(declared.agents).some((agent) => sameName(agent, name)))
      yield { field: `remotes.${name}`, message: "is the name of an agent; choose another" };
  }
  for (const [name, { inputs, ...template }] of Object.entries(declared.plans))
    yield* planFaults(template, ["plans", name], known, Object.keys(inputs));
  for (const [name, schedule] of Object.entries(declared.schedules)) {
    const at = `schedules.${name}`;
    const { plan, agent } = schedule;
    yield* oneOf(at, { plan, agent });
    yield* timingFaults(at, schedule, named(standing.schedules, name)?.at);
    yield* known.agent(`${at}.agent`, agent);
    if (typeof plan === "object") yield* planFaults(plan, ["schedules", name, "plan"], known);
    if (typeof plan !== "string") continue;
    yield* known.plan(`${at}.plan`, plan);
    yield* inputFaults(at, { ...schedule, plan }, declared, true);
  }
  for (const [name, trigger] of Object.entries(declared.triggers)) {
    yield* known.plan(`triggers.${name}.plan`, trigger.plan);
    yield* inputFaults(`triggers.${name}`, trigger, declared, false);
  }
  for (const [name, { events, agent }] of Object.entries(declared.webhooks)) {
    yield* oneOf(`webhooks.${name}`, { events, agent });
    yield* known.agent(`webhooks.${name}.agent`, agent);
  }
}

function* agentFaults(at: string, agent: Entry<"agents">, known: Known, hasKind?: string) {
  const { role, kind, roles = [], stages = [] } = agent;
  if (role === undefined && stages.length === 0)
    yield { field: `${at}.role`, message: "is required" };
  if (roles.length > 0 && stages.length > 0)
    yield { field: `${at}.roles`, message: "cannot go with stages; leave one of them empty" };
  if (role !== undefined && stages[0] && !sameName(role, stages[0].role))
    yield { field: `${at}.role`, message: "must be that of the first stage; or leave it out" };
  yield* known.role(`${at}.role`, role);
  yield* roles.flatMap((one, index) => known.role(`${at}.roles[${index}]`, one));
  yield* stages.flatMap((one, index) => known.role(`${at}.stages[${index}].role`, one.role));
  const message = `cannot change from ${hasKind}; retire the member first, or use another name`;
  if (kind && hasKind && kind !== hasKind) yield { field: `${at}.kind`, message };
}

function oneOf(at: string, fields: Record<string, unknown>): Fault[] {
  const given = Object.values(fields).filter((value) => value !== undefined);
  const message = `must have exactly one of ${Object.keys(fields).join(", ")}`;
  return given.length === 1 ? [] : [{ field: at, message }];
}

function* timingFaults(path: string, schedule: Entry<"schedules">, storedAt?: string | null) {
  const { cron, every, at, timeZone } = schedule;
  const fault = (field: string, message: string) => ({ field: `${path}.${field}`, message });
  yield* oneOf(path, { cron, every, at });
  if (cron !== undefined && !fires(cron, "UTC"))
    yield fault(
      "cron",
      "must be a pattern that fires, such as 0 9 * * MON-FRI, */10 * * * * or @daily",
    );
  if (timeZone !== undefined && (cron === undefined || !fires("@daily", timeZone)))
    yield fault("timeZone", "must be an IANA time zone, such as Europe/Berlin, and go with cron");
  if (at === undefined) return;
  if (DURATION.test(at))
    yield fault("at", "must be a time, since a duration means another on each run");
  else if (Date.parse(at) <= Date.now() && Date.parse(at) !== Date.parse(storedAt ?? ""))
    yield fault("at", "must be in the future");
}

function fires(cron: string, timezone: string): boolean {
  try {
    return new Cron(cron, { timezone, mode: "5-or-6-parts" }).nextRun() !== null;
  } catch {
    return false;
  }
}

type Call = { plan: string; version?: number | undefined; inputs?: object | undefined };

/** A trigger takes the inputs that it lacks from the payload. */
function* inputFaults(at: string, call: Call, { plans }: Declared, needsAll: boolean) {
  const [, plan] = Object.entries(plans).find(([name]) => sameName(name, call.plan)) ?? [];
  if (!plan || call.version !== undefined) return;
  const given = Object.keys(call.inputs ?? {});
  const input = among(Object.keys(plan.inputs), "an input of the plan", "leave it out");
  yield* given.flatMap((name) => input(`${at}.inputs.${name}`, name));
  for (const [name, one] of Object.entries(plan.inputs)) {
    if (needsAll && one.default === undefined && !given.includes(name))
      yield { field: `${at}.inputs.${name}`, message: "is required by the plan" };
  }
}
