import type { RE2JS } from "re2js";
import { limits } from "../protocol/limits.ts";
import { isJsonText, jsonValuesIn } from "./json-text.ts";
import { Meter, OverBudget } from "./meter.ts";
import { compile, matchesIn, Patterns } from "./patterns.ts";
import { refuse } from "./refusal.ts";
import { SECRET_KINDS, type Span, secretsIn, secretUnder } from "./secret-shapes.ts";

export type RedactionPolicy = { secrets: boolean; patterns: string[] };

/** The work that a charter's patterns may do for one `Redactor`; a world waits meanwhile. */
const REDACTION_STEPS = 400_000_000;
/** The work to compile one pattern, since every `Redactor` compiles all of a charter's. */
const PATTERN_COMPILE_STEPS = 50_000;
/** A mark can give its neighbour the word boundary that it lacked, so a text is screened again. */
const PASSES = 6;

/** The kinds are a closed list, or a secret could pass as one. */
const MARK = new RegExp(`\\[redacted(?::(?:${SECRET_KINDS.join("|")}))?\\]`, "g");

/** Between them, these have every kind of place that `^`, `$`, `\b` and `\B` tell apart. */
const PLACES = ["", "a", " ", "aa  a\n\na \n "];

/** Why a charter's pattern cannot be used. It reads on from the name of the field. */
export function patternFault(pattern: string): string | undefined {
  if (pattern.length > limits.patternChars) {
    return `is longer than ${limits.patternChars} characters`;
  }
  try {
    const fault = new Patterns(PATTERN_COMPILE_STEPS).faultOf(pattern);
    if (fault) return fault;
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return "takes too long to compile; use smaller repeats, or fewer ranges that ignore case";
  }
  const compiled = compile(pattern);
  const matches = PLACES.flatMap((text) => matchesIn(text, compiled, new Meter(Infinity)));
  if (matches.every(({ start, end }) => start < end)) return undefined;
  return "matches the empty string; make it need at least one character";
}

/** Screens the texts of one request, which share one bound on work. */
export class Redactor {
  /** The stretches of text replaced so far. Each line of a private key is one. */
  count = 0;
  readonly #policy: RedactionPolicy;
  readonly #meter = new Meter(REDACTION_STEPS);
  #compiled: RE2JS[] | undefined;

  constructor(policy: RedactionPolicy) {
    this.#policy = policy;
  }

  /** Keeps every line break. JSON is screened value by value, so that it stays JSON. */
  text(text: string): string {
    return this.#isOff ? text : this.#string(text, "");
  }

  /** `name` is what the value is called, such as `password`. */
  json<Value>(value: Value, name = ""): Value {
    return this.#isOff ? value : (this.#value(value, name) as Value);
  }

  get #isOff(): boolean {
    return !this.#policy.secrets && this.#policy.patterns.length === 0;
  }

  #value(value: unknown, name: string): unknown {
    if (typeof value === "string") return this.#string(value, name);
    if (Array.isArray(value)) return value.map((item) => this.#value(item, name));
    if (typeof value !== "object" || value === null) return value;
    const fields = new Map<string, unknown>();
    let repeats = 1;
    for (const [key, item] of Object.entries(value)) {
      const screened = this.#plain(key, "");
      let free = screened;
      while (fields.has(free)) free = `${screened} (${++repeats})`;
      fields.set(free, this.#value(item, key));
    }
    return Object.fromEntries(fields);
  }

  #string(text: string, name: string): string {
    if (!isJsonText(text)) return this.#plain(text, name);
    let screened = "";
    let copied = 0;
    let key = { name: "", end: 0 };
    for (const { start, end } of jsonValuesIn(text)) {
      const source = text.slice(start, end);
      const isString = source.startsWith('"');
      const value: string = isString ? JSON.parse(source) : source;
      const isField = isString && text.slice(key.end, start).trim() === ":";
      const replaced = this.#plain(value, isField ? key.name : "");
      key = { name: value, end };
      if (replaced === value) continue;
      screened += text.slice(copied, start) + JSON.stringify(replaced);
      copied = end;
    }
    return screened + text.slice(copied);
  }

  #plain(given: string, name: string): string {
    let text = given;
    for (let pass = 0; pass < PASSES; pass++) {
      const screened = this.#replace(text, this.#spansIn(text, name));
      if (screened === text) return text;
      text = screened;
    }
    refuseUnscreened();
  }

  #spansIn(text: string, name: string): Span[] {
    const secrets = this.#policy.secrets ? secretsIn(text).concat(secretUnder(name, text)) : [];
    this.#compiled ??= this.#policy.patterns.map(compile);
    try {
      return secrets.concat(...this.#compiled.map((one) => matchesIn(text, one, this.#meter)));
    } catch (error) {
      if (!(error instanceof OverBudget)) throw error;
      refuseUnscreened();
    }
  }

  #replace(text: string, spans: Span[]): string {
    if (spans.length === 0) return text;
    const marks = Array.from(text.matchAll(MARK), ({ 0: mark, index }) => ({
      start: index,
      end: index + mark.length,
    }));
    let screened = "";
    let copied = 0;
    for (const { start, end, kind } of merged(spans.concat(marks))) {
      const found = text.slice(start, end);
      if (!/[^\r\n]/.test(found.replace(MARK, ""))) continue;
      const mark = kind ? `[redacted:${kind}]` : "[redacted]";
      screened += text.slice(copied, start) + mark + found.replace(/[^\r\n]+/g, "");
      copied = end;
      this.count++;
    }
    return screened + text.slice(copied);
  }
}

function refuseUnscreened(): never {
  refuse(
    "too_large",
    "The text takes too long to screen as the charter's redaction asks. Send less at once, or have its patterns made simpler.",
  );
}

/** Joins the spans that overlap. The first of them names the kind. */
function merged(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans.sort((one, other) => one.start - other.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push(span);
  }
  return joined;
}
