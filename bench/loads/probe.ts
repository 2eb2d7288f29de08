// Runs in workerd, around the built Worker. It counts what each of a world's transactions does.
import type { Reading, Work } from "./readings.ts";

interface Cursor {
  rowsRead: number;
  rowsWritten: number;
}

interface Storage {
  sql: { exec(query: string, ...values: unknown[]): Cursor };
  transactionSync<Output>(work: () => Output): Output;
}

interface Context {
  id: object;
  storage: Storage;
}

interface Env {
  WORLDS: { idFromName(name: string): object };
}

interface Service {
  fetch(request: Request, env: Env, ctx: unknown): Promise<Response>;
}

type WorldClass = new (ctx: Context, env: Env) => { host: { waiting: number } };

const noWork = (): Work => ({ events: 0, rowsRead: 0, rowsWritten: 0, queueLooks: 0 });

/** By their objects' ids. Locally all share one isolate. */
const worlds = new Map<string, { host: { waiting: number }; most: Work }>();
let closedSockets = 0;

const { close } = WebSocket.prototype;
WebSocket.prototype.close = function (...reasons) {
  closedSockets++;
  close.apply(this, reasons);
};

export function probedWorld(World: WorldClass): WorldClass {
  return class extends World {
    constructor(ctx: Context, env: Env) {
      super(ctx, env);
      const most = worlds.get(String(ctx.id))?.most ?? noWork();
      worlds.set(String(ctx.id), { host: this.host, most });
      meter(ctx.storage, most);
    }
  };
}

/** Keeps in `most` the highest of each count in any one outermost transaction. */
function meter(storage: Storage, most: Work): void {
  const exec = storage.sql.exec.bind(storage.sql);
  const transact = storage.transactionSync.bind(storage);
  let statements: [string, Cursor][] | undefined;
  storage.sql.exec = (query, ...values) => {
    const cursor = exec(query, ...values);
    statements?.push([query, cursor]);
    return cursor;
  };
  storage.transactionSync = (work) => {
    if (statements) return transact(work);
    statements = [];
    try {
      return transact(work);
    } finally {
      for (const [name, count] of Object.entries(workOf(statements)) as [keyof Work, number][])
        most[name] = Math.max(most[name], count);
      statements = undefined;
    }
  };
}

function workOf(statements: [string, Cursor][]): Work {
  const work = noWork();
  for (const [query, { rowsRead, rowsWritten }] of statements) {
    work.rowsRead += rowsRead;
    work.rowsWritten += rowsWritten;
    if (query.startsWith("INSERT INTO events ")) work.events++;
    if (query.startsWith("SELECT id FROM tasks INDEXED BY tasks_ready")) work.queueLooks++;
  }
  return work;
}

export function withProbes(service: Service): Service {
  return {
    async fetch(request, env, ctx) {
      if (!request.url.includes("/probe/")) return service.fetch(request, env, ctx);
      const { pathname, searchParams } = new URL(request.url);
      const world = worlds.get(String(env.WORLDS.idFromName(searchParams.get("address") ?? "")));
      if (!world) return new Response(null, { status: 404 });
      const { host, most } = world;
      const reply = Response.json({ most, waiting: host.waiting, closedSockets } satisfies Reading);
      if (pathname === "/probe/reset") Object.assign(most, noWork());
      return reply;
    },
  };
}
