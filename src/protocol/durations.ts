const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;

export const DURATION = /^(\d{1,12}(?:\.\d{1,3})?)(ms|s|m|h|d)$/;

/** Milliseconds in a duration such as `30s`, or NaN if the text is not one. */
export function toMs(duration: string): number {
  const [, amount, unit] = DURATION.exec(duration) ?? [];
  return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

/** The shortest exact spelling of so many milliseconds. */
export function toDuration(ms: number): string {
  if (ms === 0) return "0s";
  const [unit, size] = Object.entries(UNIT_MS).find(([, size]) => ms % size === 0) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}

export function toTime(ms: number): string;
export function toTime(ms: number | null): string | null;
export function toTime(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}

/** The moment meant by a time, or by a duration counted from `now`. */
export function toMoment(timeOrDuration: string, now: number): number {
  return DURATION.test(timeOrDuration) ? now + toMs(timeOrDuration) : Date.parse(timeOrDuration);
}
