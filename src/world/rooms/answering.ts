import { z } from "zod";
import { parseInput } from "../../kernel/input.ts";
import type { Parsed } from "../../protocol/catalogue.ts";
import { moveFields } from "../../protocol/records/rooms.ts";
import { note } from "../../protocol/values.ts";
import { failAttempt } from "../attempts/failures.ts";
import { releaseAttempt } from "../attempts/leases.ts";
import { takeReport } from "../attempts/reports.ts";
import { asMember, type Caller, type Rule, type World } from "../context.ts";
import { startAttempt } from "../scheduling/claims.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { taskRow, visibleTask } from "../tasks/rows.ts";
import { stopOver } from "../tasks/stopping.ts";
import { taskView } from "../tasks/views.ts";
import { answer, submit, submitSummary } from "../verification/submitting.ts";
import { cueIfCalled, setCue } from "./cues.ts";
import { floorOf, openRoom, roomAt, talkerOf } from "./rows.ts";
import { speak } from "./speaking.ts";

// Speaking and submitting a cue are one act, by either route. The words go to the room alone.

const spoken = z.object({ summary: note, output: z.strictObject(moveFields).optional() });

export const say: Rule<"rooms.say"> = (world, caller, speech) => {
  const { content: _, propose: __, ...message } = speakOnCue(world, caller, speech);
  world.react();
  const room = roomAt(world, speech.id);
  return {
    ...message,
    state: room.closed_at === null ? "open" : "closed",
    floor: floorOf(world, room),
  };
};

/** The speaker's cue is completed, claimed or not. One that is stopping is withdrawn. */
function speakOnCue(world: World, caller: Caller, speech: Parsed<"rooms.say">) {
  const room = openRoom(world, caller, speech.id);
  const talker = talkerOf(world, room, caller.id);
  const cue = talker?.cue ? taskRow(world, talker.cue) : undefined;
  const isUnclaimed = cue?.state === "ready" && !stopOver(world, cue);
  const held = cue?.stop_state === null ? cue.attempt : null;
  const id = isUnclaimed ? startAttempt(world, asMember(caller), cue).id : held;
  if (id !== null) {
    setCue(world, room, caller.id, null);
    submitSummary(world, asMember(caller), attemptRow(world, id), "Spoke in the room.");
  }
  const message = speak(world, caller, speech);
  // One that agrees has evidently read on.
  if (talker && speech.agree === undefined) cueIfCalled(world, room.id, talker);
  return message;
}

function speechOf(room: string, result: { summary?: string; output?: unknown; upholds?: string }) {
  const { summary, output = {} } = parseInput(spoken, {
    summary: result.summary,
    output: result.output,
  });
  const { upholds } = result;
  const propose = upholds ? { decision: summary, upholds, findings: [], artifacts: [] } : undefined;
  return { id: room, content: summary, propose, ...output };
}

export const submitOrSpeak: Rule<"attempts.submit"> = (world, caller, input) => {
  const { id, errand, parent } = taskRow(world, attemptRow(world, input.id).task);
  if (errand !== "cue" || parent === null) return submit(world, caller, input);
  takeReport(world, input);
  speakOnCue(world, caller, speechOf(parent, input));
  return taskView(world, caller, id);
};

/** A reason is open to all and is kept, so a cue's, which may repeat the talk, is not taken. */
function wordless<Input extends { id: string }>(world: World, input: Input, reason: string): Input {
  const isCue = taskRow(world, attemptRow(world, input.id).task).errand === "cue";
  return isCue ? { ...input, reason } : input;
}

export const failOrPass: Rule<"attempts.fail"> = (world, caller, input) =>
  failAttempt(world, caller, wordless(world, input, "Its member said nothing."));

export const releaseWordlessly: Rule<"attempts.release"> = (world, caller, input) =>
  releaseAttempt(world, caller, wordless(world, input, "Its member gave it back."));

export const answerOrSpeak: Rule<"tasks.answer"> = (world, caller, input) => {
  const task = visibleTask(world, caller, input.id);
  const isOwnCue = task?.errand === "cue" && task.assignee === caller.id && task.state === "ready";
  if (!isOwnCue || task.parent === null) return answer(world, caller, input);
  speakOnCue(world, caller, speechOf(task.parent, input));
  return taskView(world, caller, task.id);
};
