import { z } from "zod";
import { limits } from "../protocol/limits.ts";
import type { Fault, RefusalCode } from "../protocol/refusals.ts";
import { overLimit, refuse, refuseField, refuseFields } from "./refusal.ts";
import { quote, suggest } from "./suggestions.ts";

type Issue = z.core.$ZodIssue;
type Path = readonly PropertyKey[];

/** Parses a caller's input, or refuses it with each faulty field and its fix. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
): z.output<Schema> {
  checkStorable(input, [], { values: 0 });
  const parsed = schema.safeParse(input, { error: explain });
  if (parsed.success) return parsed.data;
  const issues = plainIssues(parsed.error.issues);
  const tooLarge = issues.some((issue) => issue.code === "too_big" && !isNumeric(issue.origin));
  const code: RefusalCode = tooLarge ? "too_large" : "invalid_input";
  return refuseFields(code, issues.map(faultOf));
}

/** The faults of a value that lies at `at` in a request. */
export function faultsIn(schema: z.ZodType, value: unknown, at: string): Fault[] {
  const issues = plainIssues(schema.safeParse(value, { error: explain }).error?.issues ?? []);
  return issues.map(faultOf).map(({ field, message }) => ({ field: `${at}.${field}`, message }));
}

export function fieldName(path: Path): string {
  const part = (key: PropertyKey) => {
    if (typeof key === "number") return `[${key}]`;
    return /^[\p{L}\p{N}_$-]{1,64}$/u.test(String(key))
      ? `.${String(key)}`
      : `[${quote(String(key))}]`;
  };
  return path.map(part).join("").replace(/^\./, "");
}

/** Refuses what JSON can say and storage would change, and what is too big to walk. */
function checkStorable(value: unknown, path: PropertyKey[], seen: { values: number }): void {
  if (++seen.values > limits.jsonValues) {
    const detail = `The request holds more than ${limits.jsonValues} values. Send less at a time.`;
    refuse("too_large", detail, overLimit("jsonValues"));
  }
  if (typeof value === "string" && !value.isWellFormed()) {
    refuseField(
      "invalid_input",
      fieldName(path),
      "holds half of a surrogate pair; send whole characters",
    );
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    refuseField("invalid_input", fieldName(path), "is too large for a number; send it as text");
  }
  if (typeof value !== "object" || value === null) return;
  if (path.length >= limits.jsonDepth) {
    const message = `is nested more than ${limits.jsonDepth} deep; flatten it`;
    refuseField("too_large", fieldName(path.slice(0, 3)), message, overLimit("jsonDepth"));
  }
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key);
    checkStorable(inner, path, seen);
    path.pop();
  }
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  int: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};
const SIZE_UNITS: Record<string, string> = {
  string: "characters",
  array: "items",
  json: "bytes of JSON",
};

const isNumeric = (origin: string) => !(origin in SIZE_UNITS);

/** The words for an issue whose schema gives none of its own. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}`;
    case "too_big":
      if (isNumeric(issue.origin)) return `must be at most ${issue.maximum}`;
      return `is over the limit of ${issue.maximum} ${SIZE_UNITS[issue.origin]}; make it smaller`;
    case "too_small":
      return isNumeric(issue.origin) ? `must be at least ${issue.minimum}` : "must not be empty";
    case "invalid_key":
      return `is not a valid name: it ${issue.issues[0]?.message}`;
    case "unrecognized_keys":
      return unknownField(issue.keys, issue.inst instanceof z.ZodObject ? issue.inst.shape : {});
    default:
      return undefined;
  }
}

function unknownField([first = "", ...others]: string[], shape: object): string {
  const known = Object.keys(shape);
  const list = known.length > 0 ? `the fields are ${known.join(", ")}` : "this takes none";
  const more =
    others.length > 0 ? ` Also unknown: ${others.slice(0, 10).map(quote).join(", ")}.` : "";
  return `is not a known field${suggest(first, known, list)}${more}`;
}

/** A union's issue becomes that of the form which the caller seems to have meant. */
function plainIssues(issues: Issue[], at: Path = []): Issue[] {
  return issues.flatMap((issue): Issue[] => {
    const path = [...at, ...issue.path];
    if (issue.code !== "invalid_union" || issue.message === "is required")
      return [{ ...issue, path }];
    const forms = issue.errors.map((form) => plainIssues(form, path));
    const isWrongType = (one: Issue) =>
      one.path.length === path.length && ["invalid_type", "invalid_value"].includes(one.code);
    const meant = forms.find((form) => !form.some(isWrongType));
    if (meant) return meant;
    const types = forms.flat().flatMap((one) => one.message.replace("must be ", "").split(", or "));
    const message = `must be ${[...new Set(types)].join(", or ")}`;
    return [{ code: "invalid_type", expected: "unknown", path, message }];
  });
}

function faultOf(issue: Issue): Fault {
  const path =
    issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0] ?? ""] : issue.path;
  return { field: fieldName(path) || "The body", message: issue.message };
}
