import type { PartnerRuleName, RuleInput, RuleOutput } from "../../kernel/call.ts";
import type { PartnerCredential } from "../../kernel/credentials.ts";
import { type Refusal, refuse } from "../../kernel/refusal.ts";
import type { NotYet, Step } from "../../kernel/step.ts";
import { toTime } from "../../protocol/durations.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { Partner } from "../../protocol/records/partners.ts";
import { isPublic, type Skill } from "../../protocol/records/skills.ts";
import { accountsView } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import { infoOf } from "../members/charter.ts";

export interface PartnerRow {
  id: string;
  folded_name: string;
  name: string;
  state: Partner["state"];
  generation: number;
  paced_until: number;
  tasks: number;
  open_tasks: number;
  created_at: number;
  rate: string;
  skills: string | null;
}

/** A partner is no member, so no rule but its own is ever run for one. */
export type PartnerCaller = PartnerRow & { kind: "partner" };

export type PartnerRule<Name extends PartnerRuleName> = (
  world: World,
  partner: PartnerRow,
  input: RuleInput<Name>,
) => RuleOutput<Name> | NotYet<RuleOutput<Name>> | Refusal;

/** Woken when its token ends, which closes its streams. */
export const partnerTopic = (id: string) => `partner:${id}`;

export const partnerRow = (step: Step, id: string) =>
  step.sql.one<PartnerRow>("SELECT * FROM partners WHERE id = ?", id);

export function identifyPartner(step: Step, credential: PartnerCredential): PartnerCaller {
  const query = "SELECT * FROM partners WHERE id = ?";
  const row = step.sql.first<PartnerRow>(query, credential.partner);
  if (credential.world !== infoOf(step).id || row?.generation !== credential.generation)
    refuse("token_revoked", "This token was rotated or revoked. Ask for a new one.");
  return { ...row, kind: "partner" };
}

export function credentialOf(world: World, row: PartnerRow, tenantName: string): PartnerCredential {
  const { tenant, id, name } = world.info;
  const { id: partner, generation } = row;
  const ofWorld = { tenant, tenantName, world: id, worldName: foldName(name) };
  return { kind: "partner", ...ofWorld, partner, generation };
}

/** In the charter's order. The first is the one that a message gets if it names none. */
export function skillsOf(world: World, row: PartnerRow): Skill[] {
  const { skills = [] } = world.info.charter;
  const given: string[] | null = JSON.parse(row.skills ?? "null");
  return skills.filter((one) => given?.some((id) => sameName(id, one.id)) ?? isPublic(one));
}

export function partnerView(world: World, row: PartnerRow): Partner {
  const { id, name, state, tasks } = row;
  const accounts = Object.entries(accountsView(world, id));
  return {
    id,
    name,
    state,
    skills: skillsOf(world, row).map((one) => one.id),
    rate: JSON.parse(row.rate),
    budget: Object.fromEntries(
      accounts.map(([unit, { total, spent }]) => [unit, { total, spent }]),
    ),
    tasks,
    openTasks: row.open_tasks,
    createdAt: toTime(row.created_at),
  };
}
