export const code = (text: string) => `\`${text}\``;

/** A link to the heading with this text. */
export const link = (heading: string) =>
  `[${heading}](#${heading.toLowerCase().replace(/[^\w-]/g, "")})`;

/** A column with nothing in it is left out. */
export function table(headings: string[], rows: string[][]): string {
  const isUsed = (_: string, column: number) => rows.some((row) => row[column]);
  const line = (cells: string[]) => `| ${cells.filter(isUsed).map(escapeBars).join(" | ")} |`;
  const rule = `|${"---|".repeat(headings.filter(isUsed).length)}`;
  return [line(headings), rule, ...rows.map(line)].join("\n");
}

const escapeBars = (cell: string) => cell.replaceAll("|", "\\|");
