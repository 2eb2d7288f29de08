/** Text cut to at most so many characters, with no half of a surrogate pair left over. */
export function cut(text: string, maxChars: number): string {
  return text.slice(0, maxChars).toWellFormed();
}
