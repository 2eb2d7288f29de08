import { randomBytes } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { z } from "zod";
import { findLocalCredentials } from "./credentials.ts";
import { readJson, writePrivately } from "./files.ts";

/** Long enough for a server that was just killed to be gone. */
const LOCK_WAIT_MS = 2000;
const SQLITE_BUSY = 5;

const secret = z.string().min(32);
const secrets = z.object({
  tokenSecret: secret,
  previousTokenSecret: secret.optional(),
  operatorToken: secret,
});

export interface DataFolder {
  path: string;
  /** Where workerd keeps the objects' databases and the bucket. */
  storage: string;
  secrets: z.infer<typeof secrets>;
}

/** A connection that is garbage-collected lets go of its lock. */
const heldLocks: DatabaseSync[] = [];

/** Makes the folder if need be, and keeps it to this process for as long as that lives. */
export function openDataFolder(given: string): DataFolder {
  const path = resolve(given);
  if (path.split(sep).includes("node_modules")) {
    throw new Error(`${path} is inside node_modules, which an install wipes. Give another --data.`);
  }
  create(path);
  lock(path);
  const storage = join(path, "storage");
  return { path, storage, secrets: loadSecrets(join(path, "secrets.json"), storage) };
}

function create(path: string): void {
  try {
    const isNew = mkdirSync(path, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew) writeFileSync(join(path, ".gitignore"), "*\n");
    accessSync(path, constants.W_OK);
  } catch (cause) {
    throw new Error(`Cannot write to the data folder ${path}. Give another --data.`, { cause });
  }
}

/** Node has no flock, but SQLite takes a lock that the system frees however its holder dies. */
function lock(path: string): void {
  const file = join(path, "lock");
  try {
    const database = new DatabaseSync(file, { timeout: LOCK_WAIT_MS });
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    heldLocks.push(database);
  } catch (cause) {
    if (!(cause instanceof Error && "errcode" in cause && cause.errcode === SQLITE_BUSY)) {
      throw new Error(`Cannot lock ${file}. If no server is running, delete it.`, { cause });
    }
    const url = findLocalCredentials(path)?.url;
    throw new Error(
      `Another server is using ${path}${url ? `, at ${url}` : ""}. Stop it, or give another --data.`,
    );
  }
}

function loadSecrets(file: string, storage: string): DataFolder["secrets"] {
  // New secrets over old data would silently end every token that was issued.
  if (!existsSync(file) && !existsSync(storage)) {
    const random = () => randomBytes(32).toString("base64url");
    const made = { tokenSecret: random(), operatorToken: random() };
    writePrivately(file, `${JSON.stringify(made, null, 2)}\n`);
  }
  const found = readJson(file, secrets);
  if (found) return found;
  throw new Error(
    `${file} is missing or damaged. Restore it from a backup, or give another --data.`,
  );
}
