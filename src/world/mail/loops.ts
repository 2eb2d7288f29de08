import type { RuleName } from "../../kernel/call.ts";
import { overLimit, refuse } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { toMs } from "../../protocol/durations.ts";
import { defaults } from "../../protocol/limits.ts";
import { type Caller, hasFinalSay, nameOfCaller, type World } from "../context.ts";
import { type MemberRow, memberById } from "../members/directory.ts";
import { raise } from "./alerts.ts";

// A message is one hop further than the last that its sender was sent. Work, or a word from a
// person, starts the count again. So two agents are caught, and so is a ring of any size.

const FORGOTTEN_AFTER_MS = toMs("1d");

const WORK: RuleName[] = [
  "attempts.submit",
  "tasks.answer",
  "upload.close",
  "findings.create",
  "findings.verify",
  "state.set",
  "state.commit",
  "tasks.create",
  "runs.create",
];

export function noteWork(world: World, caller: Caller, rule: RuleName): void {
  if (caller.kind === "member" && WORK.includes(rule) && memberById(world, caller.id)?.hops)
    world.sql.run("UPDATE members SET hops = 0 WHERE id = ?", caller.id);
}

/** Counts a message that is about to be sent. The last that is allowed raises an alert, since a refusal can change nothing. */
export function countHop(world: World, caller: Caller, recipients: MemberRow[]): void {
  const agents = recipients.filter(({ id, kind }) => kind !== "person" && id !== caller.id);
  if (agents.length === 0) return;
  const most = world.info.charter.limits?.mailHops ?? defaults.mailHops;
  const hops = hasFinalSay(caller) ? 0 : hopsTo(world, memberById(world, caller.id)) + 1;
  if (hops > most) {
    const detail = `${most} messages have followed on each other with no work done, and a person has been told. Do some work, or write to a person.`;
    refuse("mail_loop", detail, { ...overLimit("mailHops"), maximum: most });
  }
  const stopped = hops === most ? agents.find((agent) => hopsTo(world, agent) < most) : undefined;
  for (const { id } of agents)
    world.sql.run("UPDATE members SET hops = ?, heard_at = ? WHERE id = ?", hops, world.now, id);
  if (!stopped) return;
  const text = `${quote(nameOfCaller(caller))} and ${quote(stopped.name)} are in a chain of ${most} messages with no work in it, and it has been stopped. Mail from a person lets it go on.`;
  raise(world, { reason: "mail_loop", subject: stopped.id, name: stopped.name, text });
}

function hopsTo(world: World, member: MemberRow | undefined): number {
  return member && world.now - member.heard_at < FORGOTTEN_AFTER_MS ? member.hops : 0;
}
