import { z } from "zod";

/** Text in NFC, just as a reference to it is read. That can make it longer, and what is stored must be fit to be sent again. */
export const composed = (maxChars: number) =>
  z.string().max(maxChars, { abort: true }).overwrite(normalised).max(maxChars, { abort: true });

/** Thirty marks with another to follow. Two half-width letters become marks when normalised. */
const LONG_RUN_OF_MARKS =
  /(?:(?!\u034f)[\p{M}\uff9e\uff9f]){30}(?=(?!\u034f)[\p{M}\uff9e\uff9f])/gu;

/**
 * For a text that may be long. Normalising sorts each run of marks in quadratic time,
 * so a run that no language has is first broken by a joiner, as in Unicode's stream-safe format.
 */
export function normalised(text: string, form: "NFC" | "NFKC" = "NFC"): string {
  return text.replace(LONG_RUN_OF_MARKS, "$&\u034f").normalize(form);
}

/** Text cut to at most so many characters, with no half of a surrogate pair left over. */
export function cut(text: string, maxChars: number): string {
  return text.slice(0, maxChars).toWellFormed();
}
