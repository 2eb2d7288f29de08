import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { parse } from "smol-toml";
import { z } from "zod";
import { workerOptions } from "../../scripts/bindings.js";
import { type Client, createClient } from "../../src/client/index.ts";
import { ROOT, tempFolder } from "../../test/e2e/programs.ts";

const HOST = "127.0.0.1";
const OPTIONS = workerOptions(parse(readFileSync(join(ROOT, "wrangler.toml"), "utf8")));
const SECRETS = { TOKEN_SECRET: crypto.randomUUID(), OPERATOR_TOKEN: crypto.randomUUID() };
const ENTRY = `import service, { World as Built } from "./dist/worker.js";
  import { probedWorld, withProbes } from "./probe.js";
  export * from "./dist/worker.js";
  export const World = probedWorld(Built);
  export default withProbes(service);`;

const PROBE = new URL("./probe.ts", import.meta.url);

const probed = z.object({ id: z.string(), wakes: z.number() });

/** The built Worker in workerd, set up as the local server's is, with a tenant and data of its own. */
export class Server {
  readonly #storage = tempFolder();
  readonly #isInspected: boolean;
  readonly #probeFile: URL;
  readonly #ending = new AbortController();
  readonly #idlers: Promise<void>[] = [];
  #miniflare: Miniflare;
  #inspector: WebSocket | undefined;
  #tenant = { id: "", key: "" };
  url = "";

  private constructor(isInspected: boolean, probeFile = PROBE) {
    this.#probeFile = probeFile;
    this.#isInspected = isInspected;
    this.#miniflare = this.#launch();
  }

  /** The server ends with `work`. */
  static during<Output>(work: (server: Server) => Promise<Output>): Promise<Output> {
    return Server.#run(new Server(false), work);
  }

  /** As `during`, with what measuring memory needs, and measuring time is better without. */
  static inspected<Output>(work: (server: Server) => Promise<Output>): Promise<Output> {
    return Server.#run(new Server(true), work);
  }

  /** As `during`, with another probe around the Worker. */
  static probed<Output>(file: URL, work: (server: Server) => Promise<Output>): Promise<Output> {
    return Server.#run(new Server(false, file), work);
  }

  static async #run<Output>(
    server: Server,
    work: (server: Server) => Promise<Output>,
  ): Promise<Output> {
    try {
      await server.#listen();
      const operator = createClient({ url: server.url, token: SECRETS.OPERATOR_TOKEN });
      server.#tenant = await operator.tenants.create({ name: "scale" });
      return await work(server);
    } finally {
      server.#ending.abort();
      server.#inspector?.close();
      await Promise.allSettled(server.#idlers);
      await server.#miniflare.dispose();
    }
  }

  /** It calls by HTTP, and never retries, which would hide a failure within a time. */
  client(world: string, token = this.#tenant.key): Client {
    return createClient({ url: this.url, token, world, retryFor: "0s", transport: "http" });
  }

  /**
   * A client whose calls, and those of clients made from it, go over a socket. A worker with
   * nothing to do holds that open, or it would close whenever the other side has its turn.
   */
  async onSocket(world: string): Promise<Client> {
    const admin = this.client(world).with({ transport: "auto" });
    const { token } = await admin.agents.create({ name: "idle", role: "verifier" });
    const options = { signal: this.#ending.signal };
    this.#idlers.push(admin.with({ token }).work(options, () => "No task is for this role."));
    return admin;
  }

  get tenantKey(): string {
    return this.#tenant.key;
  }

  async newWorld(name: string): Promise<Client> {
    const admin = this.client(name);
    await admin.worlds.create({ name });
    return admin;
  }

  /** How often the world has been brought into memory since the server started. */
  async wakesOf(world: string): Promise<number> {
    return probed.parse(await this.probe("world", world)).wakes;
  }

  evict(world: string): Promise<void> {
    const name = this.#addressOf(world);
    return this.#miniflare.unsafeEvictDurableObject(OPTIONS.name, "World", { name });
  }

  async databaseOf(world: string): Promise<string> {
    const { id } = probed.parse(await this.probe("world", world));
    return join(this.#storage, "do", `${OPTIONS.name}-World`, `${id}.sqlite`);
  }

  /** It starts again on another port, so clients must be made anew. */
  async whileStopped<Output>(work: () => Output): Promise<Output> {
    await this.#miniflare.dispose();
    const output = work();
    this.#miniflare = this.#launch();
    await this.#listen();
    return output;
  }

  /** Of the Worker's isolate alone; Miniflare's R2 runs in another. It takes one client, so that is kept. */
  async inspector(): Promise<WebSocket> {
    if (this.#inspector?.readyState === WebSocket.OPEN) return this.#inspector;
    const url = new URL(`/core:user:${OPTIONS.name}`, await this.#miniflare.getInspectorURL());
    this.#inspector = new WebSocket(url);
    await once(this.#inspector, "open");
    return this.#inspector;
  }

  /** What one of the probe's routes says of a world. */
  async probe(route: string, world: string): Promise<unknown> {
    return (await fetch(`${this.url}/probe/${route}?address=${this.#addressOf(world)}`)).json();
  }

  #addressOf(world: string): string {
    return `${this.#tenant.id}/${world}`;
  }

  async #listen(): Promise<void> {
    this.url = (await this.#miniflare.unsafeGetDirectURL()).origin;
  }

  #launch(): Miniflare {
    const probe = readFileSync(this.#probeFile, "utf8");
    const type = "ESModule";
    // The probe collects garbage itself, since the inspector of an idle isolate does not.
    if (this.#isInspected) process.env.MINIFLARE_WORKERD_V8_FLAGS = "--expose-gc";
    else delete process.env.MINIFLARE_WORKERD_V8_FLAGS;
    return new Miniflare(
      convertV4MiniflareOptions({
        ...OPTIONS,
        bindings: { ...OPTIONS.bindings, ...SECRETS, ALLOW_LOOPBACK: "true" },
        modulesRoot: ROOT,
        modules: [
          { type, path: join(ROOT, "entry.js"), contents: ENTRY },
          {
            type,
            path: join(ROOT, "probe.js"),
            contents: transformSync(probe, { loader: "ts" }).code,
          },
          { type, path: join(ROOT, "dist/worker.js") },
        ],
        resourcePersistencePath: this.#storage,
        host: HOST,
        port: 0,
        unsafeDirectSockets: [{ host: HOST, port: 0 }],
        ...(this.#isInspected && { inspectorPort: 0 }),
        cf: false,
        telemetry: { enabled: false },
        logRequests: false,
        // workerd marks so the notes that are no fault.
        handleStructuredLogs: ({ message }) =>
          message.startsWith("NOSENTRY") || console.error(message),
      }),
    );
  }
}
