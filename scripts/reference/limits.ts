import { toDuration } from "../../src/protocol/durations.ts";
import { defaults, limitTable } from "../../src/protocol/limits.ts";
import { code, table } from "./markdown.ts";

const BYTE_UNITS = { MB: 1024 * 1024, KB: 1024 };

export function limitsPage(): string[] {
  return [
    "# Limits",
    "These are fixed in `src/protocol/limits.ts`, and the client exports them as `limits`. A KB is 1,024\nbytes and an MB is 1,024 KB.",
    table(
      ["Limit", "Value", "What it bounds, and why"],
      limitTable.map(({ name, value, reason }) => [code(name), humanised(name, value), reason]),
    ),
    "## Defaults",
    "These hold where a request says nothing.",
    table(
      ["Setting", "Value"],
      Object.entries(defaults).map(([name, value]) => [
        code(name),
        typeof value === "object" ? code(JSON.stringify(value)) : String(value),
      ]),
    ),
  ];
}

/** A limit's name ends in its unit. */
function humanised(name: string, value: number): string {
  if (name.endsWith("Ms")) return toDuration(value);
  if (name.endsWith("Chars")) return `${grouped(value)} characters`;
  if (!name.endsWith("Bytes")) return grouped(value);
  const exact = Object.entries(BYTE_UNITS).find(([, size]) => value % size === 0);
  const [unit, size] = exact ?? ["bytes", 1];
  return `${grouped(value / size)} ${unit}`;
}

const grouped = (value: number) => value.toLocaleString("en-US");
