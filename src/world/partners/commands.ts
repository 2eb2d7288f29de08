import { unsigned } from "../../kernel/credentials.ts";
import { refuseField } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { defaults } from "../../protocol/limits.ts";
import { foldName, sameName } from "../../protocol/names.ts";
import type { EventType } from "../../protocol/records/events.ts";
import { setTotals } from "../budgets/accounts.ts";
import type { Caller, Rule, World } from "../context.ts";
import { declaredIn } from "../declared.ts";
import { emit } from "../log/append.ts";
import { PARTNER_PREFIX } from "../members/directory.ts";
import { credentialOf, type PartnerRow, partnerRow, partnerTopic, partnerView } from "./rows.ts";

export const partners = declaredIn<PartnerRow>("partners");

export const createPartner: Rule<"partners.create"> = (world, caller, terms) => {
  const { name } = terms;
  const existing = partners.find(world, name);
  if (existing) {
    const message = `is taken by ${quote(existing.name)}; choose another, or rotate that one's token`;
    refuseField("name_taken", "name", message, { id: existing.id, name: existing.name });
  }
  partners.checkRoom(world, "partnersPerWorld");
  const id = world.newId(PARTNER_PREFIX);
  world.sql.run(
    `INSERT INTO partners (id, folded_name, name, state, generation, created_at, rate)
     VALUES (?, ?, ?, 'active', 1, ?, ?)`,
    ...[id, foldName(name), name, world.now, JSON.stringify(defaults.partnerRate)],
  );
  announce(world, "partner.created", id);
  return withToken(world, caller, setTerms(world, id, terms));
};

export const updatePartner: Rule<"partners.update"> = (world, _, terms) => {
  const { id } = partners.named(world, terms.name);
  announce(world, "partner.updated", id);
  return partnerView(world, setTerms(world, id, terms));
};

function setTerms(world: World, id: string, { skills, rate, budget }: Parsed<"partners.update">) {
  if (skills !== undefined) {
    checkSkills(world, skills ?? []);
    const query = "UPDATE partners SET skills = ? WHERE id = ?";
    world.sql.run(query, skills && JSON.stringify(skills), id);
  }
  if (rate) {
    const query = "UPDATE partners SET rate = ?, paced_until = 0 WHERE id = ?";
    world.sql.run(query, JSON.stringify(rate), id);
  }
  if (budget) setTotals(world, id, budget);
  return partnerRow(world, id);
}

function checkSkills(world: World, ids: string[]): void {
  const known = (world.info.charter.skills ?? []).map((one) => one.id);
  const unknown = ids.find((id) => !known.some((one) => sameName(one, id)));
  if (unknown === undefined) return;
  const fix = suggest(unknown, known, "add it to the charter's skills first");
  refuseField("unacceptable", "skills", `has ${quote(unknown)}, which is no skill's id${fix}`);
}

export const getPartner: Rule<"partners.get"> = (world, _, { name }) =>
  partnerView(world, partners.named(world, name));

export const listPartners: Rule<"partners.list"> = (world, _, paging) =>
  partners.page(world, paging, (row) => partnerView(world, row));

export const rotatePartner: Rule<"partners.rotate"> = (world, caller, { name }) =>
  withToken(world, caller, endToken(world, name, "active", "partner.rotated"));

export const revokePartner: Rule<"partners.revoke"> = (world, _, { name }) =>
  partnerView(world, endToken(world, name, "revoked", "partner.revoked"));

function endToken(world: World, name: string, state: PartnerRow["state"], type: EventType) {
  const { id } = partners.named(world, name);
  const query = "UPDATE partners SET state = ?, generation = generation + 1 WHERE id = ?";
  world.sql.run(query, state, id);
  announce(world, type, id);
  world.wake(partnerTopic(id));
  return partnerRow(world, id);
}

/** Only a tenant key manages partners, and only it hears of them. */
function announce(world: World, type: EventType, id: string): void {
  emit(world, type, id, { audience: { scopes: [`member:${id}`] } });
}

/** The service knows the address. */
function withToken(world: World, { credential }: Caller, row: PartnerRow) {
  const tenantName = credential.kind === "tenant" ? credential.tenantName : "";
  const token = unsigned(credentialOf(world, row, tenantName));
  return { ...partnerView(world, row), token, url: "" };
}
