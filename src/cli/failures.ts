import { CommanderError } from "commander";
import { z } from "zod";
import { isRefusal, type Problem, UnreachableError } from "../client/index.ts";
import { entry } from "../protocol/records/state.ts";
import { problemOf } from "../protocol/refusals.ts";
import { CommandError, exitCodes, type PlacedFault } from "./exits.ts";
import { note, printJson } from "./terminal/output.ts";

const conflict = z.object({ current: entry.nullable() });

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
  printProblem(problem);
  if (problem.status >= 500 && problem.requestId)
    note(`  The service's log has it as ${problem.requestId}.`);
  if (problem.code === "version_conflict") printCurrent(problem);
  if (needsMember(problem)) note("  To call as a member, add --as NAME.");
  return problem.status >= 500 ? exitCodes.unreachable : exitCodes.refused;
}

/** `detail` often spells out the faults. Each is said once, on a line of its own if need be. */
function printProblem({ detail, errors = [] }: Problem): void {
  const faults: PlacedFault[] = errors;
  const sentenceOf = ({ field, message }: PlacedFault) => `${field} ${message}`.trim();
  const lineOf = (fault: PlacedFault) => [fault.at, sentenceOf(fault)].filter(Boolean).join(": ");
  const rest = faults
    .map(sentenceOf)
    .reduce((text, one) => text.replace(`${one}.`, "").replace(one, ""), detail)
    .trim();

  const lines = faults.map(lineOf);
  const headline = rest || (lines.length > 1 ? `There are ${lines.length} faults.` : lines.pop());
  note(`error: ${headline}`, "red");
  for (const line of lines) note(`  ${line}`);
}

function needsMember({ code, detail }: Problem): boolean {
  return code === "wrong_caller" && /member's token.*this is a tenant key/.test(detail);
}

/** A writer of state that lost a race starts again from what won it. */
function printCurrent(problem: Problem): void {
  const many = z.array(conflict).safeParse(problem.conflicts).data;
  for (const { current } of many ?? [conflict.safeParse(problem).data ?? { current: null }]) {
    if (!current) continue;
    note(`  ${current.ref} is ${JSON.stringify(current.value)}`);
    if (!many) note(`  To go ahead, give --expected-version ${current.version}`);
  }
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
