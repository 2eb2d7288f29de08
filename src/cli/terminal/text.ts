/** Control characters but tab and newline, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}ー！-｠、-〃]/u;

/** Spells out whatever a terminal would obey. The spelling is JSON's, so JSON stays exact. */
export function neutralise(text: string): string {
  const spell = (unsafe: string) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, spell);
}

/** The text on one line of at most `length` characters. */
export function oneLine(text: string, length = 200): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  if (characters.length <= length) return characters.join("");
  return `${characters.slice(0, length - 1).join("")}…`;
}

/** The columns that the text takes up in a terminal. */
export function widthOf(text: string): number {
  let width = 0;
  for (const character of text.replace(/\p{M}/gu, "")) width += WIDE.test(character) ? 2 : 1;
  return width;
}

export function shellWords(words: string[]): string {
  const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
  return words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : quote(word))).join(" ");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A span of time as people say it: `0.4s`, `12s`, `3m 5s`, `2h 10m`, `3d 4h`. */
export function span(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (seconds < 10) return `${(Math.max(ms, 0) / 1000).toFixed(1)}s`;
  if (minutes < 1) return `${seconds}s`;
  if (hours < 1) return `${minutes}m ${seconds % 60}s`;
  if (hours < 24) return `${hours}h ${minutes % 60}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}
