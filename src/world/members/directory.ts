import { pageOf } from "../../kernel/pages.ts";
import { refuseField } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { Actor, Member } from "../../protocol/records/members.ts";
import type { RefusalCode } from "../../protocol/refusals.ts";
import type { Rule } from "../context.ts";

export interface MemberRow {
  id: string;
  name: string;
  folded_name: string;
  role: string;
  kind: Member["kind"];
  skills: string;
  state: Member["state"];
  generation: number;
  unread: number;
  hops: number;
  heard_at: number;
  has_object: number;
  stage: string | null;
  stage_instructions: string | null;
  created_at: number;
  parent: string | null;
  task: string | null;
  narrowing: string | null;
}

export function memberById({ sql }: Step, id: string): MemberRow | undefined {
  return sql.row("members", "SELECT * FROM members WHERE id = ?", id);
}

export function memberByName(step: Step, name: string): MemberRow | undefined {
  const query = "SELECT * FROM members WHERE folded_name = ? AND state != 'retired'";
  return step.sql.first<MemberRow>(query, foldName(name));
}

/** The member, not retired, that a field names by id or by name. */
export function namedMember(step: Step, name: string, field: string, code: RefusalCode): MemberRow {
  const member = memberById(step, name) ?? memberByName(step, name);
  if (member?.state === "retired") refuseField(code, field, `${quote(name)} is retired`);
  if (member) return member;
  const names = step.sql.all<MemberRow>("SELECT name FROM members WHERE state != 'retired'");
  const fix = suggest(
    name,
    names.map((row) => row.name),
    "list the agents for their names",
  );
  refuseField(code, field, `${quote(name)} is not a member of this world${fix}`);
}

export const PARTNER_PREFIX = "p";
export const isPartnerId = (id: string | null) => id?.startsWith(`${PARTNER_PREFIX}_`) === true;

/** The name of a member or a partner. */
export function findName(step: Step, id: string): string | undefined {
  const query = "SELECT name FROM partners WHERE id = ?";
  return (isPartnerId(id) ? step.sql.first<{ name: string }>(query, id) : memberById(step, id))
    ?.name;
}

export function nameOf(step: Step, id: string): string {
  return findName(step, id) ?? id;
}

/** Anyone who can act is a member, a partner, the world itself, or a tenant key. */
export function actorOf(step: Step, id: string): Actor {
  if (isPartnerId(id)) return { id, name: nameOf(step, id), kind: "partner" };
  const member = memberById(step, id);
  if (member) return { id, name: member.name, kind: member.kind };
  const kind = id === "world" ? "world" : "tenant";
  return { id, name: kind, kind };
}

export function membersAfter(step: Step, after: string, count: number): MemberRow[] {
  const query =
    "SELECT * FROM members WHERE folded_name > ? AND state != 'retired' ORDER BY folded_name LIMIT ?";
  return step.sql.all<MemberRow>(query, after, count);
}

/** The members of a role, by name. */
export function membersOf(step: Step, role: string, after: string, count: number): MemberRow[] {
  return step.sql.all<MemberRow>(
    `SELECT * FROM members WHERE folded_role = ? AND folded_name > ? AND state != 'retired'
     ORDER BY folded_name LIMIT ?`,
    foldName(role),
    after,
    count,
  );
}

function spawnedBy(step: Step, parent: string, after: string, count: number): MemberRow[] {
  return step.sql.all<MemberRow>(
    `SELECT * FROM members WHERE parent = ? AND folded_name > ? AND state != 'retired'
     ORDER BY folded_name LIMIT ?`,
    (memberById(step, parent) ?? namedMember(step, parent, "parent", "not_found")).id,
    after,
    count,
  );
}

/** The first members by name, of one kind or of any. Sub-agents come and go, and are left out. */
export function everyone(
  step: Step,
  count: number,
  kind: Member["kind"] | null = null,
): MemberRow[] {
  const query = `SELECT * FROM members INDEXED BY members_name
    WHERE state != 'retired' AND parent IS NULL AND kind = coalesce(?, kind) ORDER BY folded_name LIMIT ?`;
  return step.sql.all<MemberRow>(query, kind, count);
}

/** The roles that members have, each once. */
export function rolesInUse(step: Step, count: number): string[] {
  const query = "SELECT role FROM members WHERE state != 'retired' GROUP BY folded_role LIMIT ?";
  return step.sql.all<MemberRow>(query, count).map((row) => row.role);
}

export function memberView(row: MemberRow): Member {
  const { id, name, role, stage, kind, parent, task, state } = row;
  return {
    id,
    name,
    role,
    stage,
    kind,
    skills: JSON.parse(row.skills),
    parent,
    task,
    state,
    createdAt: toTime(row.created_at),
  };
}

export const getAgent: Rule<"agents.get"> = (world, _, { agent }) =>
  memberView(memberById(world, agent) ?? namedMember(world, agent, "agent", "not_found"));

export const listAgents: Rule<"agents.list"> = (world, _, { role, parent, ...paging }) =>
  pageOf("agents", paging, {
    origin: "",
    rows(after: string, count) {
      if (parent !== undefined) return spawnedBy(world, parent, after, count);
      if (role !== undefined) return membersOf(world, role, after, count);
      return membersAfter(world, after, count);
    },
    position: (row) => row.folded_name,
    view: (row) => (role === undefined || sameName(role, row.role) ? memberView(row) : undefined),
  });
