import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { findLocalCredentials, saveCredentials } from "./credentials.ts";
import type { DataFolder } from "./data-folder.ts";
import { provision } from "./provision.ts";

const HOST = "127.0.0.1";

/** Derived from wrangler.toml by the build. */
declare const WORKER_OPTIONS: { name: string; bindings: Record<string, string> };

export interface LocalServer {
  url: string;
  stop(): Promise<void>;
}

/** Whoever sees the port answer may read credentials.json at once, so set-up uses another port. */
export async function startServer(folder: DataFolder, port: number): Promise<LocalServer> {
  if (port !== 0) await checkPort(port);
  const miniflare = new Miniflare(optionsFor(folder, 0));
  const { operatorToken } = folder.secrets;
  const storedKey = findLocalCredentials(folder.path)?.tenantKey;

  const { origin: privateUrl } = await miniflare.unsafeGetDirectURL();
  const tenantKey = await provision(privateUrl, operatorToken, storedKey).catch((cause) => {
    const advice = "Restore it from a backup, or give another --data.";
    throw new Error(`The data in ${folder.path} cannot be used. ${advice}`, { cause });
  });

  const url = port === 0 ? privateUrl : `http://${HOST}:${port}`;
  saveCredentials(folder.path, { url, operatorToken, tenantKey });
  if (port !== 0) await miniflare.setOptions(optionsFor(folder, port));
  return { url, stop: () => miniflare.dispose() };
}

async function checkPort(port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy()).listen(port, HOST);
  const advice = "Give another --port, or --port 0 for any free one.";
  try {
    await once(probe, "listening");
  } catch (cause) {
    const isTaken = cause instanceof Error && "code" in cause && cause.code === "EADDRINUSE";
    if (isTaken) throw new Error(`Port ${port} is in use. ${advice}`);
    throw new Error(`Cannot listen on port ${port}. ${advice}`, { cause });
  }
  await once(probe.close(), "close");
}

function optionsFor({ storage, secrets }: DataFolder, port: number) {
  return convertV4MiniflareOptions({
    ...WORKER_OPTIONS,
    bindings: {
      ...WORKER_OPTIONS.bindings,
      TOKEN_SECRET: secrets.tokenSecret,
      OPERATOR_TOKEN: secrets.operatorToken,
    },
    modulesRoot: fileURLToPath(new URL(".", import.meta.url)),
    modules: [{ type: "ESModule", path: fileURLToPath(new URL("./worker.js", import.meta.url)) }],
    resourcePersistencePath: storage,
    // Miniflare's own port adds a proxy hop, so callers get a socket straight to the Worker.
    host: HOST,
    port: 0,
    unsafeDirectSockets: [{ host: HOST, port }],
    cf: false,
    telemetry: { enabled: false },
    logRequests: false,
  });
}
