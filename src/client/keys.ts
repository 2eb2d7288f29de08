const KEYS_PER_STEM = 64;
const STEM_CHARS = 4;

let stem = "";
let made = 0;

/**
 * An idempotency key of over 100 random bits. Several in a row start alike, which makes them
 * neighbours in the world's index, and their commit smaller.
 */
export function newKey(): string {
  const random = crypto.randomUUID();
  if (made++ % KEYS_PER_STEM === 0) stem = random.slice(0, STEM_CHARS);
  return stem + random.slice(STEM_CHARS);
}
