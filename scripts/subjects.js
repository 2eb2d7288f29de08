// Holds the order of imports within src/world. biome.json holds the order of the layers.
import fs from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** Each subject may import only those before it. */
const SUBJECTS = [
  "log",
  "members",
  "usage",
  "reads",
  "artifacts",
  "sharing",
  "budgets",
  "patterns",
  "tasks",
  "scheduling",
  "effects",
  "attempts",
  "state",
  "findings",
  "mail",
  "topology",
  "disputes",
  "staleness",
  "verification",
  "requests",
  "delegation",
  "blind",
  "replies",
  "steering",
  "stages",
  "sleep",
  "rooms",
  "adapting",
  "plans",
  "schedules",
  "mounts",
  "partners",
  "exchanges",
  "remotes",
  "search",
  "provenance",
  "report",
  "brief",
  "pools",
  "measures",
  "moving",
  "keeping",
  "integrity",
  "next-claim.ts",
  "views",
  "webhooks",
  "tools",
  "hosting",
  "tenancy",
];

/** These join the subjects together, so they come after all of them. */
const ORDER = [...SUBJECTS, "program.ts", "rules.ts", "reactions.ts", "watching.ts"];
const RELATIVE_IMPORT = /\b(?:from|import)[\s(]*["'](\.\.?\/[^"']*)["']/g;

const root = fileURLToPath(new URL("..", import.meta.url));
const world = join(root, "src", "world");

/** A line for each wrong import, and for each folder that has no place in the order. */
export function subjectFaults() {
  const folders = fs.readdirSync(world, { withFileTypes: true }).filter((one) => one.isDirectory());
  return folders.flatMap(({ name }) => {
    if (!SUBJECTS.includes(name)) return `src/world/${name}: add it to scripts/subjects.js.`;
    const files = fs.globSync("**/*.ts", { cwd: join(world, name) }).sort();
    return files.flatMap((file) => wrongImports(name, join(world, name, file)));
  });
}

function wrongImports(subject, file) {
  const text = fs.readFileSync(file, "utf8");
  return [...text.matchAll(RELATIVE_IMPORT)].flatMap(({ 1: path, index }) => {
    const [target] = relative(world, join(dirname(file), path)).split(sep);
    if (ORDER.indexOf(target) <= ORDER.indexOf(subject)) return [];
    const line = text.slice(0, index).split("\n").length;
    return `${relative(root, file)}:${line}: ${subject} may not import ${target}, which comes after it.`;
  });
}
