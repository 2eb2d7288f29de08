import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";

const LOCK_POLL_MS = 200;
const INSTALL_MAX_MS = 15 * 60 * 1000;
const NEEDED = `Node 22.19 or later is needed, and this is ${process.versions.node}.`;

export function isNewEnough(version) {
  const [major, minor] = version.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

/** The path of the cached Node 24, which micromamba installs on first use. */
export async function cachedNode() {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const home = join(cache, "sharedworld", "node-24");
  const node = join(home, "bin", "node");
  if (fs.existsSync(node)) return node;
  if (spawnSync("micromamba", ["--version"]).error) {
    throw new Error(`${NEEDED} Install a newer Node, or micromamba to have one fetched.`);
  }

  const lock = `${home}.lock`;
  fs.mkdirSync(dirname(home), { recursive: true });
  while (!tryLock(lock)) await new Promise((resolve) => setTimeout(resolve, LOCK_POLL_MS));
  try {
    if (!fs.existsSync(node)) install(home);
  } finally {
    fs.rmSync(lock, { force: true });
  }
  return node;
}

/** The lock is a link to its holder's pid, since a link appears with its content in one step. */
function tryLock(lock) {
  try {
    fs.symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    if (isAbandoned(lock)) fs.rmSync(lock, { force: true });
    return false;
  }
}

function isAbandoned(lock) {
  try {
    if (Date.now() - fs.lstatSync(lock).mtimeMs > INSTALL_MAX_MS) return true;
    process.kill(Number(fs.readlinkSync(lock)), 0);
    return false;
  } catch (error) {
    return error.code === "ESRCH";
  }
}

/** A conda folder cannot be moved, so `home` becomes a link to it once it is whole. */
function install(home) {
  console.error(`sharedworld: ${NEEDED} Installing Node 24 into ${home}, once.`);
  const folder = `${home}.${Date.now()}-${process.pid}`;
  const args = ["create", "-y", "-q", "-p", folder, "-c", "conda-forge", "nodejs=24"];
  const { status, stderr } = spawnSync("micromamba", args, {
    stdio: ["ignore", "ignore", "pipe"],
    timeout: INSTALL_MAX_MS,
  });
  if (status !== 0) {
    fs.rmSync(folder, { recursive: true, force: true });
    throw new Error(`micromamba could not install Node 24.\n${String(stderr).trim()}`);
  }
  fs.rmSync(home, { recursive: true, force: true });
  fs.symlinkSync(basename(folder), home);
}
