import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import esbuild from "esbuild";
import { parse } from "smol-toml";
import { workerOptions } from "./bindings.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const STAMP = ".stamp";
const SOURCES = [
  "src",
  "durable-objects",
  "migrations",
  "scripts/build.js",
  "scripts/bindings.js",
  "wrangler.toml",
  "package.json",
  "package-lock.json",
  "tsconfig.base.json",
  "tsconfig.types.json",
  "tsconfig.console.json",
];

const read = (file) => fs.readFileSync(join(root, file), "utf8");

/** Builds dist/, unless it was built from these very sources. */
export async function build() {
  const stamp = fingerprint();
  if (isBuiltFrom(stamp)) return;
  // Staged inside dist/, since a rename is atomic only within one file system.
  fs.mkdirSync(dist, { recursive: true });
  const staging = fs.mkdtempSync(join(dist, ".staging-"));
  try {
    await bundle(staging);
    declareTypes(join(staging, "types"));
    publish(staging, stamp);
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

async function bundle(outdir) {
  const wrangler = parse(read("wrangler.toml"));
  const external = Object.keys(JSON.parse(read("package.json")).dependencies);
  const each = { absWorkingDir: root, outdir, bundle: true, format: "esm", logLevel: "silent" };
  await esbuild.build({
    ...each,
    entryPoints: { worker: wrangler.main },
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*"],
    loader: { ".sql": "text" },
  });
  await esbuild.build({
    ...each,
    entryPoints: { cli: "src/cli/main.ts", runtime: "src/cli/local/runtime.ts" },
    platform: "node",
    target: "node22",
    external,
    define: { WORKER_OPTIONS: JSON.stringify(workerOptions(wrangler)) },
  });
  await esbuild.build({
    ...each,
    entryPoints: { client: "src/client/index.ts" },
    platform: "neutral",
    target: "es2022",
    external,
  });
  await esbuild.build({
    ...each,
    outdir: join(outdir, "console"),
    entryPoints: {
      console: "src/console/main.tsx",
      index: "src/console/index.html",
      icon: "src/console/icon.svg",
    },
    loader: { ".html": "copy", ".svg": "copy" },
    tsconfig: "tsconfig.console.json",
    target: "es2023",
    minify: true,
  });
}

function declareTypes(outDir) {
  const tsc = join(root, "node_modules", ".bin", "tsc");
  const args = [tsc, "-p", "tsconfig.types.json", "--outDir", outDir];
  execFileSync(process.execPath, args, { cwd: root, stdio: ["ignore", 2, 2] });
}

/** Moves each file in whole, so that neither a reader nor another build meets half of one. */
function publish(staging, stamp) {
  const built = filesIn(staging).map((file) => relative(staging, file));
  fs.writeFileSync(join(staging, STAMP), JSON.stringify({ stamp, built }));
  for (const name of [...built, STAMP]) {
    fs.mkdirSync(dirname(join(dist, name)), { recursive: true });
    fs.renameSync(join(staging, name), join(dist, name));
  }
  for (const file of filesIn(join(dist, "types"))) {
    if (!built.includes(relative(dist, file))) fs.rmSync(file, { force: true });
  }
}

function isBuiltFrom(stamp) {
  if (!fs.existsSync(join(dist, STAMP))) return false;
  const last = JSON.parse(fs.readFileSync(join(dist, STAMP), "utf8"));
  return last.stamp === stamp && last.built.every((name) => fs.existsSync(join(dist, name)));
}

function fingerprint() {
  const hash = createHash("sha256");
  for (const file of SOURCES.flatMap((source) => filesIn(join(root, source)))) {
    hash.update(`${relative(root, file)}\0`).update(fs.readFileSync(file));
  }
  return hash.digest("hex");
}

function filesIn(path) {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isDirectory()) return [path];
  const names = fs.readdirSync(path).sort();
  return names.flatMap((name) => filesIn(join(path, name)));
}
