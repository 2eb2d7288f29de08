import { z } from "zod";
import { parseInput } from "../../kernel/input.ts";
import { fieldName } from "../../kernel/issues.ts";
import { findUnfaithful, parseAnyJson } from "../../kernel/json.ts";
import { overLimit, refuse, refuseField } from "../../kernel/refusal.ts";
import { type CallId, framedCall } from "../../protocol/calls.ts";
import { limits } from "../../protocol/limits.ts";
import type { Fault } from "../../protocol/refusals.ts";

/** One call of a frame, of which only the id has been read. */
export interface Arrival {
  id: CallId | null;
  fields: Record<string, unknown>;
  /** What parsing the frame has changed in it. */
  fault?: Fault;
}

const batchFields = z.strictObject({ calls: z.array(z.unknown()) });
const socketFields = z.strictObject({
  calls: z.array(z.unknown()).optional(),
  cancel: z.array(framedCall.shape.id).max(limits.callsPerSocket).optional(),
  ack: z.string().max(limits.nameChars).optional(),
});

export const isFields = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function readBatch(text: string): Arrival[] {
  return read(text, "The body", batchFields).arrivals;
}

export function readFrame(frame: string | ArrayBuffer) {
  if (typeof frame !== "string") refuse("malformed_request", "A frame must be text.");
  if (isOver(frame, limits.frameBytes)) {
    const detail = `The frame is over ${limits.frameBytes} bytes. Split it, and send a larger call by its own route.`;
    refuse("too_large", detail, overLimit("frameBytes"));
  }
  const { arrivals, rest } = read(frame, "The frame", socketFields);
  const { calls, cancel, ack } = rest;
  if (!calls && !cancel && !ack)
    refuseField("invalid_input", "calls", "or cancel or ack is required");
  return { arrivals, cancel: cancel ?? [], ack };
}

/** A character of a string takes one to three bytes. */
function isOver(text: string, bytes: number): boolean {
  if (text.length * 3 <= bytes) return false;
  return text.length > bytes || new TextEncoder().encode(text).length > bytes;
}

/** Only a fault outside every call refuses the whole. */
function read<Schema extends z.ZodType>(text: string, what: string, schema: Schema) {
  const value = parseAnyJson(text, what);
  if (!isFields(value)) refuse("invalid_input", `${what} must be an object: {"calls": […]}.`);
  const calls: unknown[] = Array.isArray(value.calls) ? value.calls : [];
  const rest = parseInput(schema, Array.isArray(value.calls) ? { ...value, calls: [] } : value);
  if (calls.length > limits.callsPerFrame) {
    const message = `is over the limit of ${limits.callsPerFrame} calls; send fewer at a time`;
    refuseField("too_large", "calls", message, overLimit("callsPerFrame"));
  }
  const arrivals = calls.map(arrivalOf);
  findUnfaithful(text, Infinity, (levels, message) => {
    const [list, place] = levels;
    const arrival = list?.at === "calls" ? arrivals[Number(place?.at)] : undefined;
    if (!arrival) refuseField("invalid_input", String(list?.at), message);
    if (arrival.fault) return;
    const path = levels.slice(2, limits.jsonDepth).map((level) => level.at);
    const isInInput = path[0] === "input" && path.length > 1;
    arrival.fault = { field: fieldName(isInInput ? path.slice(1) : path), message };
  });
  return { arrivals, rest };
}

function arrivalOf(call: unknown): Arrival {
  const fields = isFields(call) ? call : {};
  return { id: framedCall.shape.id.safeParse(fields.id).data ?? null, fields };
}
