import type { Context, MiddlewareHandler } from "hono";
import type { Bindings } from "../../kernel/bindings.ts";
import { publicOrigin } from "../../kernel/origin.ts";
import { refuse } from "../../kernel/refusal.ts";
import { limits } from "../../protocol/limits.ts";
import { foldName } from "../../protocol/names.ts";
import { originsFor } from "../../service/origins.ts";
import { offeredToken } from "./frames.ts";
import { decode } from "./requests.ts";

type Served = { Bindings: Bindings };

const PREFLIGHT = {
  "access-control-allow-origin": "*",
  "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
  "access-control-allow-headers": "authorization, *",
  "access-control-max-age": "7200",
};

/**
 * A preflight has no token, and so no tenant: it passes for every origin, and wakes nothing. The
 * request itself must therefore be refused before it acts, and not only have its reply withheld.
 * No cookie is ever taken, which is why `*` can stand for the headers.
 */
export const cors: MiddlewareHandler<Served> = async (context, next) => {
  const origin = foreignOrigin(context);
  if (origin === undefined) return next();
  if (context.req.method === "OPTIONS")
    return new Response(null, { status: 204, headers: PREFLIGHT });
  // Set first, so that a page can read its refusal too.
  context.res.headers.set("access-control-allow-origin", origin);
  context.res.headers.set("access-control-expose-headers", "*");
  context.res.headers.set("vary", "origin");
  await checkOrigin(context, origin);
  return next();
};

/** A socket is outside CORS. A ticket is what a page must have been given; a token is checked as ever. */
function foreignOrigin({ req, env }: Context<Served>): string | undefined {
  const origin = req.header("origin");
  const own = new URL(req.url).origin;
  const isOwn =
    origin === own ||
    origin === publicOrigin(env, own) ||
    req.header("sec-fetch-site") === "same-origin";
  const isSocket = req.method === "GET" && req.header("upgrade")?.toLowerCase() === "websocket";
  return isOwn || (isSocket && offeredToken(req.raw) === undefined) ? undefined : origin;
}

/** A token that no tenant stands behind is left for its route to refuse. */
async function checkOrigin({ req, env }: Context<Served>, origin: string): Promise<void> {
  const bearer = req.header("authorization")?.split(" ").at(-1);
  const token = offeredToken(req.raw) ?? req.query("ticket") ?? bearer ?? "";
  const [, world] = /^\/v1\/worlds\/([^/]+)/.exec(new URL(req.url).pathname) ?? [];
  const folded = world && foldName(decode("world", world).slice(0, limits.nameChars));
  const named = await originsFor(env, token, folded);
  if (named === undefined || named.includes(origin)) return;
  refuse(
    "origin_not_allowed",
    "Pages of this origin may not call with this token. The tenant can name it with origins.set.",
  );
}
