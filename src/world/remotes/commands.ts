import { pageOf } from "../../kernel/pages.ts";
import { refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { limits } from "../../protocol/limits.ts";
import type { Remote } from "../../protocol/records/remotes.ts";
import type { Rule, World } from "../context.ts";
import { emit } from "../log/append.ts";
import { type MemberRow, memberByName, namedMember } from "../members/directory.ts";
import { addMember, changeMember, retire } from "../members/membership.ts";
import { summon } from "../members/objects.ts";
import { knownRole } from "../members/roles.ts";
import { dropCallsOf } from "./reacting.ts";
import { callsOf, findRemote, keyOf, lineOf, type RemoteRow, settingsOf } from "./rows.ts";

export const putRemote: Rule<"remotes.put"> = (world, _, input) => {
  const { name, role: wanted, key, card, origin, ...settings } = input;
  const role = knownRole(world.info.charter, wanted, "role").name;
  const known = memberByName(world, name);
  const old = known && findRemote(world, known.id);
  const member =
    known && old
      ? known
      : addMember(world, { id: world.newId("m"), name, role, kind: "agent", skills: [] });
  if (member.role !== role) changeMember(world, member, { role });

  const last = old && lineOf(old).card;
  // A change of address sends no credential to a stranger, and leaves no task with the last agent.
  const isSameOrigin = last && new URL(last.url).origin === new URL(card.url).origin;
  const kept = key === undefined && old && isSameOrigin ? keyOf(old) : (key ?? null);
  if (last && (last.url !== card.url || last.tenant !== card.tenant)) dropCallsOf(world, member.id);

  const [cardText, settingsText] = [JSON.stringify(card), JSON.stringify(settings)];
  const isSame =
    old?.card === cardText &&
    old.settings === settingsText &&
    keyOf(old)?.mark === kept?.mark &&
    member.role === role;
  const row = world.sql.one<RemoteRow>(
    "INSERT OR REPLACE INTO remotes VALUES (?, ?, ?, ?, ?, ?) RETURNING *",
    ...[member.id, (old?.version ?? 0) + Number(!isSame), kept && JSON.stringify(kept)],
    ...[origin, cardText, settingsText],
  );
  if (!isSame) emit(world, "remote.declared", member.id, { data: { version: row.version } });
  summon(world, member.id);
  return remoteView(world, row);
};

function namedRemote(world: World, name: string): RemoteRow {
  return (
    findRemote(world, namedMember(world, name, "name", "not_found").id) ??
    refuse("not_found", `${quote(name)} is a member, and not a remote agent.`)
  );
}

export const getRemote: Rule<"remotes.get"> = (world, _, { name }) =>
  remoteView(world, namedRemote(world, name));

export const listRemotes: Rule<"remotes.list"> = (world, _, paging) =>
  pageOf("remotes", paging, {
    origin: "",
    rows: (after: string, count) =>
      world.sql.all<RemoteRow>(
        "SELECT * FROM remotes WHERE member > ? ORDER BY member LIMIT ?",
        ...[after, count],
      ),
    position: (row) => row.member,
    view: (row) => remoteView(world, row),
  });

export const deleteRemote: Rule<"remotes.delete"> = (world, _, { name }) => {
  const row = namedRemote(world, name);
  const view = remoteView(world, row);
  retire(world, memberOf(world, row));
  return view;
};

const memberOf = (world: World, { member }: RemoteRow) =>
  world.sql.one<MemberRow>("SELECT * FROM members WHERE id = ?", member);

function remoteView(world: World, row: RemoteRow): Remote {
  const { id, name, role } = memberOf(world, row);
  return {
    ...{ id, name, role, ...settingsOf(row) },
    hasCredential: row.credential !== null,
    card: lineOf(row).card,
    version: row.version,
    calls: callsOf(world, id, limits.listItems).map(({ task, remote_task, state, problem }) => ({
      task,
      remoteTask: remote_task,
      state,
      problem,
    })),
  };
}
