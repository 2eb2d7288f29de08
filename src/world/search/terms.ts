import { stemmer } from "stemmer";
import { normalised } from "../../protocol/text.ts";

// Terms are stored in the index: a change to how they are made needs every document put again.

/** Longer words, such as hashes, are told apart by their beginnings. */
const TERM_CHARACTERS = 64;

const STOP_WORDS = new Set(
  `a about after again all also am an and any are aren as at be because been before being between
  both but by can could couldn d did didn do does doesn doing don during each for from had has have
  having he her here him his how i if in into is isn it its itself just ll m may me might more most
  must my no nor not of on once only or other our re s shall she should shouldn so some such t than
  that the their them then there these they this those through to too until us ve very was wasn we
  were what when where whether which while who whom whose why will with would you your`.split(
    /\s+/,
  ),
);

/** Scripts in which spaces do not mark where a word ends. */
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}]`;
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED}]`;
const WORD = new RegExp(String.raw`(${UNSPACED}+)|${LETTER}+(?:(?:_+|[.\/\-])${LETTER}+)*`, "gv");
const WITHIN_IDENTIFIER = /[_-]+|(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\p{N}])(?=\p{Lu}\p{Ll}{2})/u;
const LATIN_ACCENTS = /(?<=[a-z])[\u0300-\u036f]+/g;

export interface Word {
  /** The term for all of it. */
  whole: string;
  /** The terms for what a path or an identifier is made of. */
  parts: string[];
}

export interface Occurrence {
  term: string;
  /** Where its word starts in the text; only nearly, if normalising changed the word's length. */
  at: number;
}

/** Words that have been analysed, for one caller to keep while it reads many texts. */
export type Lexicon = Map<string, Word | undefined>;

/** Every term by which a text can be found, in order. */
export function occurrencesIn(text: string, lexicon: Lexicon): Occurrence[] {
  const occurrences: Occurrence[] = [];
  for (const { run, isUnspaced, at } of runsIn(text)) {
    if (isUnspaced) {
      let offset = at;
      let previous = "";
      for (const character of run) {
        if (previous)
          occurrences.push({ term: previous + character, at: offset - previous.length });
        occurrences.push({ term: character, at: offset });
        offset += character.length;
        previous = character;
      }
      continue;
    }
    if (!lexicon.has(run)) lexicon.set(run, analyse(run));
    const word = lexicon.get(run);
    if (word) for (const term of termsOf(word)) occurrences.push({ term, at });
  }
  return occurrences;
}

/** What a query asks for. A character of an unspaced script is a word only where it stands alone. */
export function wordsIn(query: string): Word[] {
  return runsIn(query).flatMap(({ run, isUnspaced }) => {
    if (!isUnspaced) return analyse(run) ?? [];
    const characters = [...run];
    const pairs = characters.slice(1).map((second, index) => characters[index] + second);
    return (pairs.length > 0 ? pairs : characters).map((whole) => ({ whole, parts: [] }));
  });
}

export function termsOf(word: Word): string[] {
  return [word.whole, ...word.parts];
}

/** A term that no text yields, and no other tag. */
export function termForTag(tag: string): string {
  return `#${tag.replace(/[^a-z0-9]/g, (unit) => `.${unit.charCodeAt(0).toString(36)}/`)}`;
}

function runsIn(text: string): { run: string; isUnspaced: boolean; at: number }[] {
  const isNormal = normalised(text, "NFKC") === text;
  // Normalising piece by piece is slower, but keeps places in the text from drifting.
  const pieces = isNormal ? [{ 0: text, index: 0 }] : text.matchAll(/\S+/g);
  const runs = [];
  for (const piece of pieces) {
    const normal = isNormal ? text : normalised(piece[0], "NFKC");
    for (const match of normal.matchAll(WORD)) {
      const at = piece.index + Math.min(match.index, piece[0].length - 1);
      runs.push({ run: match[0], isUnspaced: match[1] !== undefined, at });
    }
  }
  return runs;
}

function analyse(run: string): Word | undefined {
  const segments = run.split(/[./]/);
  if (segments.length === 1) return analyseIdentifier(run);
  const words = segments.flatMap((segment) => analyseIdentifier(segment) ?? []);
  return { whole: shorten(fold(run).replace(/[_-]/g, "")), parts: words.flatMap(termsOf) };
}

/** `maxRetries`, `max_retries` and `max-retries` are one word. */
function analyseIdentifier(identifier: string): Word | undefined {
  const pieces = identifier.split(WITHIN_IDENTIFIER).map(fold);
  const joined = pieces.join("");
  if (STOP_WORDS.has(joined)) return undefined;
  const parts = pieces.length > 1 ? pieces.filter((piece) => !STOP_WORDS.has(piece)) : [];
  return { whole: stem(joined), parts: parts.map(stem) };
}

/** By way of upper case, so that ß meets ss. */
function fold(word: string): string {
  return word.toUpperCase().toLowerCase().normalize("NFD").replace(LATIN_ACCENTS, "").normalize();
}

function stem(word: string): string {
  const short = shorten(word);
  // Porter's rules take "statuses" to "status", and "status" to "statu".
  return /^[a-z]+$/.test(short) ? stemmer(short).replace(/(?<=.[aiu])s$/, "") : short;
}

function shorten(word: string): string {
  return word.slice(0, TERM_CHARACTERS).toWellFormed();
}
