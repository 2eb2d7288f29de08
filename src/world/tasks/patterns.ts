import { RE2JS } from "re2js";
import { limits } from "../../protocol/limits.ts";
import { Meter } from "./meter.ts";

/** A Unicode class compiles to one step, and costs about as much as this many. */
const UNICODE_CLASS_FACTOR = 32;
/** To ignore case in a range, the compiler visits each of its characters. */
const FOLDED_RANGE_STEPS = 10_000;

export const compile = (pattern: string) => RE2JS.compile(RE2JS.translateRegExp(pattern));

/** Judges the patterns of one request, each once. Throws `OverBudget` past `compileSteps`. */
export class Patterns {
  readonly #meter = new Meter(limits.compileSteps);
  readonly #verdicts = new Map<string, boolean>();

  isUsable(pattern: string): boolean {
    const verdict = this.#verdicts.get(pattern) ?? this.#judge(pattern);
    this.#verdicts.set(pattern, verdict);
    return verdict;
  }

  #judge(pattern: string): boolean {
    const factor = /\\p/i.test(pattern) ? UNICODE_CLASS_FACTOR : 1;
    const foldedRanges = /\(\?[a-zU]*i/.test(pattern) ? pattern.split("-").length - 1 : 0;
    this.#meter.spend(pattern.length * factor + foldedRanges * FOLDED_RANGE_STEPS);
    const size = sizeOf(pattern);
    if (size === undefined || size > limits.patternSteps) return false;
    this.#meter.spend(size * factor);
    return true;
  }
}

function sizeOf(pattern: string): number | undefined {
  try {
    return compile(pattern).programSize();
  } catch {
    return undefined;
  }
}
