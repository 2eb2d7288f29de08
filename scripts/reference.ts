// Writes the pages that are made from src/protocol. With --check it only compares them.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { limitsPage } from "./reference/limits.ts";
import { operationsPage } from "./reference/operations.ts";

const NOTICE =
  "<!-- Made from src/protocol by `npm run docs`. Change the source, not this page. -->";

const pages = { "docs/operations.md": operationsPage(), "docs/limits.md": limitsPage() };
const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;

for (const [path, blocks] of Object.entries(pages)) {
  const file = new URL(`../${path}`, import.meta.url);
  const text = `${[NOTICE, ...blocks].join("\n\n")}\n`;
  if (existsSync(file) && readFileSync(file, "utf8") === text) continue;
  if (check) {
    console.error(`${path} is out of date. Run \`npm run docs\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, text);
    console.log(`Wrote ${path}.`);
  }
}
