import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** Runs `npm ci` unless node_modules already holds what the lockfile names. */
export function install(root) {
  if (isInstalled(root)) return;
  console.error("sharedworld: installing dependencies with npm ci.");
  // No dependency needs its install script, and ours would call this again.
  const args = ["ci", "--include=dev", "--ignore-scripts", "--loglevel=error", "--prefix", root];
  const { status } = spawnSync("npm", args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new Error("npm ci failed.");
}

function isInstalled(root) {
  // npm writes this file last, so an interrupted install has none.
  if (!existsSync(join(root, "node_modules", ".package-lock.json"))) return false;
  const { packages } = readJson(join(root, "package-lock.json"));
  return Object.entries(packages).every(([folder, locked]) => {
    if (folder === "") return true;
    const manifest = join(root, folder, "package.json");
    return existsSync(manifest) ? readJson(manifest).version === locked.version : locked.optional;
  });
}
