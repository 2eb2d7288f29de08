import transcript from "../../migrations/room/0001-transcript.sql";
import type { RoomPass, RuleInput } from "../kernel/call.ts";
import { dropSnapshot } from "../kernel/moving/snapshots.ts";
import type { Home } from "../kernel/moving/stages.ts";
import { redirectOutbox } from "../kernel/moving/staging.ts";
import type { Step } from "../kernel/step.ts";
import type { Program } from "../kernel/write-path.ts";
import { erase, standingOf } from "./entries.ts";
import { markPresent } from "./presence.ts";
import { readTranscript } from "./reading.ts";

/** The world decides all that happens in a room. This holds its words, and serves them. */
export const roomProgram: Program = {
  migrations: [transcript],
  timers: { erase, export: dropSnapshot },

  // The world has checked the token and the membership, and its pass says so.
  whenAbsent() {},
  identify: () => ({ id: "reader" }),
  fence: (_, caller) => caller,
  permit() {},
  rule: (step, _, { input }) => readTranscript(step, input as RuleInput<"transcript.read">),
};

export function notePresence(step: Step, signs: { pass: RoomPass; at: number }[]): void {
  for (const { pass, at } of signs) markPresent(step, pass, at);
}

/** An imported room must have its one row, and sends nothing. */
export function adoptRoom(step: Step, home: Home): void {
  standingOf(step);
  redirectOutbox(step.sql, home, () => undefined);
}
