import { refuse } from "../../kernel/refusal.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import {
  declarations,
  isToolName,
  type ToolName,
  toolNames,
} from "../../protocol/tools/declarations.ts";
import { definitionOf } from "../../protocol/tools/definitions.ts";
import { appendLog } from "../attempts/logs.ts";
import { noteProgress, renew } from "../attempts/reports.ts";
import { isJudging } from "../brief/mail.ts";
import { checkUnconfined, confinedByWork } from "../confinement.ts";
import { asMember, type MemberCaller, type Role, type Rule, type World } from "../context.ts";
import { urgentFor } from "../mail/inboxes.ts";
import { messageView } from "../mail/messages.ts";
import { callerMay, mayCall } from "../members/roles.ts";
import { courseOf } from "../stages/courses.ts";
import { liveAttemptsOf } from "../tasks/attempt-rows.ts";
import { within } from "../tasks/attempts.ts";
import { taskRow } from "../tasks/rows.ts";

const HELD_NAMED = 10;
const URGENT_SHOWN = 3;

/** Only a role that is meant to judge is given reviews without asking for them. */
export function usualKinds(role: Role): Parsed<"claims.create">["kinds"] {
  return mayCall(role, "findings.verify") ? ["work", "question", "review"] : ["work", "question"];
}

function offeredTo(world: World, caller: MemberCaller): ToolName[] {
  const { roles, stages } = courseOf(world, caller.id);
  return toolNames.filter((name) => {
    if (name === "claim_task" && caller.attempt) return false;
    if (name === "change_stage" && roles.length + stages.length === 0) return false;
    return callerMay(caller, declarations[name].needs);
  });
}

export const listTools: Rule<"tools.list"> = (world, caller) => ({
  tools: offeredTo(world, asMember(caller)).map((name) =>
    definitionOf(name, caller.attempt !== undefined),
  ),
});

/** Comes before each tool call: finds the caller's attempt, renews it, and gathers what it must be told. */
export const attend: Rule<"tools.attend"> = (world, anyCaller, { tool }) => {
  const member = asMember(anyCaller);
  const held = member.attempt
    ? []
    : liveAttemptsOf(world, member.id, HELD_NAMED).filter((one) => one.expires_at > world.now);
  const [only, other] = held;
  const unplaced = other ? confinedByWork(world, member) : member;
  if (other && !isToolName(tool))
    checkUnconfined(unplaced, "read without saying in which attempt", "Call the tool read.");
  if (other && tool !== "claim_task") {
    const listed = held.map(({ id, task }) => `${id} (task ${task})`).join(", ");
    refuse("invalid_input", `You hold several tasks. Give attempt, as one of: ${listed}.`);
  }
  const caller = only && !other ? within(world, member, only) : unplaced;
  const { attempt } = caller;
  if (attempt)
    appendLog(world, caller, {
      id: attempt.id,
      lines: [{ type: "tool", content: { name: tool } }],
    });
  // A model has no other way to show that it is at work.
  if (attempt && isToolName(tool)) noteProgress(world, attempt.id);
  const own = attempt && taskRow(world, attempt.task);
  const tasks = attempt ? [attempt.task] : held.map(({ task }) => task);
  const getsMail = !tasks.some((id) => isJudging(taskRow(world, id)));
  return {
    attempt: attempt?.id ?? null,
    held: held.map(({ id, task }) => ({ attempt: id, task })),
    kinds: usualKinds(member.role),
    room: (own?.errand === "cue" && own.parent) || undefined,
    stop: attempt ? renew(world, attempt).stop : null,
    urgent: getsMail
      ? urgentFor(world, caller, URGENT_SHOWN).map((row) => messageView(world, row))
      : [],
  };
};
