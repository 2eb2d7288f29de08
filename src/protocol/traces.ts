import { z } from "zod";
import { limits } from "./limits.ts";

export const traceFields = {
  traceparent: z.string().optional().describe("The W3C trace context that started the run."),
  tracestate: z.string().optional().describe("What came with `traceparent`."),
};

/** A W3C trace context, under its headers' names. The service makes no spans, so it passes one on as it came. */
export type Trace = { traceparent: string; tracestate?: string };

/** Whatever may hold one, such as a job or a call's options. */
export interface Traced {
  traceparent?: string | undefined;
  tracestate?: string | undefined;
}

const PARENT =
  /^(?!ff)([\da-f]{2})-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(-.*)?$/;
const STATE_ENTRY = /^[a-z\d][a-z\d_*/@-]{0,255}=[ -+\--<>-~]{1,256}$/;
const STATE_ENTRIES = 32;
/** Sampled, and random. A later version's other flags may mean nothing in this one. */
const KNOWN_FLAGS = 0b11;

/** The trace in a carrier. A malformed `traceparent` is ignored, and its `tracestate` with it. */
export function traceOf(carrier: {
  traceparent?: unknown;
  tracestate?: unknown;
}): Trace | undefined {
  const given = typeof carrier.traceparent === "string" ? carrier.traceparent.trim() : "";
  const [, version, trace, parent, flags = "", more] = PARENT.exec(given) ?? [];
  if (version === undefined || (version === "00" && more !== undefined)) return undefined;
  const known = version === "00" ? flags : `0${Number.parseInt(flags, 16) & KNOWN_FLAGS}`;
  const traceparent = `00-${trace}-${parent}-${known}`;
  const tracestate = typeof carrier.tracestate === "string" && stateIn(carrier.tracestate);
  return tracestate ? { traceparent, tracestate } : { traceparent };
}

export function traceIn(headers: Headers): Trace | undefined {
  return traceOf({
    traceparent: headers.get("traceparent"),
    tracestate: headers.get("tracestate"),
  });
}

export const traceIdOf = ({ traceparent }: Trace) => traceparent.slice(3, 35);

/** A malformed list is dropped, and a long one loses whole entries from its end. */
function stateIn(text: string): string {
  const entries = text.split(",").flatMap((entry) => entry.trim() || []);
  if (entries.length > STATE_ENTRIES || !entries.every((one) => STATE_ENTRY.test(one))) return "";
  while (entries.join(",").length > limits.traceStateChars) entries.pop();
  return entries.join(",");
}
