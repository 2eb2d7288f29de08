import { CommanderError } from "commander";
import { isRefusal, type Problem, UnreachableError } from "../client/index.ts";
import { problemOf } from "../protocol/refusals.ts";
import { CommandError, exitCodes, type PlacedFault } from "./exits.ts";
import { note, printJson } from "./terminal/output.ts";

/** Says what went wrong, and gives the exit code for it. */
export function reportFailure(error: unknown, json: boolean): number {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : exitCodes.refused;

  const problem = problemIn(error);
  if (!problem) {
    note(`error: ${describeUnexpected(error)}`, "red");
    return exitCodes.bug;
  }
  if (json) printJson(problem);
  note(`error: ${problem.detail}`, "red");
  const faults: PlacedFault[] = problem.errors ?? [];
  for (const { at, field, message } of faults) {
    if (!at && faults.length === 1 && problem.detail.includes(message)) continue;
    note(`  ${[at, field, message].filter(Boolean).join(": ")}`);
  }
  return problem.status >= 500 ? exitCodes.unreachable : exitCodes.refused;
}

function problemIn(error: unknown): Problem | undefined {
  if (error instanceof CommandError || isRefusal(error)) return error.problem;
  if (!(error instanceof UnreachableError)) return undefined;
  const advice = "Start one with `sharedworld serve`, or check --url.";
  return problemOf("unavailable", `${error.message} ${advice}`);
}

/** The system's own errors, such as a full disk, explain themselves. A bug needs its stack. */
function describeUnexpected(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return "syscall" in error ? error.message : (error.stack ?? error.message);
}
