import type { Bindings } from "../../kernel/bindings.ts";
import type { Batch, Callee, Venue } from "../../kernel/frames.ts";
import { randomId } from "../../kernel/ids.ts";
import { parseInput } from "../../kernel/input.ts";
import { problemFrom, refuse, refuseField, refuseFields } from "../../kernel/refusal.ts";
import { quote, suggest } from "../../kernel/suggestions.ts";
import { type FramedAnswer, framedCall, travelsInFrames } from "../../protocol/calls.ts";
import { catalogue, type OperationName, operationNames } from "../../protocol/catalogue.ts";
import { toMs } from "../../protocol/durations.ts";
import { statusOf } from "../../protocol/operation.ts";
import { traceOf } from "../../protocol/traces.ts";
import { call } from "../../service/call.ts";
import { authenticate, type Session, tenantOf } from "../../service/session.ts";
import type { Visit } from "../../service/visit.ts";
import { logServed } from "../http/visits.ts";
import { type Arrival, isFields } from "./frames.ts";

/** What the calls of one socket or batch share. */
export interface Channel {
  env: Bindings;
  venue: Venue;
  /** For the log. */
  method: string;
  route: string;
}

/** One call, with what its socket or batch gives it. */
export interface Passenger extends Arrival {
  world: Callee;
  signal: AbortSignal;
  defaults?: Batch["defaults"];
  /** Refuses what this channel cannot take just now, or at all. */
  check?(): void;
}

/**
 * Starts the calls of a frame, and gives an answer to come for each. Every token is checked before
 * any call starts, so that they reach the world in their order and in one turn.
 */
export function answerAll(channel: Channel, passengers: Passenger[]): Promise<FramedAnswer>[] {
  const startedAt = Date.now();
  const admitted = passengers.map((passenger) => {
    const visit: Visit = { requestId: randomId("req") };
    return { passenger, visit, admission: admit(channel, passenger, visit) };
  });
  const allChecked = Promise.allSettled(admitted.map(({ admission }) => admission));

  return admitted.map(async ({ passenger: { id, fields, signal }, visit, admission }) => {
    const { requestId } = visit;
    let answer: FramedAnswer;
    await allChecked;
    try {
      const { session, input } = await admission;
      const output = await call(session, input);
      answer = { id, status: statusOf(catalogue[session.operation], input), requestId, output };
    } catch (error) {
      const problem = { ...problemFrom(error, "A call", { requestId }), requestId };
      visit.code = problem.code;
      answer = { id, status: problem.status, requestId, problem };
    }
    logServed(channel.env, visit, { status: answer.status, startedAt, signal }, () => ({
      trace: traceOf(fields),
      method: channel.method,
      route: channel.route,
    }));
    return answer;
  });
}

async function admit({ env, venue }: Channel, passenger: Passenger, visit: Visit) {
  const { fields, defaults = {}, fault } = passenger;
  // The input is left for its operation to parse.
  const own = parseInput(framedCall, { ...fields, input: undefined });
  const operation = operationNamed(own.operation);
  visit.operation = operation;
  const session: Session = await authenticate(
    {
      env,
      operation,
      visit,
      origin: venue.origin,
      world: venue.world,
      ownWorld: passenger.world,
      attempt: own.attempt ?? defaults.attempt,
      idempotencyKey: own.idempotencyKey ?? defaults.idempotencyKey,
      trace: traceOf(own.traceparent === undefined ? defaults : own),
      pacing: { isCounted: false },
      signal: passenger.signal,
      // An object's work outlasts its callers anyway.
      waitUntil() {},
    },
    own.token ?? defaults.token ?? refuse("token_missing", "Give each call its `token`."),
  );
  if (tenantOf(session) !== venue.tenant)
    refuse("misdirected", "This token is another tenant's. Send the call by its own route.");
  passenger.check?.();
  if (fault) refuseFields("invalid_input", [fault]);
  const input = fields.input ?? {};
  if (!isFields(input)) refuseField("invalid_input", "input", "must be an object");
  return { session, input };
}

function operationNamed(text: string): OperationName {
  if (!Object.hasOwn(catalogue, text))
    refuse(
      "no_such_route",
      `There is no operation ${quote(text)}${suggest(text, operationNames, "GET /openapi.json lists them")}`,
    );
  const name = text as OperationName;
  if (travelsInFrames(catalogue[name])) return name;
  const { method, path } = catalogue[name];
  refuse("misdirected", `${name} needs a request of its own: ${method} ${path}.`);
}

export const asksToWait = ({ fields: { input } }: Arrival) =>
  isFields(input) && typeof input.wait === "string" && toMs(input.wait) > 0;
