// Importing this gives a test file one server, and each of its tests a world behind a relay.
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, vi } from "vitest";
import { type Client, everyItem, type Handler, type WorkOptions } from "../../src/client/index.ts";
import { type Server, startServer } from "./server.ts";
import { startRelay } from "./socket-relay.ts";

export let server: Server;
export let relay: Awaited<ReturnType<typeof startRelay>>;
/** Both hold the tenant key of a new world. Only `client` goes through the relay. */
export let admin: Client;
export let client: Client;

beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());
beforeEach(async () => {
  const { name: world } = await server.client.worlds.create({ name: crypto.randomUUID() });
  relay = await startRelay(server.url);
  admin = server.client.with({ world, transport: "http" });
  client = server.client.with({ world, url: relay.url });
  return relay.stop;
});

export const range = (count: number) => Array.from({ length: count }, (_, index) => index);
export const planOf = (count: number, isChain = false) => ({
  tasks: range(count).map((n) => ({
    key: `t${n}`,
    title: `t${n}`,
    dependsOn: isChain && n > 0 ? [`t${n - 1}`] : [],
  })),
});
export const everyTask = () => Array.fromAsync(everyItem(admin.tasks.list, { limit: 1000 }));
export const claimsByHttp = () => relay.requests.filter((line) => /claims|attempts/.test(line));

export function startWorker(handler: Handler, options: WorkOptions = {}, worker = client) {
  const controller = new AbortController();
  const ended = worker.work({ ...options, signal: controller.signal }, handler);
  const stop = () => {
    controller.abort();
    return ended;
  };
  onTestFinished(() => stop().catch(() => {}));
  return { ended, stop };
}

/** Every frame that this process's sockets send and receive from now on. */
export function watchFrames() {
  const frames = { sent: [] as string[], received: [] as string[] };
  class Watched extends WebSocket {
    constructor(url: string, protocols: string[]) {
      super(url, protocols);
      this.addEventListener("message", ({ data }) => frames.received.push(data));
    }
    override send(frame: string) {
      frames.sent.push(frame);
      super.send(frame);
    }
  }
  vi.stubGlobal("WebSocket", Watched);
  onTestFinished(() => void vi.unstubAllGlobals());
  return frames;
}

export const hasDozed = ({ received }: { received: string[] }, times = 1) =>
  expect.poll(() => received.join().split('"dozing"').length - 1).toBe(times);

/** Keeps the client's socket open, with a worker that no task is for. */
export async function holdSocket() {
  startWorker(() => "Done.", { kinds: ["review"] });
  await expect.poll(() => relay.sent).toBeGreaterThan(0);
  relay.requests.length = 0;
}
