import { type LimitName, limits } from "../protocol/limits.ts";
import { type Fault, type Problem, problemOf, type RefusalCode } from "../protocol/refusals.ts";
import { factsOf, type LogFacts, log } from "./logging.ts";
import { NotLoaded, ShelfFull } from "./shelf.ts";

/** Thrown so that the transaction rolls back; turned into data before it leaves an object. */
export class Refusal extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export function isRefusal(error: unknown, code: RefusalCode): error is Refusal {
  return error instanceof Refusal && error.problem.code === code;
}

/** Whether asking again would meet the same refusal: the service is neither busy nor failing. */
export function isLasting({ status }: Problem): boolean {
  return status < 429;
}

export type Answer<Output> = { ok: true; output: Output } | { ok: false; problem: Problem };

export function refuse(code: RefusalCode, detail: string, facts?: object): never {
  throw refusalOf(code, detail, facts);
}

/** A rule returns this, and does not throw it, to refuse and still keep its read receipts. */
export function refusalOf(code: RefusalCode, detail: string, facts?: object): Refusal {
  return new Refusal(problemOf(code, detail, facts));
}

export function refuseFields(code: RefusalCode, faults: Fault[], facts?: object): never {
  const errors = faults.slice(0, limits.problemItems);
  const sentences = errors.map(({ field, message }) => `${field} ${message}`.trim());
  if (faults.length > errors.length) sentences.push(`And ${faults.length - errors.length} more`);
  const detail = sentences.map((text) => (/[.?]$/.test(text) ? text : `${text}.`)).join(" ");
  refuse(code, detail, { errors, ...facts });
}

export function refuseField(
  code: RefusalCode,
  field: string,
  message: string,
  facts?: object,
): never {
  refuseFields(code, [{ field, message }], facts);
}

/** The same words whether the tenant or the world is absent, or the world publishes nothing. */
export function refuseUnpublished(): never {
  refuse("no_such_route", "No A2A agent is published at this address.");
}

/** The facts that a refusal for a limit carries. */
export function overLimit(limit: LimitName): { limit: LimitName; maximum: number } {
  return { limit, maximum: limits[limit] };
}

/** Where there is no caller to be told, even a refusal is a failure. Its words may hold a name, and are left out. */
export function logFailure(error: unknown, during: string, facts?: LogFacts): void {
  const refusal = error instanceof Refusal && { error: "Refusal", message: error.problem.code };
  log("error", "failure", { during, ...facts, ...factsOf(error), ...refusal });
}

/** Anything but a refusal is a bug or an outage: it is logged, and the caller learns no detail. */
export function problemFrom(error: unknown, during: string, facts?: LogFacts): Problem {
  if (error instanceof Refusal) return error.problem;
  if (error instanceof NotLoaded)
    return problemOf("unavailable", error.message, { wants: error.key });
  if (error instanceof ShelfFull) {
    const detail =
      "This needs more of what has moved to R2 than one call may load. Ask for less at once.";
    return problemOf("too_large", detail, overLimit("bundlesPerCall"));
  }
  logFailure(error, during, facts);
  return problemOf(
    "internal_error",
    "The service failed. Repeat the request; with the same Idempotency-Key that is safe.",
  );
}

export function answerOf<Output>(
  during: string,
  work: () => Output,
  facts?: LogFacts,
): Answer<Output> {
  try {
    return { ok: true, output: work() };
  } catch (error) {
    return { ok: false, problem: problemFrom(error, during, facts) };
  }
}

export function outputOf<Output>(answer: Answer<Output>): Output {
  if (!answer.ok) throw new Refusal(answer.problem);
  return answer.output;
}
