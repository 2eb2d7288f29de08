import { headersFor, jsonReply, STREAM_HEADERS } from "../http/replies.ts";
import type { Outcome } from "./dispatch.ts";
import type { Failure } from "./errors.ts";

/** Short enough that no proxy takes the stream for dead. */
const QUIET_MS = 15_000;

/** How one binding writes a result and a failure. */
export interface Framing {
  contentType: string;
  result(value: unknown): unknown;
  failure(error: unknown): Failure;
}

export function failureReply(framing: Framing, error: unknown): Response {
  const { status, body, problem } = framing.failure(error);
  const headers = { ...(problem && headersFor(problem)), "content-type": framing.contentType };
  return jsonReply(body, status, headers);
}

export async function outcomeReply(framing: Framing, outcome: Outcome, signal: AbortSignal) {
  if ("result" in outcome)
    return jsonReply(framing.result(outcome.result), 200, { "content-type": framing.contentType });
  // Taken before the headers go out, so that a refusal is an ordinary reply.
  const first = await outcome.results.next();
  const events = eventsOf(framing, first.value, outcome.results, signal);
  const encoder = new TextEncoder();
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await events.next();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
  });
  return new Response(stream, { headers: STREAM_HEADERS });
}

async function* eventsOf(
  framing: Framing,
  first: unknown,
  rest: AsyncGenerator<unknown>,
  signal: AbortSignal,
) {
  const event = (value: unknown) => `data: ${JSON.stringify(value)}\n\n`;
  yield event(framing.result(first));
  try {
    for (let coming = rest.next(); ; ) {
      const next = await orQuiet(coming);
      if (next?.done) return;
      yield next ? event(framing.result(next.value)) : ": waiting\n\n";
      if (next) coming = rest.next();
    }
  } catch (error) {
    if (!signal.aborted) yield `event: error\n${event(framing.failure(error).body)}`;
  }
}

function orQuiet<Value>(coming: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), QUIET_MS);
    coming.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
