import { checkAttempts, checkFences, checkLeases } from "./attempts.ts";
import { checkBriefs } from "./briefs.ts";
import { checkBudgets, checkChildren } from "./budgets.ts";
import { checkContracts, checkIndependence } from "./contracts.ts";
import { checkDependencies } from "./dependencies.ts";
import { checkCost } from "./idleness.ts";
import { checkEntries, checkStaleness } from "./knowledge.ts";
import { checkLog, checkPages } from "./log.ts";
import { checkInboxes, checkSchedules, checkSleeps } from "./mail.ts";
import { checkEndings, checkExplanations, checkMovement } from "./progress.ts";
import { checkRooms } from "./rooms.ts";
import { checkSecrecy } from "./secrecy.ts";
import { checkAnswers, checkRepeats, checkWrites } from "./writes.ts";

const CHECKS = [
  [checkAnswers, checkWrites, checkRepeats],
  [checkAttempts, checkFences, checkLeases],
  [checkDependencies, checkContracts, checkIndependence],
  [checkEndings, checkExplanations, checkMovement],
  [checkLog, checkPages],
  [checkEntries, checkStaleness],
  [checkBudgets, checkChildren],
  [checkSecrecy, checkBriefs, checkCost],
  [checkInboxes, checkSleeps, checkSchedules, checkRooms],
].flat();

export function checkAll(model, fail) {
  for (const check of CHECKS) {
    try {
      check(model, fail);
    } catch (error) {
      // A broken world can contradict itself so that one check cannot go on. The others still can.
      fail("errors", "the history makes sense", error.stack);
    }
  }
}
