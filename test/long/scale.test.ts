import { expect, test } from "vitest";
import { median, tableOf } from "../../bench/scale/figures.ts";
import { outputOf, ROOT, start } from "../e2e/programs.ts";

const benchmark = (...flags: string[]) =>
  start("npm", ["run", "-s", "bench:scale", "--prefix", ROOT, "--", ...flags]);

test("the scale benchmark runs whole at a small size, and its measure sees memory that is held", async () => {
  const lines = (await outputOf(benchmark("--size", "0.01", "--json"))).trim().split("\n");
  const ratios = JSON.parse(lines.at(-1) ?? "");
  expect(Object.keys(ratios)).toEqual(
    expect.arrayContaining([
      "coldWake",
      "wideStore",
      "chainDrain",
      "layeredDrain",
      "downloadMemory",
      "exportMemory",
      "fanOutAsleep",
    ]),
  );
  for (const ratio of Object.values(ratios)) expect(ratio).toBeGreaterThan(0);
  expect(ratios.bufferedMemory).toBeGreaterThan(ratios.uploadMemory + 0.1);
});

test("it refuses a size that is out of range", async () => {
  const program = benchmark("--size", "2");
  expect(await program.exited).toBe(1);
  expect(program.stderr()).toContain("from 0.01 to 1");
});

test("its table says when a target is missed", () => {
  const figure = {
    name: "a",
    label: "A",
    unit: "ms",
    small: median([9, 1, 3, 1]),
    atMost: 1.25,
  } as const;
  expect(
    tableOf([
      { ...figure, large: 2.5 },
      { ...figure, large: 2.6 },
    ])
      .split("\n")
      .slice(2),
  ).toEqual([
    "| A | 2.0 ms | 2.5 ms | 1.25 | 1.25 |",
    "| A | 2.0 ms | 2.6 ms | 1.30 | 1.25, missed |",
  ]);
});
