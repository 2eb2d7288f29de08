/** No i, l, o or u, which people and models misread. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH = 12;

/** Sixty random bits. Being random, an id is never made twice, even after a restore. */
export function randomId(prefix: string): string {
  return `${prefix}_${digits(LENGTH)}`;
}

const STEM = 3;
const IDS_PER_STEM = 256;

/**
 * Makes ids as random as `randomId`'s, except that a few hundred in a row start alike. They are then
 * neighbours in every index, so a commit writes a few pages, and not one for each id.
 */
export function neighbouringIds(): (prefix: string) => string {
  let stem = "";
  let made = 0;
  return (prefix) => {
    if (made++ % IDS_PER_STEM === 0) stem = digits(STEM);
    return `${prefix}_${stem}${digits(LENGTH - STEM)}`;
  };
}

function digits(count: number): string {
  let text = "";
  for (const byte of crypto.getRandomValues(new Uint8Array(count)))
    text += ALPHABET[byte % ALPHABET.length];
  return text;
}
