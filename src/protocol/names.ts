import { normalised } from "./text.ts";

const ASCII = /^[ -~]*$/;

/** The form in which names are compared: NFC, with case folded. */
export function foldName(name: string): string {
  if (ASCII.test(name)) return name.toLowerCase();
  // Lower, upper, lower folds ẞ and ß to ss. Dotless ı is left out, since that would make it i.
  const fold = (part: string) => part.toLowerCase().toUpperCase().toLowerCase();
  return normalised(name).replace(/[^ı]+/g, fold).normalize("NFC");
}

export function sameName(one: string, other: string): boolean {
  return foldName(one) === foldName(other);
}
