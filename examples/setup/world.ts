import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { type Client, createClient, type Input, isRefusal } from "sharedworld";
import type { SharedFlags } from "./command.ts";
import { temporaryFolder } from "./lifetime.ts";
import { startServer } from "./server.ts";
import { digest } from "./text.ts";

export interface Example {
  name: string;
  charter: Omit<Input<"worlds.create">, "name">;
  /** Whether a later run needs what this one leaves. */
  remembers: boolean;
}

/** Each example has one world for each repository. The client holds a tenant key. */
export async function openWorld(
  example: Example,
  root: string,
  flags: SharedFlags,
): Promise<Client> {
  const world = `${example.name}-${digest(root)}`;
  const { url, tenantKey } = flags.url
    ? { url: flags.url, tenantKey: keyFromEnvironment() }
    : await startServer(dataFolder(example, world, root, flags));
  const client = createClient({ url, token: tenantKey, world });
  await client.worlds
    .create({ name: world, ...example.charter }, { retryFor: "2s" })
    .catch((error) => {
      if (!isRefusal(error, "name_taken")) throw error;
      return client.worlds.update(example.charter);
    });
  console.error(`Working in the world ${world} at ${url}.`);
  return client;
}

export function keyFromEnvironment(): string {
  const key = process.env.SHAREDWORLD_TOKEN;
  if (!key) throw new Error("With --url, put a tenant key of that server in SHAREDWORLD_TOKEN.");
  return key;
}

function dataFolder(example: Example, world: string, root: string, flags: SharedFlags): string {
  if (!flags.data && !(example.remembers && flags.repo)) return temporaryFolder();
  const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  const folder = resolve(flags.data ?? join(state, "sharedworld", "examples", world));
  if (`${nearestExisting(folder)}${sep}`.startsWith(`${root}${sep}`)) {
    throw new Error(`${folder} is inside the repository. Give a --data folder outside it.`);
  }
  console.error(`The data is kept in ${folder}.`);
  return folder;
}

function nearestExisting(path: string): string {
  return existsSync(path) ? realpathSync(path) : nearestExisting(dirname(path));
}
