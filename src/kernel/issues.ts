import { z } from "zod";
import type { Fault } from "../protocol/refusals.ts";
import { nearest, quote, suggest } from "./suggestions.ts";

/** An issue that sums up a union keeps its `choices`, for a union around that one. */
export type Issue = z.core.$ZodIssue & { choices?: string[] };
export type Path = readonly PropertyKey[];

/** Parses a value that lies at `at`. The issues are in our words. */
export function check<Schema extends z.core.$ZodType>(
  schema: Schema,
  value: unknown,
  at: Path = [],
): { data: z.output<Schema>; issues?: undefined } | { issues: Issue[] } {
  const parsed = z.safeParse(schema, value, { error: explain });
  return parsed.success ? parsed : { issues: plainIssues(parsed.error.issues, at) };
}

export function isOversize(issue: Issue): boolean {
  return issue.code === "too_big" && !isNumeric(issue.origin);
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
  record: "entries",
  json: "bytes of JSON",
};

const isNumeric = (origin: string) => !(origin in SIZE_UNITS);

/** The words for an issue whose schema gives none of its own. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined && issue.code === "invalid_value")
    return `is required: ${either(written(issue.values))}`;
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return notAmong(issue.values, issue.input);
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

/** Joins alternatives as `a, b or c`. */
function either(choices: string[]): string {
  const last = choices.at(-1) ?? "";
  return choices.length > 1 ? `${choices.slice(0, -1).join(", ")} or ${last}` : last;
}

const written = (values: readonly unknown[]) => values.map((value) => JSON.stringify(value));

function notAmong(values: readonly unknown[], given: unknown): string {
  const meant = typeof given === "string" ? nearest(given, values.map(String)) : undefined;
  const fix = meant === undefined ? "" : `; did you mean ${quote(meant)}?`;
  return `must be ${either(written(values))}${fix}`;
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
    if (issue.errors.length === 0) return [{ ...issue, path }];
    const forms = issue.errors.map((form) => plainIssues(form, path));
    const isMisfit = (one: Issue) =>
      one.path.length === path.length && ["invalid_type", "invalid_value"].includes(one.code);
    const meant = forms.find((form) => !form.some(isMisfit));
    if (meant) return meant;
    const choices = [...new Set(forms.flat().filter(isMisfit).flatMap(choicesIn))];
    const message = `must be ${either(choices)}`;
    return [{ code: "invalid_type", expected: "unknown", path, message, choices }];
  });
}

/** What a form of a union would have taken. Null is not offered: it only stands for absence. */
function choicesIn(issue: Issue): string[] {
  if (issue.code === "invalid_value") return written(issue.values);
  if (issue.code === "invalid_type" && issue.expected === "null") return [];
  if (issue.code === "invalid_type" && issue.expected === "boolean") return ["true", "false"];
  return issue.choices ?? [issue.message.replace("must be ", "")];
}

export function faultOf(issue: Issue): Fault {
  const path =
    issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0] ?? ""] : issue.path;
  return { field: fieldName(path) || "The body", message: issue.message };
}
