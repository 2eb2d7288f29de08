// Runs in workerd, around the built Worker. It adds what the benchmark must see from inside.

interface Env {
  WORLDS: { idFromName(name: string): object };
}

interface Service {
  fetch(request: Request, env: Env, ctx: unknown): Promise<Response>;
}

type WorldClass = new (ctx: { id: object }, env: Env) => object;

/** How often each world has been constructed, by its object's id. Locally all share one isolate. */
const wakes = new Map<string, number>();

export function probedWorld(World: WorldClass): WorldClass {
  return class extends World {
    constructor(ctx: { id: object }, env: Env) {
      super(ctx, env);
      wakes.set(String(ctx.id), (wakes.get(String(ctx.id)) ?? 0) + 1);
    }
  };
}

export function withProbes(service: Service): Service {
  return {
    async fetch(request, env, ctx) {
      if (!request.url.includes("/probe/")) return service.fetch(request, env, ctx);
      const { pathname, searchParams } = new URL(request.url);
      if (pathname === "/probe/buffer") return buffer(request);
      if (pathname === "/probe/collect") return collect();
      const id = String(env.WORLDS.idFromName(searchParams.get("address") ?? ""));
      return Response.json({ id, wakes: wakes.get(id) ?? 0 });
    },
  };
}

/** The second collection waits for the first to have freed its array buffers. */
function collect(): Response {
  gc?.();
  gc?.();
  return Response.json(gc !== undefined);
}

/** What the service must not do, to show that the measure of memory would see it. */
async function buffer({ body }: Request): Promise<Response> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of body ?? []) chunks.push(chunk);
  return Response.json(chunks.reduce((size, chunk) => size + chunk.length, 0));
}
