import type { Usage } from "../client/index.ts";

export const number = (value: number) => value.toLocaleString("en");

export const counted = (count: number, one: string, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const percent = (share: number | null) =>
  share === null ? "–" : `${Math.round(share * 100)}%`;

/** A code such as `budget_spent`, as words. */
export const words = (code: string) => code.replaceAll("_", " ");

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function spend(usage: Usage, none = "–"): string {
  const amounts = Object.entries(usage).map(([unit, amount]) => `${number(amount)}\u00a0${unit}`);
  return amounts.join(", ") || none;
}

export function sumOf(usages: Usage[]): Usage {
  const sums = new Map<string, number>();
  for (const [unit, amount] of usages.flatMap((usage) => Object.entries(usage)))
    sums.set(unit, (sums.get(unit) ?? 0) + amount);
  return Object.fromEntries(sums);
}

const SPANS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export function duration(ms: number): string {
  const [unit, size] = SPANS.find(([, size]) => ms >= size) ?? ["ms", 1];
  const amount = ms / size;
  return `${amount < 10 ? Math.round(amount * 10) / 10 : Math.round(amount)} ${unit}`;
}

export function relative(time: string, now: number): string {
  const ms = Date.parse(time) - now;
  const [unit, size] = SPANS.slice(0, 3).find(([, size]) => Math.abs(ms) >= size) ?? [];
  if (!size) return ms > 5000 ? "in under a minute" : "just now";
  const span = `${Math.round(Math.abs(ms) / size)} ${unit}`;
  return ms > 0 ? `in ${span}` : `${span} ago`;
}

export const clock = (time: string) => new Date(time).toLocaleTimeString("en-GB");

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  return size < 1024 ** 2 ? `${Math.round(size / 1024)} KB` : `${(size / 1024 ** 2).toFixed(1)} MB`;
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

/** A field of some JSON that an agent or the world wrote. */
export const fieldOf = (value: unknown, name: string): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
