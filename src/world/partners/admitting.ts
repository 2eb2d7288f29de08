import type { Heading, Publication } from "../../kernel/exchanges.ts";
import { overLimit, refuse, refuseUnpublished } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { METADATA } from "../../protocol/a2a/wire.ts";
import { toMs } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import { sameName } from "../../protocol/names.ts";
import type { Rate } from "../../protocol/records/partners.ts";
import {
  isPublic,
  type Skill,
  USUAL_FAMILIES,
  USUAL_INPUT_MODES,
} from "../../protocol/records/skills.ts";
import { accountsView } from "../budgets/accounts.ts";
import type { World } from "../context.ts";
import { type PartnerRow, skillsOf } from "./rows.ts";

/** What a card is made from: a partner's own skills, or else the public ones. */
export function publicationOf(world: World, partner?: PartnerRow): Publication {
  const { name, version, charter } = world.info;
  const { skills = [], card } = charter;
  if (skills.length === 0) refuseUnpublished();
  return {
    card: { name, version: String(version), ...card },
    skills: partner ? skillsOf(world, partner) : skills.filter(isPublic),
  };
}

/** Counts one message against the partner's rate. A whole period's worth may come at once. */
export function pace(world: World, partner: PartnerRow): void {
  const { messages, per }: Rate = JSON.parse(partner.rate);
  const until = Math.max(partner.paced_until, world.now) + Math.floor(toMs(per) / messages);
  const earlyMs = until - toMs(per) - world.now;
  if (earlyMs > 0) {
    const retryAfter = Math.ceil(earlyMs / 1000);
    const detail = `You may send ${messages} messages per ${per}. Send this one again in ${retryAfter} s.`;
    refuse("too_busy", detail, { retryAfter });
  }
  world.sql.run("UPDATE partners SET paced_until = ? WHERE id = ?", until, partner.id);
}

/** The skill for a message that starts a task, if the partner may start one. */
export function admitTask(world: World, partner: PartnerRow, heading: Heading): Skill {
  const skill = chosenSkill(skillsOf(world, partner), heading.skill);
  checkModes(skill, heading.mediaTypes);
  if (heading.hops > limits.a2aHops) {
    const detail = `This work has been handed on more than ${limits.a2aHops} times, perhaps in a circle.`;
    refuse("unacceptable", detail, overLimit("a2aHops"));
  }
  if (partner.open_tasks >= limits.openPerPartner) {
    const detail = `You have ${limits.openPerPartner} unfinished tasks. Wait for one, or cancel some.`;
    refuse("too_busy", detail, { ...overLimit("openPerPartner"), retryAfter: 10 });
  }
  for (const [unit, { spent, total }] of Object.entries(accountsView(world, partner.id))) {
    if (spent >= total)
      refuse("not_permitted", `Your budget of ${total} ${unit} is spent. Ask for it to be raised.`);
  }
  return skill;
}

function chosenSkill(skills: Skill[], id: string | undefined): Skill {
  const [first] = skills;
  if (!first) refuse("not_permitted", "You have not been given any of this agent's skills.");
  if (id === undefined) return first;
  const ids = skills.map((one) => one.id);
  const fix = suggest(id, ids, `yours are ${ids.join(", ")}`);
  return (
    skills.find((one) => sameName(one.id, id)) ??
    refuse("unacceptable", `metadata.${METADATA.skill} ${quote(id)} is no skill of yours${fix}`)
  );
}

export function checkModes(skill: Skill | undefined, mediaTypes: string[]): void {
  const modes = skill?.inputModes ?? USUAL_INPUT_MODES;
  const covers = (range: string, type: string) =>
    range === "*/*" || (range.endsWith("*") ? type.startsWith(range.slice(0, -1)) : type === range);
  const isUsual = (type: string) => !skill?.inputModes && USUAL_FAMILIES.test(type);
  const unwanted = mediaTypes.find(
    (type) => !isUsual(type) && !modes.some((range) => covers(range.toLowerCase(), type)),
  );
  if (unwanted === undefined) return;
  refuse("unsupported_type", `This skill takes ${modes.join(", ")}, and not ${quote(unwanted)}.`);
}
