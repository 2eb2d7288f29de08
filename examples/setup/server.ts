import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { abandon, startNode, temporaryFolder } from "./lifetime.ts";

/** What `npm start` runs. It stops by itself if this process is killed. */
const SCRIPTS = fileURLToPath(new URL("../../scripts/run.js", import.meta.url));
const credentials = z.object({ url: z.string(), tenantKey: z.string() });

const died = () => abandon(new Error("The server has died."));

/** Serves the data folder on a free loopback port, until the example ends. */
export async function startServer(data: string) {
  let server = await serve(data, "0");
  const found = credentials.parse(JSON.parse(readFileSync(join(data, "credentials.json"), "utf8")));
  return {
    ...found,
    /** Kills it with no warning, and starts it again on the same port. */
    async restart() {
      server.off("exit", died).kill("SIGKILL");
      await once(server, "close");
      server = await serve(data, new URL(found.url).port);
    },
  };
}

async function serve(data: string, port: string): Promise<ChildProcess> {
  // Its own state folder, so that it does not become the server that commands find by default.
  const env = { XDG_STATE_HOME: temporaryFolder() };
  const server = startNode([SCRIPTS, "start", "--port", port, "--data", data], env, {
    stdio: ["ignore", "pipe", "inherit"],
    // Out of Ctrl-C's reach, so that the agents can still give their tasks back.
    detached: true,
  });
  for await (const _greeting of server.stdout ?? []) return server.once("exit", died);
  throw new Error("The server did not start.");
}
