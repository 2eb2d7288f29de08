import type { FramedAnswer } from "../../protocol/calls.ts";
import { catalogue, type OperationName } from "../../protocol/catalogue.ts";
import { isWrite } from "../../protocol/operation.ts";
import { traceOf } from "../../protocol/traces.ts";
import { RefusedError } from "../errors.ts";
import { newKey } from "../keys.ts";
import { withRetries } from "../retries.ts";
import { type CallOptions, type Connection, checkCall, requestOf } from "../transport.ts";
import type { Line } from "./line.ts";
import { FRAME_CHARS, Trip } from "./trip.ts";

const read = (response: Response) => response.json();

/** Tries a call on the socket once. Any further try goes by HTTP, with the same idempotency key. */
export async function sendOnLine(
  line: Line,
  connection: Connection,
  name: OperationName,
  given: object,
  options: CallOptions = {},
): Promise<unknown> {
  checkCall(connection, options);
  const { signal, keepDozing = false, retryFor = connection.retryFor } = options;
  signal?.throwIfAborted();
  const writes = isWrite(catalogue[name]);
  const idempotencyKey = writes ? (options.idempotencyKey ?? newKey()) : undefined;
  const { token, attempt, onRetry } = connection;
  const trace = traceOf(options) ?? traceOf(connection);
  const input = writes ? given : withoutEmptyLists(given);
  const trip = new Trip(
    { operation: name, input, token, attempt, idempotencyKey, ...trace },
    keepDozing,
  );

  const answer = trip.text.length > FRAME_CHARS ? undefined : await ride(line, trip, signal);
  if (answer && !answer.problem) return answer.output;
  signal?.throwIfAborted();

  const code = answer?.problem?.code;
  if (code === "misdirected") line.turnAway(connection);
  // A query's values are read from text, so its route takes some that a frame does not.
  const isForHttp = code === "misdirected" || (code === "invalid_input" && !writes);
  let refusal = isForHttp ? undefined : answer?.problem;
  let byHttp: (() => Promise<unknown>) | undefined;
  const once = () => {
    const problem = refusal;
    refusal = undefined;
    if (problem) throw new RefusedError(problem);
    byHttp ??= requestOf(
      connection,
      name,
      { input: trip.input, read },
      { ...options, idempotencyKey },
    );
    return byHttp();
  };
  return withRetries(once, { retryFor, signal, onRetry });
}

function ride(line: Line, trip: Trip, signal?: AbortSignal): Promise<FramedAnswer | undefined> {
  line.carry(trip);
  if (!signal) return trip.answer;
  const abandon = () => trip.onAbandon?.();
  signal.addEventListener("abort", abandon);
  return trip.answer.finally(() => signal.removeEventListener("abort", abandon));
}

/** A query has no way to say an empty list, and a call must mean the same either way. */
function withoutEmptyLists(input: object): object {
  const isEmpty = (value: unknown) => Array.isArray(value) && value.length === 0;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => !isEmpty(value)));
}
