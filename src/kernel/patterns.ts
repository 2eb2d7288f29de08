import { RE2JS } from "re2js";
import { limits } from "../protocol/limits.ts";
import { Meter } from "./meter.ts";

/** A Unicode class compiles to one step, and costs about as much as this many. */
const UNICODE_CLASS_FACTOR = 32;
/** To ignore case in a range, the compiler visits each of its characters. */
const FOLDED_RANGE_STEPS = 10_000;
/** Only a range that ends in an escape, or beyond ASCII, can have many characters. */
const WIDE_RANGE = /-(?:\\|[^ -~])/;
const BACKTRACKING = /\(\?<?[=!]|\\[1-9k]/;
/** Steps, beside the size of the pattern, to read a character. */
const READ_STEPS = 8;
const SEARCH_STEPS = 200;
/** Dear, since each match is kept in memory. */
const MATCH_STEPS = 2000;
/** Characters that a search for plain text passes in one step. */
const SKIPPED_CHARS_PER_STEP = 2;

export const compile = (pattern: string) => RE2JS.compile(RE2JS.translateRegExp(pattern));

/** Judges the patterns of one request, each once. Throws `OverBudget` past its steps. */
export class Patterns {
  readonly #meter: Meter;
  readonly #verdicts = new Map<string, string | null>();

  constructor(steps = limits.compileSteps) {
    this.#meter = new Meter(steps);
  }

  /** Why a pattern cannot be used, if it cannot. It reads on from the pattern's name. */
  faultOf(pattern: string): string | null {
    if (!this.#verdicts.has(pattern)) this.#verdicts.set(pattern, this.#judge(pattern));
    return this.#verdicts.get(pattern) ?? null;
  }

  #judge(pattern: string): string | null {
    const factor = /\\p/i.test(pattern) ? UNICODE_CLASS_FACTOR : 1;
    const foldedRanges = /\(\?[a-zU]*i/.test(pattern) ? pattern.split(WIDE_RANGE).length - 1 : 0;
    this.#meter.spend(pattern.length * factor + foldedRanges * FOLDED_RANGE_STEPS);
    const size = sizeOf(pattern);
    if (size === undefined) {
      return BACKTRACKING.test(pattern)
        ? "may have no look-around or back-reference"
        : "must be a regular expression, with its brackets closed and no repeat over 1,000";
    }
    if (size > limits.patternSteps)
      return `compiles to over ${limits.patternSteps} steps; use + or * for a long counted repeat`;
    this.#meter.spend(size * factor);
    return null;
  }
}

function sizeOf(pattern: string): number | undefined {
  try {
    return compile(pattern).programSize();
  } catch {
    return undefined;
  }
}

/**
 * Every match in a text. One search takes linear time, but each may read to the end before it
 * settles on a short match, as `a(.*z)?` does. So what is paid for is each read.
 */
export function matchesIn(text: string, pattern: RE2JS, meter: Meter) {
  const metered = new MeteredText(text, pattern.programSize() + READ_STEPS, meter);
  const matcher = pattern.matcher(metered as unknown as string);
  const matches: { start: number; end: number }[] = [];
  meter.spend(SEARCH_STEPS);
  while (matcher.find()) {
    meter.spend(MATCH_STEPS);
    matches.push({ start: matcher.start(), end: matcher.end() });
  }
  return matches;
}

/** These two methods are the only ways in which re2js reads a string. */
class MeteredText extends String {
  readonly #text: string;
  readonly #readSteps: number;
  readonly #meter: Meter;

  constructor(text: string, readSteps: number, meter: Meter) {
    super(text);
    this.#text = text;
    this.#readSteps = readSteps;
    this.#meter = meter;
  }

  override charCodeAt(index: number): number {
    this.#meter.spend(this.#readSteps);
    return this.#text.charCodeAt(index);
  }

  override indexOf(sought: string, from = 0): number {
    const found = this.#text.indexOf(sought, from);
    this.#meter.spend(((found < 0 ? this.#text.length : found) - from) / SKIPPED_CHARS_PER_STEP);
    return found;
  }
}
