import { mkdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { z } from "zod";
import { readJson, writePrivately } from "./files.ts";

const FOLDER = ".sharedworld";
const FILE = "credentials.json";

const credentials = z.object({ url: z.url(), operatorToken: z.string(), tenantKey: z.string() });
type Credentials = z.infer<typeof credentials>;
export type LocalCredentials = Credentials & { file: string };

/**
 * The credentials that a local server left: in `dataDir` if given, else in the nearest
 * .sharedworld/ from here upwards, else those of the server that this user started last.
 */
export function findLocalCredentials(dataDir?: string): LocalCredentials | undefined {
  if (dataDir !== undefined) return credentialsIn(dataDir);
  return nearestCredentials(process.cwd()) ?? lastCredentials();
}

export function saveCredentials(dataDir: string, saved: Credentials): void {
  writePrivately(join(dataDir, FILE), `${JSON.stringify(saved, null, 2)}\n`);
  try {
    mkdirSync(dirname(pointerFile()), { recursive: true, mode: 0o700 });
    writePrivately(pointerFile(), dataDir);
  } catch {
    // A read-only home is no reason not to serve: commands can still be given --data.
  }
}

/** Here, or above node_modules if we stand inside it, since the next install would wipe it. */
export function defaultDataDir(): string {
  const [outside = ""] = `${process.cwd()}${sep}`.split(`${sep}node_modules${sep}`);
  return resolve(`${outside}${sep}`, FOLDER);
}

function credentialsIn(dataDir: string): LocalCredentials | undefined {
  const file = resolve(dataDir, FILE);
  const found = readJson(file, credentials);
  return found && { ...found, file };
}

function nearestCredentials(folder: string): LocalCredentials | undefined {
  const found = credentialsIn(join(folder, FOLDER));
  // Another user's file, in /tmp say, must not choose the server that gives us work.
  if (found && statSync(found.file).uid === process.getuid?.()) return found;
  return dirname(folder) === folder ? undefined : nearestCredentials(dirname(folder));
}

function lastCredentials(): LocalCredentials | undefined {
  try {
    return credentialsIn(readFileSync(pointerFile(), "utf8"));
  } catch {
    return undefined;
  }
}

function pointerFile(): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return join(state, "sharedworld", "last-server");
}
