import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Client, createClient } from "../../src/client/index.ts";
import { type Program, type ProgramOptions, sharedworld, tempFolder } from "./programs.ts";

export { type Program, sharedworld, tempFolder } from "./programs.ts";

export const SERVING = /serving at (http:\S+)\n/;

export interface Server {
  url: string;
  dataDir: string;
  tenantKey: string;
  operatorToken: string;
  /** Holds the tenant key, in the world `default`. */
  client: Client;
  /** Points a command at this server, with the tenant key. */
  env: { SHAREDWORLD_URL: string; SHAREDWORLD_TOKEN: string };
  /** The `serve` process of the moment. */
  program: Program;
  stop(): Promise<void>;
  /** SIGKILLs the `serve` process, and waits until nothing of it is left. */
  kill(): Promise<void>;
  /** Kills it if it is running, and starts it again on the same port and data. */
  restart(): Promise<void>;
}

export interface ServerOptions extends ProgramOptions {
  dataDir?: string;
  port?: number;
}

export async function startServer(options: ServerOptions = {}): Promise<Server> {
  const { dataDir = join(tempFolder(), "data"), port = 0 } = options;
  // Its own state folder, so that no command finds this server without being told of it.
  const env = { XDG_STATE_HOME: join(dataDir, "..", "state"), ...options.env };

  async function serve(onPort: number | string): Promise<Program> {
    const args = ["serve", "--port", String(onPort), "--data", dataDir];
    const program = sharedworld(args, { ...options, env });
    await program.waitFor(SERVING);
    return program;
  }

  async function end(signal: NodeJS.Signals): Promise<void> {
    server.program.child.kill(signal);
    await server.program.exited;
  }

  const program = await serve(port);
  const { url, tenantKey, operatorToken } = readCredentials(dataDir);
  const server: Server = {
    url,
    dataDir,
    tenantKey,
    operatorToken,
    program,
    client: createClient({ url, token: tenantKey, world: "default" }),
    env: { SHAREDWORLD_URL: url, SHAREDWORLD_TOKEN: tenantKey },
    stop: () => end("SIGTERM"),
    kill: () => end("SIGKILL"),
    async restart() {
      await server.kill();
      server.program = await serve(new URL(url).port);
    },
  };
  return server;
}

export function readCredentials(
  dataDir: string,
): Pick<Server, "url" | "tenantKey" | "operatorToken"> {
  return JSON.parse(readFileSync(join(dataDir, "credentials.json"), "utf8"));
}
