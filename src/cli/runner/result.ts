import { stripVTControlCharacters } from "node:util";
import { limits, type ResultDraft } from "../../client/index.ts";
import { resultFields } from "../../protocol/records/results.ts";
import { jsonBytes } from "../../protocol/values.ts";
import { isLossy } from "../documents/scalars.ts";
import { oneLine } from "../terminal/text.ts";
import type { Exit } from "./process.ts";

const RESULT_FIELDS = [...Object.keys(resultFields), "usage"];
const SUMMARY_CHARS = 120;

/** The result that a program's exit stands for. Throws the reason if it stands for a failure. */
export function resultOf({ code, signal, stdout, stderrTail }: Exit): ResultDraft {
  if (stdout === undefined) throw tooMuch(limits.resultBytes);
  const text = stdout.trim();
  if (code !== 0) {
    const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
    const tail = stripVTControlCharacters(stderrTail.trim() || text.slice(-SUMMARY_CHARS * 10));
    throw new Error(tail ? `The command ${how}: ${tail}` : `The command ${how}.`);
  }
  if (text === "") return { summary: "The command finished, and printed nothing." };

  const json = parseJson(text);
  if (isResult(json)) return json;
  if (json === undefined && text.length <= limits.textChars) return { summary: text };
  const output = json === undefined ? text : json;
  if (jsonBytes(output) > limits.outputBytes) throw tooMuch(limits.outputBytes);
  return { summary: oneLine(text, SUMMARY_CHARS), output };
}

/** A number that JSON would change, such as a 64-bit id, is kept as text. */
function parseJson(text: string): unknown {
  const keepExact = (_: string, value: unknown, context?: { source?: string }) =>
    context?.source && isLossy(value, context.source) ? context.source : value;
  try {
    return JSON.parse(text, keepExact);
  } catch {
    return undefined;
  }
}

/** The world checks the fields' values, and its refusal becomes the failure's reason. */
function isResult(json: unknown): json is ResultDraft {
  if (typeof json !== "object" || json === null || !("summary" in json)) return false;
  const isKnown = (field: string) => RESULT_FIELDS.includes(field);
  return typeof json.summary === "string" && Object.keys(json).every(isKnown);
}

function tooMuch(maxBytes: number): Error {
  const fix = "Write it to a file under $SHAREDWORLD_OUT/shared/, and list that in `artifacts`.";
  return new Error(`The command printed over ${maxBytes / 1024} KB, too much for a result. ${fix}`);
}
