import { utf8ToBytes } from "@noble/hashes/utils.js";
import { foldName } from "../protocol/names.ts";

/** So much of a secret's start is masked too, where a text was cut short within it. */
const START_CHARS = 8;
const CUT_MARK = "…";
const SHA256 = /\b[0-9a-f]{64}\b/g;

/** What is to be erased. It goes from a world to its agents and rooms, and is never stored. */
export interface Target {
  secret: string;
  /** What takes its place starts with this. */
  mark: string;
  /** The old and new checksums of the files that held it. */
  checksums: [string, string][];
}

/** A text within JSON, which may itself be a text within JSON. */
function inJson(text: string, depth = 3): string[] {
  const escaped = JSON.stringify(text).slice(1, -1);
  return depth === 0 ? [] : [escaped, ...inJson(escaped, depth - 1)];
}

/**
 * Writes over a secret, as it is and as JSON, a URL or a folded name spells it. What takes its place
 * has as many bytes and lines, so sizes and ranges hold, and is fit to stand in a name or a path.
 */
export class Mask {
  /** Each spelling, longest first, with what takes its place. */
  readonly spellings: [string, string][];
  readonly #secret: string;
  readonly #mark: string;
  readonly #starts: string[];
  readonly #checksums: Map<string, string>;

  constructor({ secret, mark, checksums }: Target) {
    this.#secret = secret;
    this.#mark = mark;
    this.#checksums = new Map(checksums);
    const forms = [secret, secret.normalize(), foldName(secret), secret.replace(/\r?\n/g, "\r\n")];
    const all = new Set([...forms, ...inJson(secret), encodeURIComponent(secret)]);
    this.spellings = [...all]
      .sort((a, b) => b.length - a.length)
      .map((one) => [one, this.#cover(one)]);
    const starts = [...all].map((one) => [...one].slice(0, START_CHARS).join(""));
    this.#starts = [...new Set(starts.flatMap((one) => [one, ...inJson(one)]))];
  }

  /** For what may be JSON, which stays JSON. */
  stored(text: string): string {
    const mayHold = this.#starts.some((start) => text.includes(start));
    const masked = mayHold ? this.#within(text) : text;
    if (this.#checksums.size === 0) return masked;
    return masked.replace(SHA256, (sum) => this.#checksums.get(sum) ?? sum);
  }

  plain(text: string): string {
    return this.spellings.reduce((rest, [one, cover]) => rest.replaceAll(one, cover), text);
  }

  #within(text: string): string {
    const json = parsed(text);
    if (json !== undefined) return JSON.stringify(this.#value(json));
    const parts = this.plain(text).split(CUT_MARK);
    return parts
      .map((part, at) => (at < parts.length - 1 ? this.#ending(part) : part))
      .join(CUT_MARK);
  }

  #value(value: unknown): unknown {
    if (typeof value === "string") return this.stored(value);
    if (typeof value === "number" && String(value).includes(this.#secret))
      return this.plain(String(value));
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.#value(item));
    const fields = Object.entries(value);
    return Object.fromEntries(fields.map(([key, inner]) => [this.plain(key), this.#value(inner)]));
  }

  #ending(text: string): string {
    const start = this.#secret.slice(0, START_CHARS);
    const from = Math.max(0, text.length - this.#secret.length);
    for (let at = text.indexOf(start, from); at >= 0; at = text.indexOf(start, at + 1))
      if (this.#secret.startsWith(text.slice(at)))
        return text.slice(0, at) + this.#cover(text.slice(at));
    return text;
  }

  #cover(text: string): string {
    const line = (one: string) => {
      const { length } = utf8ToBytes(one);
      return `${this.#mark}-`.padEnd(length, "x").slice(0, length);
    };
    return text.replace(/[^\r\n]+/g, line);
  }
}

/** Only JSON that would be written back as it is: any other is somebody's text. */
function parsed(text: string): unknown {
  if (!/^["[{]/.test(text)) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    return JSON.stringify(value) === text ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Masks bytes of any kind as they pass, and calls `onFound` if there was anything to mask. */
export function maskingStream(
  mask: Mask,
  onFound = () => {},
): TransformStream<Uint8Array, Uint8Array> {
  // One character for each byte, so that the engine's own search can be used.
  const decoder = new TextDecoder("latin1");
  const sought = mask.spellings.map(([one, cover]) => ({
    text: decoder.decode(utf8ToBytes(one)),
    cover: utf8ToBytes(cover),
  }));
  const overlap = Math.max(...sought.map(({ text }) => text.length)) - 1;
  let held = new Uint8Array();
  return new TransformStream({
    transform(chunk, controller) {
      const bytes = new Uint8Array(held.length + chunk.length);
      bytes.set(held);
      bytes.set(chunk, held.length);
      const seen = decoder.decode(bytes);
      for (const { text, cover } of sought) {
        for (let at = seen.indexOf(text); at >= 0; at = seen.indexOf(text, at + text.length)) {
          bytes.set(cover, at);
          onFound();
        }
      }
      const settled = Math.max(0, bytes.length - overlap);
      held = bytes.slice(settled);
      if (settled > 0) controller.enqueue(bytes.subarray(0, settled));
    },
    flush(controller) {
      if (held.length > 0) controller.enqueue(held);
    },
  });
}
