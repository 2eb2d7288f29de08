import { type Problem, problemOf, type RefusalCode } from "../protocol/refusals.ts";
import { unknownOption } from "./options.ts";

/** The service said no. Nothing was changed, unless the status is 500 or above. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";
  /** Stable; later releases may add codes. */
  readonly code: RefusalCode | (string & {});
  readonly status: number;
  /** The whole reply, with whatever a retry needs. */
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.code = problem.code;
    this.status = problem.status;
    this.problem = problem;
  }
}

/** A fault that the client finds by itself is refused as the service would refuse it. */
export function badInput(field: string, message: string): RefusedError {
  const errors = [{ field, message }];
  return new RefusedError(problemOf("invalid_input", `${field} ${message}.`, { errors }));
}

export function checkOptions(given: object, known: object): void {
  const unknown = unknownOption(given, known);
  if (unknown) throw badInput(unknown.field, unknown.message);
}

/** Lines that start past an artifact's end are refused as bytes past its end are. */
export function noSuchLine(path: string, line: number, lines: number): RefusedError {
  const detail = `There is no line ${line} in ${path}, which has ${lines} line${lines === 1 ? "" : "s"}.`;
  return new RefusedError(problemOf("range_unsatisfiable", detail, { lines }));
}

/** No answer came, even after retries. A write may or may not have happened. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";

  constructor(url: string, cause: unknown) {
    super(`No answer from the sharedworld service at ${url}.`, { cause });
  }
}

/** Thrown by a handler to say how its task should be retried. Any other error is retried. */
export class TaskFailure extends Error {
  override readonly name = "TaskFailure";
  readonly retry: boolean;
  /** When a provider will serve again. No attempt is used up. */
  readonly retryAt: string | undefined;
  /** What waits for `retryAt`: every claim of the worker's role, unless this says `task`. */
  readonly holds: "role" | "task" | undefined;
  /** Fails it for good and, in a partner's run, rejects that with this reason. */
  readonly reject: boolean | undefined;

  constructor(
    reason: string,
    options: {
      retry?: boolean;
      reject?: boolean;
      retryAt?: string | Date;
      holds?: "role" | "task";
    } = {},
  ) {
    super(reason);
    checkOptions(options, { retry: true, reject: true, retryAt: true, holds: true });
    const { retry = true, retryAt } = options;
    this.retry = retry;
    this.reject = options.reject;
    this.holds = options.holds;
    this.retryAt = retryAt instanceof Date ? retryAt.toISOString() : retryAt;
  }
}

export function isRefusal(error: unknown, code?: RefusalCode): error is RefusedError {
  return error instanceof RefusedError && (code === undefined || error.code === code);
}

/** Whether the same call may succeed later. */
export function isTransient(error: unknown): boolean {
  if (error instanceof UnreachableError) return true;
  if (!isRefusal(error) || error.code === "not_configured") return false;
  // A mount's source may refuse for good, and a worker would give its task back for ever.
  if (error.code === "source_failed") return false;
  return error.status === 429 || error.status >= 500;
}
