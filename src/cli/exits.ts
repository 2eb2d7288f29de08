import type { Problem } from "../client/index.ts";
import { type Fault, problemOf } from "../protocol/refusals.ts";

export const exitCodes = {
  completed: 0,
  failed: 1,
  refused: 2,
  partial: 3,
  cancelled: 4,
  unreachable: 5,
  skipped: 6,
  bug: 70,
  interrupted: 130,
} as const;

/** A fault, with `FILE:LINE` where it came from a file. */
export type PlacedFault = Fault & { at?: string | undefined };

/** An expected way for a command to end badly. It is printed without a stack. */
export class CommandError extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export function badInput(detail: string): CommandError {
  return new CommandError(problemOf("invalid_input", detail));
}

export function noService(detail: string): CommandError {
  return new CommandError(problemOf("unavailable", detail));
}

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ENOSPC: "the disk is full",
};

/** What the system said about a file, as in `Cannot read plan.yaml: it is a folder.` */
export function fileError(action: string, error: unknown): CommandError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return badInput(`Cannot ${action}: ${FILE_FAULTS[code] ?? message}.`);
}
