import privateSpace from "../../migrations/agent/0001-private-space.sql";
import hostedLoop from "../../migrations/agent/0002-hosted-loop.sql";
import type { AgentRuleName } from "../kernel/call.ts";
import type { AgentMessage } from "../kernel/messages.ts";
import { dropSnapshot } from "../kernel/moving/snapshots.ts";
import { sizedForMember } from "../kernel/pages.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { deleteBytes } from "../kernel/uploads.ts";
import type { Program } from "../kernel/write-path.ts";
import { catalogue } from "../protocol/catalogue.ts";
import { clearAlarm, ring, setAlarm } from "./alarm.ts";
import { createCheckpoint, listCheckpoints, recall } from "./checkpoints.ts";
import type { Caller, Rule } from "./context.ts";
import { beginTurn, endTurns, takeSummons } from "./hosted/state.ts";
import { deleteMemory, getMemory, listMemory, setMemory } from "./memory.ts";
import { closeScratch, deleteScratch, listScratch, openScratch, readScratch } from "./scratch.ts";
import { appendSteps, listSteps } from "./trajectory.ts";

const rules: { [Name in AgentRuleName]: Rule<Name> } = {
  "memory.set": setMemory,
  "memory.get": getMemory,
  "memory.delete": deleteMemory,
  "memory.list": listMemory,
  "trajectory.append": appendSteps,
  "trajectory.list": listSteps,
  "checkpoints.create": createCheckpoint,
  "checkpoints.list": listCheckpoints,
  "resume.recall": recall,
  "scratch.open": openScratch,
  "scratch.close": closeScratch,
  "scratch.read": readScratch,
  "scratch.list": listScratch,
  "artifacts.delete": deleteScratch,
};

export const agentProgram: Program<Caller> = {
  migrations: [privateSpace, hostedLoop],
  timers: { ring, turn: beginTurn, upload: deleteBytes, export: dropSnapshot },

  // The world has checked the token, the attempt and the role, and its pass says so.
  whenAbsent() {},
  fence: (_, caller) =>
    caller.isForRepeat ? refuse("attempt_ended", "The attempt has ended.") : caller,
  permit() {},

  identify(step, { pass }) {
    if (!pass) throw new Error("A call reached an agent without the world's pass.");
    if (step.sql.first("SELECT 1 FROM agent WHERE erased"))
      refuse("token_revoked", "This token's member is retired.");
    return { ...pass, id: pass.member };
  },

  // The service parsed the input for this very rule.
  rule: (step, caller, { rule, operation, input }) =>
    rules[rule as AgentRuleName](
      step,
      caller,
      sizedForMember(catalogue[operation], input) as never,
    ),
};

/** Takes in a message from the world. */
export function receive(step: Step, message: AgentMessage): void {
  if (message.type === "set-alarm") setAlarm(step, message);
  else if (message.type === "summon") takeSummons(step, message.credential);
  else erase(step);
}

/** The answers that were kept for repeats hold private text too. */
function erase(step: Step): void {
  for (const { key } of step.sql.all<{ key: string }>("SELECT key FROM scratch"))
    deleteBytes(step, key);
  for (const table of ["memory", "steps", "checkpoints", "scratch", "idempotency"])
    step.sql.run(`DELETE FROM ${table}`);
  step.sql.run("UPDATE agent SET erased = 1, bytes = 0, entries = 0");
  clearAlarm(step);
  endTurns(step);
}
