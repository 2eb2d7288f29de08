import { z } from "zod";
import { limits } from "../protocol/limits.ts";
import { entriesOf, formOf, schemaAt } from "./forms.ts";
import { check, faultOf, fieldName, type Issue, isOversize, type Path } from "./issues.ts";
import { overLimit, refuse, refuseField, refuseFields } from "./refusal.ts";

/** Up to this many values, it costs little to describe a fault in every one. */
const FEW_VALUES = 5000;

/** zod leaves a record's entry of this name out, without a word. */
export const PROTO = "__proto__";
export const PROTO_FAULT = "is a name that cannot be used; choose another";

interface Seen {
  values: number;
  hasNull: boolean;
  hasProto: boolean;
}

/** Parses a caller's input, or refuses it with each faulty field and its fix. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
): z.output<Schema> {
  const seen = { values: 0, hasNull: false, hasProto: false };
  checkStorable(given, [], seen);
  if (seen.hasProto) checkNames(schema, given, []);
  const input = seen.hasNull ? withoutNulls(schema, given) : given;
  const early = seen.values > FEW_VALUES ? firstIssues(schema, input, []) : [];
  if (early.length > 0) refuseIssues(early);
  const parsed = check(schema, input);
  return parsed.issues ? refuseIssues(parsed.issues) : parsed.data;
}

function refuseIssues(issues: Issue[]): never {
  refuseFields(issues.some(isOversize) ? "too_large" : "invalid_input", issues.map(faultOf));
}

/** A caller's own JSON has no form, and keeps any name. */
function checkNames(schema: z.core.$ZodType | undefined, value: unknown, at: Path): void {
  if (!schema || typeof value !== "object" || value === null) return;
  const form = formOf(schema, value);
  if (!form) return;
  if (form instanceof z.ZodRecord && Object.hasOwn(value, PROTO))
    refuseField("invalid_input", fieldName([...at, PROTO]), PROTO_FAULT);
  for (const [key, inner] of entriesOf(value)) checkNames(schemaAt(form, key), inner, [...at, key]);
}

/** Leaves out each field that is null, unless its schema gives null a meaning. */
function withoutNulls(schema: z.core.$ZodType | undefined, value: unknown): unknown {
  if (!schema || typeof value !== "object" || value === null) return value;
  const form = formOf(schema, value);
  if (!form) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(schemaAt(form, 0), item));
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const field = schemaAt(form, key);
    const mayBeAbsent = inner === null && field && form instanceof z.ZodObject;
    return mayBeAbsent && !z.validate(field, null) ? [] : [[key, withoutNulls(field, inner)]];
  });
  return Object.fromEntries(entries);
}

/**
 * Checks long lists and records an item at a time, and stops once a refusal is full. zod would
 * describe every item; its `abortEarly` goes on past failed refinements and through records.
 */
function firstIssues(schema: z.core.$ZodType, value: unknown, at: Path): Issue[] {
  if (typeof value !== "object" || value === null) return [];
  const form = formOf(schema, value);
  if (!form) return [];
  const size = Array.isArray(value) ? value.length : Object.keys(value).length;
  const isLong = size > limits.problemItems && !(form instanceof z.ZodObject);
  const issues: Issue[] = [];
  for (const [key, item] of entriesOf(value)) {
    const inner = schemaAt(form, key);
    if (!inner) continue;
    const within = firstIssues(inner, item, [...at, key]);
    issues.push(...within);
    if (isLong && within.length === 0) {
      const isRecord = form instanceof z.ZodRecord;
      const checked = isRecord
        ? check(form, { [key]: item }, at)
        : check(inner, item, [...at, key]);
      issues.push(...(checked.issues ?? []));
    }
    if (issues.length >= limits.problemItems) break;
  }
  return issues.slice(0, limits.problemItems);
}

/** Refuses what JSON can say and storage would change, and what is too big to walk. */
function checkStorable(value: unknown, path: PropertyKey[], seen: Seen): void {
  if (++seen.values > limits.jsonValues) {
    const detail = `The request holds more than ${limits.jsonValues} values. Send less at a time.`;
    refuse("too_large", detail, overLimit("jsonValues"));
  }
  if (value === null) seen.hasNull = true;
  if (typeof value === "string") checkWhole(value, path);
  if (typeof value === "number" && !Number.isFinite(value)) {
    refuseField("invalid_input", fieldName(path), "is too large for a number; send it as text");
  }
  if (typeof value !== "object" || value === null) return;
  if (path.length >= limits.jsonDepth) {
    const message = `is nested more than ${limits.jsonDepth} deep; flatten it`;
    refuseField("too_large", fieldName(path.slice(0, 3)), message, overLimit("jsonDepth"));
  }
  for (const [key, inner] of entriesOf(value)) {
    path.push(key);
    if (key === PROTO) seen.hasProto = true;
    if (typeof key === "string") checkWhole(key, path);
    checkStorable(inner, path, seen);
    path.pop();
  }
}

function checkWhole(text: string, path: Path): void {
  if (text.isWellFormed()) return;
  const message = "holds half of a surrogate pair; send whole characters";
  refuseField("invalid_input", fieldName(path), message);
}
