import type { StoredKey } from "../../kernel/hosting.ts";
import { pageOf } from "../../kernel/pages.ts";
import { refuse, refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { sameName } from "../../protocol/names.ts";
import type { Hosting, HostingSettings } from "../../protocol/records/hosting.ts";
import { asMember, type MemberCaller, type Rule, type World } from "../context.ts";
import { emit } from "../log/append.ts";
import { raise } from "../mail/alerts.ts";
import { memberById, namedMember, nameOf } from "../members/directory.ts";
import { passFor, summon } from "../members/objects.ts";
import { familyOf } from "../members/sub-agents.ts";
import { findRemote } from "../remotes/rows.ts";
import { forgetSleep } from "../sleep/sleeping.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { usualKinds } from "../tools/tools.ts";

interface HostingRow {
  member: string;
  version: number;
  problem: string | null;
  keys: string;
  settings: string;
}

/** Keys are filed under where they go, so a change of address sends none to a stranger. */
type Keys = Record<string, StoredKey | undefined>;

const modelPlace = ({ provider, baseUrl = "" }: HostingSettings) => `${provider} ${baseUrl}`;
const serverPlace = (name: string, { url }: { url: string }) => `mcp ${name} ${url}`;

const findHosting = (world: World, member: string) =>
  world.sql.first<HostingRow>("SELECT * FROM hostings WHERE member = ?", member);
const keysOf = (row: HostingRow | undefined): Keys => JSON.parse(row?.keys ?? "{}");
const settingsOf = (row: HostingRow): HostingSettings => JSON.parse(row.settings);
const serversOf = (world: World) => Object.entries(world.info.charter.mcpServers ?? {});
const marksOf = (keys: Keys) =>
  JSON.stringify(keys, (field, value) => (field === "sealed" ? undefined : value));

export const putHosting: Rule<"hosting.put"> = (world, _, input) => {
  const { agent, forModel, forServers, ...settings } = input;
  const member = namedMember(world, agent, "agent", "not_found");
  if (member.kind !== "agent" || member.parent !== null)
    refuseField("unacceptable", "agent", "is a person, a checker or a sub-agent; name an agent");
  if (findRemote(world, member.id))
    refuseField(
      "unacceptable",
      "agent",
      "is a remote agent, which has no model of ours; name another",
    );
  const names = serversOf(world).map(([name]) => name);
  const [stray] = forServers.find(([name]) => !names.includes(name)) ?? [];
  if (stray !== undefined) {
    const fix = suggest(stray, names, "add it there first");
    refuseField("unacceptable", `mcpKeys.${stray}`, `is not in the charter's mcpServers${fix}`);
  }

  const old = findHosting(world, member.id);
  const kept = keysOf(old);
  const given = new Map(forServers);
  const keys: Keys = { [modelPlace(settings)]: forModel ?? kept[modelPlace(settings)] };
  for (const [name, server] of serversOf(world))
    keys[serverPlace(name, server)] = given.get(name) ?? kept[serverPlace(name, server)];
  if (!keys[modelPlace(settings)] && settings.provider !== "openai-compatible")
    refuseField("invalid_input", "apiKey", `is required for ${settings.provider}`);

  const isSame = old?.settings === JSON.stringify(settings) && marksOf(kept) === marksOf(keys);
  if (old && isSame && old.problem === null) return hostingView(world, old);
  const row = world.sql.one<HostingRow>(
    "INSERT OR REPLACE INTO hostings VALUES (?, ?, NULL, ?, ?) RETURNING *",
    ...[member.id, (old?.version ?? 0) + Number(!isSame)],
    ...[JSON.stringify(keys), JSON.stringify(settings)],
  );
  if (!isSame) emit(world, "agent.hosted", member.id, { data: { version: row.version } });
  summon(world, member.id);
  return hostingView(world, row);
};

function namedHosting(world: World, agent: string): HostingRow {
  return (
    findHosting(world, namedMember(world, agent, "agent", "not_found").id) ??
    refuse("not_found", `${quote(agent)} is not hosted. Give it a model with hosting.put.`)
  );
}

export const getHosting: Rule<"hosting.get"> = (world, _, { agent }) =>
  hostingView(world, namedHosting(world, agent));

export const listHosting: Rule<"hosting.list"> = (world, _, paging) =>
  pageOf("hosting", paging, {
    origin: "",
    rows: (after: string, count) =>
      world.sql.all<HostingRow>(
        "SELECT * FROM hostings WHERE member > ? ORDER BY member LIMIT ?",
        ...[after, count],
      ),
    position: (row) => row.member,
    view: (row) => hostingView(world, row),
  });

export const deleteHosting: Rule<"hosting.delete"> = (world, _, { agent }) => {
  const row = namedHosting(world, agent);
  // It learns at that turn that it is to give its task back.
  summon(world, row.member);
  forgetHosting(world, row.member);
  forgetSleep(world, row.member);
  emit(world, "agent.hosted", row.member, { data: { version: null } });
  return hostingView(world, row);
};

export function forgetHosting(world: World, member: string): void {
  world.sql.run("DELETE FROM hostings WHERE member = ?", member);
}

function hostingView(world: World, row: HostingRow): Hosting {
  const [settings, keys] = [settingsOf(row), keysOf(row)];
  return {
    agent: nameOf(world, row.member),
    ...settings,
    hasApiKey: modelPlace(settings) in keys,
    mcpKeys: serversOf(world).flatMap(([name, one]) => (keys[serverPlace(name, one)] ? name : [])),
    version: row.version,
    problem: JSON.parse(row.problem ?? "null"),
  };
}

/** A sub-agent may do only what each of its spawners may. */
function rolesAtWork(world: World, { id, role }: MemberCaller): string[] {
  const family = liveAttemptsOf(world, id, limits.listItems).flatMap(({ member }) =>
    familyOf(world, member),
  );
  return [role.name, ...family.flatMap((one) => memberById(world, one)?.role ?? [])];
}

export const openHosting: Rule<"hosting.open"> = (world, anyCaller) => {
  const caller = asMember(anyCaller);
  const row = findHosting(world, caller.id);
  if (!row) return null;
  const [settings, keys] = [settingsOf(row), keysOf(row)];
  const actors = rolesAtWork(world, caller);
  const servers = serversOf(world)
    .filter(
      ([, { roles }]) => !roles || actors.every((one) => roles.some((role) => sameName(role, one))),
    )
    .map(([name, one]) => ({
      name,
      url: one.url,
      tools: one.tools,
      key: keys[serverPlace(name, one)],
    }));
  return {
    ...{ settings, version: row.version, key: keys[modelPlace(settings)], servers },
    kinds: settings.kinds ?? usualKinds(caller.role),
    problem: JSON.parse(row.problem ?? "null"),
    pass: passFor(world, caller),
  };
};

/** A person is told when a problem starts, and when the agent gives up. */
export const reportProblem: Rule<"hosting.report"> = (world, { id }, { problem, version }) => {
  if (problem && findRemote(world, id)) {
    const name = nameOf(world, id);
    const text = `The world has stopped calling the remote agent ${quote(name)}. ${problem.detail}`;
    raise(world, { reason: "remote_failed", subject: id, name, text });
  }
  const row = findHosting(world, id);
  // It may have been declared again during the turn, to put this very problem right.
  if (!row || (version ?? row.version) !== row.version) return null;
  const stored = problem && JSON.stringify({ ...problem, at: toTime(world.now) });
  world.sql.run("UPDATE hostings SET problem = ? WHERE member = ?", stored, id);
  if (problem && (row.problem === null || problem.retryAt === null)) {
    const name = nameOf(world, id);
    const text = `The hosted agent ${quote(name)} cannot work. hosting.get says why.`;
    raise(world, { reason: "model_failed", subject: id, name, text });
  }
  return null;
};
