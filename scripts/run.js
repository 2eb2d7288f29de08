// Every npm script starts here, so that each works on a fresh clone and on an old Node.
import { spawnSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { followParent, launch } from "../bin/launcher.js";
import { install } from "./install.js";
import "./offline.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const [name, ...args] = process.argv.slice(2);

const scripts = {
  build,
  start: () => buildAndEnter("dist/cli.js", ["serve", ...args]),
  demo: () => buildAndEnter("examples/demo/demo.ts", args),
  "example:review": () => buildAndEnter("examples/review/main.ts", args),
  "example:ci": () => buildAndEnter("examples/ci/main.ts", args),
  "example:nightly": () => buildAndEnter("examples/nightly/main.ts", args),
  "example:exchange": () => buildAndEnter("examples/exchange/main.ts", args),
  "example:saas": () => buildAndEnter("examples/saas/main.ts", args),
  drain: () => buildAndEnter("scripts/drain/main.ts", args),
  chaos: () => buildAndEnter("scripts/chaos/main.ts", args),
  "record-release": () => buildAndEnter("test/compatibility/record.ts", args),
  cost: () => buildAndEnter("scripts/cost/main.js", args),
  "bench:scale": () => buildAndEnter("bench/scale/main.ts", args),
  loads: () => buildAndEnter("bench/loads/main.ts", args),
  bench: () => buildAndEnter("bench/speed/main.ts", args),
  "bench:topology": () => buildAndEnter("bench/topology/main.ts", args),
  simulate: () => enter("test/simulation/main.ts", args),
  docs: () => enter("scripts/reference.ts", args),
  test: () => vitest(args),
  "test:long": () => vitest(["--config", "vitest.long.config.ts", ...args]),
  "test:scale"() {
    process.env.SCALE_RECORDS ??= "100000";
    return vitest(["--config", "vitest.long.config.ts", "test/world/scale.test.ts", ...args]);
  },
  lint,
  format: () => tool("biome", ["check", "--write", ...args]),
  async wrangler() {
    await build();
    tool("wrangler", args);
  },
  typecheck() {
    for (const config of ["tsconfig.json", "tsconfig.node.json", "tsconfig.console.json"])
      tool("tsc", ["-p", config, ...args]);
  },
};

async function build() {
  await (await import("./build.js")).build();
}

async function lint() {
  const faults = (await import("./subjects.js")).subjectFaults();
  for (const fault of faults) console.error(fault);
  tool("biome", ["ci", "--error-on-warnings", ...args]);
  if (faults.length > 0) process.exit(1);
}

/** Runs a program in this process, so that signals and the exit code are its own. */
function enter(file, argv) {
  process.argv = [process.execPath, join(root, file), ...argv];
  return import(pathToFileURL(process.argv[1]).href);
}

async function buildAndEnter(file, argv) {
  await build();
  // npm moves to the package's folder, but paths in the arguments mean where the user stands.
  process.chdir(process.env.INIT_CWD || ".");
  await enter(file, argv);
}

async function vitest(argv) {
  // wrangler.toml names the built console.
  await build();
  process.env.SHAREDWORLD_USER_PATH = process.env.PATH;
  process.env.PATH = pathWithThisNode();
  return enter("node_modules/vitest/vitest.mjs", ["run", ...argv]);
}

function tool(command, argv) {
  const env = { ...process.env, PATH: pathWithThisNode() };
  const program = join(root, "node_modules", ".bin", command);
  const { status } = spawnSync(program, argv, { cwd: root, env, stdio: "inherit" });
  if (status !== 0) process.exit(status || 1);
}

function pathWithThisNode() {
  return dirname(process.execPath) + delimiter + process.env.PATH;
}

function main() {
  install(root);
  return scripts[name]();
}

followParent();
// The build runs on Node 20 too, so installing the package never has to fetch a newer one.
launch(main, { anyNode: name === "build" });
