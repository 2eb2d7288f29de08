import { foldName, sameName } from "../../protocol/names.ts";
import { remoteFields } from "../../protocol/records/remotes.ts";
import type { StoredPlan } from "../../protocol/records/stored-plans.ts";
import type { Operations } from "../operations.ts";
import type { CallOptions } from "../transport.ts";
import type { Entry, Section } from "./declaration.ts";
import { named, type Standing } from "./standing.ts";
import { changeOf, compare, isChange, redactedStep, type Step, stepFor, wholeOf } from "./step.ts";

export interface Scene {
  api: Operations;
  options: CallOptions;
  standing: Standing;
}

type Planner<Of extends Section> = (
  scene: Scene,
  name: string,
  entry: Entry<Of>,
) => Step | Promise<Step>;

/** The name as the service spells it, if it is the same one. */
const spelt = (name: string | undefined, shown: unknown) =>
  name !== undefined && typeof shown === "string" && sameName(name, shown) ? shown : name;

const agent: Planner<"agents"> = ({ api, options, standing }, name, entry) => {
  const { kind, role, skills, roles, stages } = entry;
  const path = `agents.${name}`;
  const current = named(standing.agents, name);
  if (!current) {
    const member = { name, kind, role, skills, roles, stages };
    return stepFor(changeOf(path, "created"), () => api.agents.create(member, options));
  }
  // An agent that has moved on to another of its roles or stages is not put back.
  const own = [role, ...(roles ?? [])].filter((one) => one !== undefined);
  const staysPut = stages?.length || own.map(foldName).includes(foldName(current.role));
  const wanted = { role: staysPut ? current.role : role, skills: skills ?? current.skills };
  const change = compare(path, { current, wanted, hidden: { roles, stages } });
  if (change.action === "unchanged") return { at: path, changes: [change] };
  const update = { agent: current.id, skills, roles: roles?.length ? own : roles, stages };
  async function send() {
    // Its role may have changed since it was read, so that is sent only if it is to change.
    const { changed } = await api.agents.update(
      { ...update, role: staysPut ? undefined : role },
      options,
    );
    return [changeOf(path, changed.length > 0 ? "updated" : "unchanged", changed)];
  }
  return { at: path, changes: [change], send };
};

const asDeclared = ({ plan, inputs }: StoredPlan) => ({ ...plan, inputs });

const plan: Planner<"plans"> = async ({ api, options, standing }, name, entry) => {
  const stored = named(standing.plans, name) && (await api.plans.get({ name }, options));
  const current = stored && asDeclared(stored);
  const change = compare(`plans.${name}`, { current, wanted: wholeOf(entry, current) });
  return redactedStep(change, current, () =>
    api.plans.put({ name, ...entry }, options).then(asDeclared),
  );
};

const schedule: Planner<"schedules"> = ({ api, options, standing }, name, entry) => {
  const current = named(standing.schedules, name);
  const { cron, every, task, plan, version, timeout, overlap, catchUp, alertAfter } = entry;
  const wanted = {
    ...{ cron, every, task, plan, version, timeout, overlap, catchUp, alertAfter },
    timeZone: cron && (entry.timeZone ?? "UTC"),
    at: entry.at && new Date(entry.at).toISOString(),
    agent: spelt(entry.agent, current?.agent),
    inputs: entry.inputs ?? {},
    budget: entry.budget ?? {},
  };
  const change = compare(`schedules.${name}`, { current, wanted });
  return redactedStep(change, current, () => api.schedules.create({ name, ...entry }, options));
};

type Put = (secret: string | undefined) => Promise<{ secret: string }>;

/** Putting the same again without a secret changes nothing, and gives the one that is kept. */
function signedStep(
  path: string,
  current: object | undefined,
  wanted: object,
  put: Put,
  secret?: string,
): Step {
  const change = compare(path, { current, wanted, hidden: { secret } });
  if (change.action !== "resent") return stepFor(change, () => put(secret));
  async function send() {
    if ((await put(undefined)).secret === secret) return [changeOf(path, "unchanged")];
    await put(secret);
    return [changeOf(path, "updated", ["secret"])];
  }
  return { at: path, changes: [change], send };
}

const trigger: Planner<"triggers"> = ({ api, options, standing }, name, { secret, ...terms }) => {
  const put: Put = (secret) => api.triggers.put({ name, ...terms, secret }, options);
  const wanted = { ...terms, version: terms.version };
  return signedStep(`triggers.${name}`, named(standing.triggers, name), wanted, put, secret);
};

const webhook: Planner<"webhooks"> = ({ api, options, standing }, name, { secret, ...terms }) => {
  const current = named(standing.webhooks, name);
  const put: Put = (secret) => api.webhooks.put({ name, ...terms, secret }, options);
  const { url, events = ["agent.woke"] } = terms;
  const wanted = { url, events, agent: spelt(terms.agent, current?.agent), state: "active" };
  return signedStep(`webhooks.${name}`, current, wanted, put, secret);
};

const mount: Planner<"mounts"> = ({ api, options, standing }, name, entry) => {
  const { type, url, region, prefix, credentials, shareable = false } = entry;
  const change = compare(`mounts.${name}`, {
    current: named(standing.mounts, name),
    wanted: { type, url, region, prefix, shareable, hasCredentials: credentials !== undefined },
    hidden: { credentials },
  });
  return stepFor(change, () => api.mounts.put({ name, ...entry }, options));
};

/** It is always put, which reads its card again. The version tells whether that changed anything. */
const remote: Planner<"remotes"> = ({ api, options, standing }, name, entry) => {
  const { credential, role, ...settings } = entry;
  const [path, current] = [`remotes.${name}`, named(standing.remotes, name)];
  const wanted = { ...wholeOf(settings, remoteFields), role: spelt(role, current?.role) };
  const change = compare(path, { current, wanted, hidden: { credential } });
  async function send() {
    const { version } = await api.remotes.put({ name, ...entry }, options);
    if (isChange(change)) return [change];
    if (version === current?.version) return [changeOf(path, "unchanged")];
    return [changeOf(path, "updated", [...change.fields, "card"])];
  }
  return { at: path, changes: [change], send };
};

export const planners: { [Of in Section]: Planner<Of> } = {
  agents: agent,
  remotes: remote,
  plans: plan,
  schedules: schedule,
  triggers: trigger,
  webhooks: webhook,
  mounts: mount,
};
