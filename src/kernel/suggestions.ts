import { distance } from "fastest-levenshtein";
import { foldName } from "../protocol/names.ts";
import { cut } from "../protocol/text.ts";

const QUOTED_CHARS = 200;

/** A caller's text as it stands in a refusal: quoted, escaped and of bounded length. */
export function quote(text: string): string {
  return JSON.stringify(text.length > QUOTED_CHARS ? `${cut(text, QUOTED_CHARS)}…` : text);
}

/** The candidate that `text` is most likely a slip for, if any is close. */
export function nearest(text: string, candidates: Iterable<string>): string | undefined {
  const wanted = foldName(text.slice(0, QUOTED_CHARS));
  let best: string | undefined;
  // A slip changes at most half of a word, so a short word is near very little.
  let least = Math.floor(wanted.length / 2) + 1;
  for (const candidate of candidates) {
    const folded = foldName(candidate);
    const isPart = wanted.length > 3 && (folded.includes(wanted) || wanted.includes(folded));
    const edits = Math.min(distance(wanted, folded), isPart ? 2.5 : Infinity);
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** The end of a sentence about an unknown name: the nearest one, or else `otherwise`. */
export function suggest(text: string, candidates: Iterable<string>, otherwise = ""): string {
  const best = nearest(text, candidates);
  if (best !== undefined) return `; did you mean ${quote(best)}?`;
  return otherwise ? `; ${otherwise}.` : ".";
}
