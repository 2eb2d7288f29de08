// A new PostgreSQL cluster on loopback, with its stock settings: fsync and synchronous commit on.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, globSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import pg from "pg";
import { endedAtEnd, temporaryFolder } from "../../examples/setup/lifetime.ts";
import { until } from "./workloads.ts";

const isRoot = process.getuid?.() === 0;

/** PostgreSQL refuses to run as root, and `nobody` cannot enter root's home. */
const FETCHED = isRoot
  ? "/var/cache/sharedworld/postgresql"
  : join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "sharedworld", "postgresql");

function programsFolder(): string {
  const debian = globSync("/usr/lib/postgresql/*/bin/initdb").map(dirname);
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...debian, join(FETCHED, "bin")];
  const found = folders.find((one) =>
    ["initdb", "postgres"].every((n) => existsSync(join(one, n))),
  );
  if (found) return found;

  console.error(`PostgreSQL was not found. Installing it into ${FETCHED}, once.`);
  const args = ["create", "-y", "-q", "-p", FETCHED, "-c", "conda-forge", "postgresql"];
  if (spawnSync("micromamba", args, { stdio: "ignore" }).status === 0) return join(FETCHED, "bin");
  rmSync(FETCHED, { recursive: true, force: true });
  throw new Error("Install PostgreSQL with initdb on the PATH, or micromamba to have it fetched.");
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function ownerOf(folder: string): { uid?: number; gid?: number } {
  if (!isRoot) return {};
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  const [uid, gid] = [id("-u"), id("-g")];
  chownSync(folder, uid, gid);
  return { uid, gid };
}

async function connected(url: string): Promise<pg.Client | undefined> {
  const client = new pg.Client(url).on("error", () => {});
  return client.connect().then(
    () => client,
    () => undefined,
  );
}

export interface Postgres {
  version: string;
  /** Makes a database, and gives its address and a way to ask whether a query finds no row. */
  database(name: string): Promise<{ url: string; findsNothing(query: string): Promise<boolean> }>;
}

export async function startPostgres(): Promise<Postgres> {
  const [programs, folder, port] = [programsFolder(), temporaryFolder(), await freePort()];
  const options = { cwd: folder, stdio: "ignore", ...ownerOf(folder) } as const;
  const setUp = ["-D", "data", "-U", "bench", "-A", "trust", "-E", "UTF8", "--locale=C"];
  execFileSync(join(programs, "initdb"), setUp, options);
  // Each queue has a pool of its own, and all are open at once.
  const flags = ["-D", "data", "-h", "127.0.0.1", "-p", `${port}`, "-k", "", "-N", "200"];
  const server = spawn(join(programs, "postgres"), flags, { ...options, detached: true });
  endedAtEnd(server, "SIGQUIT");

  const urlOf = (name: string) => `postgres://bench@127.0.0.1:${port}/${name}`;
  let admin: pg.Client | undefined;
  await until(async () => {
    if (server.exitCode !== null) throw new Error("PostgreSQL did not start.");
    admin = await connected(urlOf("postgres"));
    return admin !== undefined;
  }, 50);
  return {
    version: String((await admin?.query("SHOW server_version"))?.rows[0].server_version),
    async database(name) {
      await admin?.query(`CREATE DATABASE ${name}`);
      const observer = await connected(urlOf(name));
      const findsNothing = async (query: string) => (await observer?.query(query))?.rowCount === 0;
      return { url: urlOf(name), findsNothing };
    },
  };
}
