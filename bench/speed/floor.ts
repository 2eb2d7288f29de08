// A bare Durable Object behind one socket, with a tick's calls in one frame.
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { abandon, atEnd, keepingSignals, temporaryFolder } from "../../examples/setup/lifetime.ts";
import { PAYLOAD, SLOTS, type System, started, until } from "./workloads.ts";

type Job = { id: number };

async function serve(): Promise<string> {
  const path = fileURLToPath(new URL("floor-object.js", import.meta.url));
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      modulesRoot: import.meta.dirname,
      modules: [{ type: "ESModule", path }],
      compatibilityDate: "2026-08-15",
      durableObjects: { FLOOR: { className: "Floor", useSQLite: true } },
      resourcePersistencePath: temporaryFolder(),
      host: "127.0.0.1",
      unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
      cf: false,
      telemetry: { enabled: false },
    }),
  );
  atEnd(() => miniflare.dispose());
  return (await miniflare.unsafeGetDirectURL()).href.replace("http", "ws");
}

export async function startFloor(): Promise<System> {
  const url = await keepingSignals(serve);
  const answering = new Map<number, (job: Job) => void>();
  const unsent: object[] = [];
  let socket: WebSocket | undefined;
  let [lastId, unfinished] = [0, 0];

  function call(fields: object): Promise<Job> {
    const id = ++lastId;
    if (unsent.push({ id, ...fields }) === 1)
      setImmediate(() => socket?.send(JSON.stringify(unsent.splice(0))));
    return new Promise((resolve) => answering.set(id, resolve));
  }

  /** A negative id confirms an end. */
  function hear({ data }: MessageEvent): void {
    for (const [id, job] of JSON.parse(data) as [number, Job][]) {
      if (id < 0) unfinished--;
      answering.get(id)?.(job);
      answering.delete(id);
    }
  }

  async function work(): Promise<never> {
    for (let job = await call({}); ; job = await call({ ends: job.id })) {
      unfinished++;
      started(String(job.id));
    }
  }

  const add = (state: string, frees: number | null) =>
    call({ adds: { state, payload: PAYLOAD, frees } });
  return {
    name: "A bare Durable Object",
    isPeer: false,
    // Each round has a new object, as one that has slept has lost its waiting calls.
    async begin() {
      socket?.close();
      socket = new WebSocket(`${url}${crypto.randomUUID()}`);
      socket.addEventListener("message", hear);
      await once(socket, "open");
      for (let slot = 0; slot < SLOTS; slot++) work().catch(abandon);
    },
    create: () => add("ready", null),
    async chain(links) {
      let frees: number | null = null;
      for (let left = links; left > 0; left--)
        ({ id: frees } = await add(left > 1 ? "waiting" : "ready", frees));
    },
    settled: () => until(() => unfinished === 0, 1),
  };
}
