import { fileURLToPath } from "node:url";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { consoleFile } from "./assets.ts";
import { findLocalCredentials, saveCredentials } from "./credentials.ts";
import type { DataFolder } from "./data-folder.ts";
import { readable } from "./log-lines.ts";
import { provision } from "./provision.ts";
import { HOST, listen } from "./relay.ts";

/** Derived from wrangler.toml by the build. */
declare const WORKER_OPTIONS: { name: string; bindings: Record<string, string> };

export interface LocalServer {
  url: string;
  /** Opens the console, signed in. */
  link: string;
  stop(): Promise<void>;
}

/** Whoever gets an answer from the port may read credentials.json at once, so it opens last. */
export async function startServer(
  folder: DataFolder,
  port: number,
  publicOrigin: string,
  logLevel: string,
): Promise<LocalServer> {
  const { url, open } = await listen(port);
  const miniflare = new Miniflare(optionsFor(folder, publicOrigin || url, logLevel));
  const { operatorToken } = folder.secrets;
  const storedKey = findLocalCredentials(folder.path)?.tenantKey;

  const advice = "If the data is damaged, restore it from a backup, or give another --data.";
  const explain = (cause: unknown): never => {
    throw new Error(`Cannot start on the data in ${folder.path}. ${advice}`, { cause });
  };
  const workerd = await miniflare.unsafeGetDirectURL().catch(explain);
  const { tenantKey, link } = await provision(workerd.origin, operatorToken, storedKey).catch(
    explain,
  );

  saveCredentials(folder.path, { url, operatorToken, tenantKey });
  open(Number(workerd.port));
  return { url, link, stop: () => miniflare.dispose() };
}

function optionsFor({ storage, secrets }: DataFolder, publicOrigin: string, logLevel: string) {
  return convertV4MiniflareOptions({
    ...WORKER_OPTIONS,
    bindings: {
      ...WORKER_OPTIONS.bindings,
      TOKEN_SECRET: secrets.tokenSecret,
      PREVIOUS_TOKEN_SECRET: secrets.previousTokenSecret ?? "",
      OPERATOR_TOKEN: secrets.operatorToken,
      PUBLIC_ORIGIN: publicOrigin,
      LOG_LEVEL: logLevel,
      ALLOW_LOOPBACK: "true",
    },
    serviceBindings: { CONSOLE: consoleFile },
    modulesRoot: fileURLToPath(new URL(".", import.meta.url)),
    modules: [{ type: "ESModule", path: fileURLToPath(new URL("./worker.js", import.meta.url)) }],
    resourcePersistencePath: storage,
    // Miniflare's own port goes through a routing Worker, and is several times slower.
    host: HOST,
    port: 0,
    unsafeDirectSockets: [{ host: HOST, port: 0 }],
    cf: false,
    telemetry: { enabled: false },
    logRequests: false,
    handleStructuredLogs: ({ message }) =>
      console.error(process.stderr.isTTY ? readable(message) : message),
  });
}
