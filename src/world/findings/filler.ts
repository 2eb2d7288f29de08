import { stemmer } from "stemmer";
import { normalised } from "../../protocol/text.ts";

// Findings are stored under keys made from these words. A change here needs a migration.

export interface Word {
  text: string;
  /** A word of a sentence, in lower case. Anything else is taken letter for letter. */
  isProse: boolean;
}

export const setOf = (words: string) => new Set(words.trim().split(/\s+/));

const FILLER = setOf("the an actually basically indeed please");
const OPENER =
  /^(?:(?:please )?note(?: that |: )|(?:i|we) (?:found|noticed) that |it turns out that |(?:clearly|obviously|in fact), |(?:请?注意[,:]|我们?发现|其实|实际上,?) ?)/i;
/** Particles, but not within the words that have these characters, such as 目的 and 不了. */
const CHINESE_FILLER =
  /(?<![目标])的(?![确士])|(?<![不得为除])了(?![解结])|[呢啊呀](?!\p{sc=Han})/gu;

/** After a name "a", and never after the article. "A few" is not "few". */
const NOT_AFTER_ARTICLE = setOf(`
  is are was were has have had does do did can could will would may might must should not never
  and or but then than to of in on at by for from with before after if when few little`);

const CONTRACTIONS: [RegExp, string][] = [
  [/\b(?:can'?t|cannot)\b/gi, "can not"],
  [/\bwon't\b/gi, "will not"],
  [/\b(is|are|was|were|has|have|had|do|does|did|could|would|should|must|need)n'?t\b/gi, "$1 not"],
  [/\b(it|that|there|here|what)'s\b/gi, "$1 is"],
  [/\b(we|you|they)'re\b/gi, "$1 are"],
  [/\b(i|we|you|they)'ve\b/gi, "$1 have"],
  [/\b(i|we|you|they|it)'ll\b/gi, "$1 will"],
];

const QUOTATION = /(`[^`]*`|"[^"]*"|(?<![A-Za-z\d])'[^']*'(?![A-Za-z\d]))/;
/** Marks that end a clause, or join two words. The rest may be operators, and stay. */
const PUNCTUATION =
  /[.,;](?= |$)|(?<=[^ :!?]|(?:^| )[:!?])[:!?]+(?= |$)|(?<!\d),|,(?!\d)|(?<=\p{sc=Han})[.;:!?]|[;:](?=\p{sc=Han})|[。、—]|(?<=[a-z]{2})-(?=[a-z]{2})/giu;
const LETTER = /(?:(?!\p{sc=Han})[\p{L}\p{M}\d_$])/u.source;
const NUMBER = /\d+(?:[.,]\d+)*/.source;
const NAME = `(?:(?<![^ (])--?(?=[A-Za-z])|[/.@#](?=[A-Za-z]))?${LETTER}+(?:[./]${LETTER}+)*`;
const TOKEN = new RegExp(`${NUMBER}|${NAME}|[!=]==?|\\S`, "gu");
/** As in `getUser`, `MAX_SIZE`, `-V`, `src/App.ts` and `Mb`. */
const HAS_TELLING_CASE = /[a-z][A-Z]|[_/]|^-|^[KMGT]b/;

/** Folds width and spacing. NFKC would go further, and make 10² into 102. */
export function folded(statement: string): string {
  return normalised(statement)
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[‘’]/g, "'")
    .replace(/[“”「」]/g, '"')
    .replace(/[−–]/g, "-")
    .replace(/\s+/g, " ")
    .trim();
}

/** The words of a folded statement, in order, less its filler. Nothing quoted is filler. */
export function wordsOf(statement: string): Word[] {
  const parts = statement.replace(OPENER, "").split(QUOTATION);
  const words = parts.flatMap((part, index) => (index % 2 ? quoted(part) : unquoted(part)));
  return words
    .filter((word, index) => !word.isProse || !isFiller(words, index))
    .map(({ text, isProse }) => ({ text: isProse ? text.toLowerCase() : text, isProse }));
}

function quoted(quotation: string): Word[] {
  const tokens = quotation.slice(1, -1).match(TOKEN) ?? [`"${quotation.slice(1, -1)}"`];
  return tokens.map((text) => ({ text, isProse: false }));
}

function unquoted(part: string): Word[] {
  let text = part.replace(CHINESE_FILLER, "");
  for (const [short, long] of CONTRACTIONS) text = text.replace(short, long);
  text = text.replace(PUNCTUATION, " ");
  return Array.from(text.matchAll(TOKEN), ({ 0: token, index }) => {
    if (HAS_TELLING_CASE.test(token)) return { text: token, isProse: false };
    const isProse = /^\p{L}+$/u.test(token) && text[index + token.length] !== "(";
    return { text: isProse ? token : token.toLowerCase(), isProse };
  });
}

function isFiller(words: Word[], index: number): boolean {
  const text = words[index]?.text ?? "";
  if (text.toLowerCase() !== "a") return FILLER.has(text.toLowerCase());
  const next = words[index + 1]?.text ?? "";
  const isShouted = next === next.toUpperCase();
  if (text === "A" && index > 0 && !isShouted) return false;
  const isVerb = /^[a-z]*[^isu]s$/i.test(next);
  return /^[a-z]\w/i.test(next) && !isVerb && !NOT_AFTER_ARTICLE.has(next.toLowerCase());
}

const IRREGULAR = new Map(
  Object.entries({ are: "is", am: "is", were: "was", has: "have", does: "do", did: "do" }),
);
/** These only look inflected. */
const UNINFLECTED = /^(?:[^aeiouy]*|.{1,3}|news|windows|cors|redis|sass|rails)$/;

/**
 * A word less its inflection. The stemmer also strips endings that change the meaning, and would
 * make one word of "valid" and "validated", so its answer is taken only where it cut no deeper.
 */
export function rootOf({ text, isProse }: Word): string {
  if (!isProse || !/^[a-z]+$/.test(text)) return text;
  const irregular = IRREGULAR.get(text);
  if (irregular) return irregular;
  if (text === "have" || (UNINFLECTED.test(text) && !/[ey]$/.test(text))) return text;
  const stem = stemmer(text);
  const bare = text.replace(/(?:ing|e[ds]?|(?<!s)s)$/, "").replace(/y$/, "i");
  const isDoubled = bare === stem + stem.at(-1);
  return bare.length > stem.length && !isDoubled ? bare : stem;
}
