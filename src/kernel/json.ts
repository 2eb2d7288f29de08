import { limits } from "../protocol/limits.ts";
import { fieldName } from "./issues.ts";
import { refuse, refuseField } from "./refusal.ts";

/** An object or a list that is being read, and the place in it. */
type Level = { names: Set<string>; at: string } | { names?: undefined; at: number };

const NUMBER = /[\d.eE+-]+/y;
/** Every integer with fewer digits is exact. */
const UNSAFE_DIGITS = 16;

/** Parses a caller's JSON, and refuses what the parser would silently change. */
export function parseJson(text: string, what = "The body"): unknown {
  const value = parseAnyJson(text, what);
  // Anything deeper is refused as input.
  findUnfaithful(text, limits.jsonDepth, (levels, message) => {
    const field = fieldName(levels.map((level) => level.at));
    refuseField("invalid_input", field || "The body", message);
  });
  return value;
}

/** Refuses only what is not JSON. */
export function parseAnyJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const where = /line \d+ column \d+/.exec(String(error))?.[0];
    const hint = text.includes("\0")
      ? "Send it as UTF-8, not UTF-16"
      : "Check its quotes, commas and brackets";
    refuse(
      "malformed_request",
      `${what} is not valid JSON${where ? ` at ${where}` : ""}. ${hint}.`,
    );
  }
}

/** Looks through valid JSON for repeated names and for integers that a number cannot hold. */
export function findUnfaithful(
  text: string,
  depth: number,
  onFault: (levels: readonly Level[], message: string) => void,
): void {
  const levels: Level[] = [];
  let lastText = "";
  for (let at = 0; at < text.length && levels.length <= depth; at++) {
    const mark = text.charAt(at);
    const level = levels.at(-1);
    if (mark === "{") levels.push({ names: new Set(), at: "" });
    else if (mark === "[") levels.push({ at: 0 });
    else if (mark === "}" || mark === "]") levels.pop();
    else if (mark === "," && level && !level.names) level.at++;
    else if (mark === '"') {
      lastText = textAt(text, at);
      at += lastText.length - 1;
    } else if (mark === ":" && level?.names) {
      level.at = JSON.parse(lastText);
      if (level.names.has(level.at)) onFault(levels, "is given twice; give it once");
      level.names.add(level.at);
    } else if (mark >= "0" && mark <= "9") {
      NUMBER.lastIndex = at;
      const [number = mark] = NUMBER.exec(text) ?? [];
      if (isInexact(number)) onFault(levels, "is too large to be kept exactly; send it as text");
      at += number.length - 1;
    }
  }
}

/** The JSON string that opens at `start`, with its quotes. */
function textAt(text: string, start: number): string {
  let end = start + 1;
  while (text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
  return text.slice(start, end + 1);
}

/** A number with a fraction or an exponent is taken to be approximate. */
function isInexact(number: string): boolean {
  if (number.length < UNSAFE_DIGITS) return false;
  return /^\d+$/.test(number) && !Number.isSafeInteger(Number(number));
}
