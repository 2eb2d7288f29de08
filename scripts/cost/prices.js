/**
 * Dollars a million on the Workers Paid plan, beyond what it includes. From Cloudflare's pricing pages
 * for Workers, Durable Objects and R2, in copies that were read on 2026-12-25.
 */
export const PRICES = {
  requests: { heading: "Requests", dollars: 0.3 },
  objectRequests: { heading: "Object requests", dollars: 0.15 },
  rowsRead: { heading: "Rows read", dollars: 0.001 },
  rowsWritten: { heading: "Rows written", dollars: 1 },
  r2Writes: { heading: "R2 class A", dollars: 4.5 },
  r2Reads: { heading: "R2 class B", dollars: 0.36 },
};

export const UNITS = Object.keys(PRICES);

export const dollarsPerMillion = (counts) =>
  UNITS.reduce((sum, unit) => sum + (counts[unit] ?? 0) * PRICES[unit].dollars, 0);
