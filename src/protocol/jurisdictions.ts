/** Those that Cloudflare offers for both Durable Objects and R2. */
export const JURISDICTIONS = ["eu", "us", "fedramp"] as const;
export type Jurisdiction = (typeof JURISDICTIONS)[number];

/**
 * A tenant's id and its worlds' ids carry its jurisdiction, as `n_eu_…` and `w_eu_…` do. Every
 * object's address and R2 key starts with one of them, and so says where it belongs.
 */
export function jurisdictionOf(address: string): Jurisdiction | undefined {
  const named = /^[nw]_([a-z]+)_/.exec(address)?.[1];
  return JURISDICTIONS.find((one) => one === named);
}

/** What the id of a tenant (`n`) or a world (`w`) starts with. */
export function idPrefix(kind: "n" | "w", jurisdiction: Jurisdiction | undefined): string {
  return jurisdiction ? `${kind}_${jurisdiction}` : kind;
}
