/** One row of the table: the same thing measured on a small case and on a large one. */
export interface Figure {
  /** Its ratio's name in the JSON. */
  name: string;
  label: string;
  unit: "ms" | "MB";
  small: number;
  large: number;
  /** The ratio that it is meant to stay within. */
  atMost?: number;
}

/** A part of the benchmark. `size` is 1 for the whole, or a share of that. */
export type Part = (size: number) => Promise<Figure[]>;

export const SIDES = ["small", "large"] as const;
export type Side = (typeof SIDES)[number];

/** Each side goes first in every other round, so that neither gains from its place. */
export const sidesIn = (round: number) => (round % 2 === 0 ? SIDES : SIDES.toReversed());

export const scaled = (whole: number, size: number, least = 1) =>
  Math.max(least, Math.round(whole * size));

export const range = (count: number) => Array.from({ length: count }, (_, index) => index);

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export const mean = (values: number[]) => sum(values) / values.length;

export function median(values: number[]): number {
  const middle = (values.length - 1) / 2;
  return mean(values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1));
}

/** Times in milliseconds, of one thing on both sides. */
export class Times {
  readonly small: number[] = [];
  readonly large: number[] = [];

  async take<Output>(side: Side, work: () => Promise<Output>): Promise<Output> {
    const start = performance.now();
    const output = await work();
    this[side].push(performance.now() - start);
    return output;
  }

  by(summary: (values: number[]) => number) {
    return { unit: "ms", small: summary(this.small), large: summary(this.large) } as const;
  }
}

/** A figure counts only if the work behind it was done. */
export function check(isTrue: unknown, claim: string): asserts isTrue {
  if (!isTrue) throw new Error(`It is not so that ${claim}.`);
}

export const written = (value: number, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

const ratioOf = ({ small, large }: Figure) => Number((large / small).toFixed(2));

export function tableOf(figures: Figure[]): string {
  const rows = figures.map((figure) => {
    const { label, unit, atMost } = figure;
    const amounts = SIDES.map(
      (side) => `${written(figure[side], figure[side] < 100 ? 1 : 0)} ${unit}`,
    );
    const target =
      atMost === undefined ? "" : `${atMost}${ratioOf(figure) > atMost ? ", missed" : ""}`;
    return [label, ...amounts, written(ratioOf(figure), 2), target];
  });
  return [
    ["Measure", "Small", "Large", "Ratio", "Target"],
    ["---", ...range(4).map(() => "---:")],
    ...rows,
  ]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

export const ratiosOf = (figures: Figure[]) =>
  Object.fromEntries(figures.map((figure) => [figure.name, ratioOf(figure)]));
