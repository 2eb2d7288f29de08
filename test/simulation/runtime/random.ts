import { createHash } from "node:crypto";

/** A stream of choices (sfc32) that follows from its name alone. */
export function randomFrom(name) {
  const digest = createHash("sha256").update(name).digest();
  let [a, b, c, count] = [0, 4, 8, 12].map((at) => digest.readInt32LE(at));

  function fraction() {
    const sum = (a + b + count++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 2 ** 32;
  }

  const int = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  const chance = (odds) => fraction() < odds;
  const pick = (list) => list[int(0, list.length - 1)];

  return {
    int,
    chance,
    pick,
    /** The value, or else undefined, which leaves a field out. */
    maybe: (odds, value) => (chance(odds) ? value : undefined),
    /** Mostly one of the last few, so that clients meet on the same records. */
    recent: (list, few = 12) => pick(chance(0.9) ? list.slice(-few) : list),
    /** One of `[weight, value]` pairs. */
    weighted(pairs) {
      let left = fraction() * pairs.reduce((sum, [weight]) => sum + weight, 0);
      for (const [weight, value] of pairs) {
        left -= weight;
        if (left < 0) return value;
      }
      return pairs[0][1];
    },
  };
}
