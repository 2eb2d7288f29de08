import { limits } from "../protocol/limits.ts";

// Rules are synchronous, and some of what they read has moved to R2. A rule that needs such a
// bundle throws, which undoes it. The host then puts the bundle on that call's shelf, and runs it again.

export class NotLoaded extends Error {
  readonly key: string;

  constructor(key: string) {
    super("A bundle has yet to be loaded.");
    this.key = key;
  }
}

export class ShelfFull extends Error {}

/** The bundles that have been loaded for one call. */
export class Shelf {
  readonly #bundles = new Map<string, unknown>();
  #chars = 0;

  get(key: string): unknown {
    if (this.#bundles.has(key)) return this.#bundles.get(key);
    const isFull = this.#bundles.size >= limits.bundlesPerCall || this.#chars >= limits.loadedBytes;
    throw isFull ? new ShelfFull() : new NotLoaded(key);
  }

  put(key: string, json: string): void {
    this.#bundles.set(key, JSON.parse(json));
    this.#chars += json.length;
  }

  clear(): void {
    this.#bundles.clear();
    this.#chars = 0;
  }
}
