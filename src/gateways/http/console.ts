import type { Bindings } from "../../kernel/bindings.ts";
import { refuse } from "../../kernel/refusal.ts";
import { CONSOLE_PATH } from "../../protocol/records/overviews.ts";

/** Agents write what the page shows. So it runs only its own script, talks only to this service, and takes no HTML from a string. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cache-control": "no-cache",
};

const FILE = /^\/(console\.js|console\.css|icon\.svg)$/;

/** Any address below the console that is not one of its files is a view, and gets the page. */
export async function serveConsole(request: Request, env: Bindings): Promise<Response> {
  const url = new URL(request.url);
  const path = url.pathname.slice(CONSOLE_PATH.length);
  const file = new URL(FILE.test(path) ? path : "/index.html", url);
  const found = await env.CONSOLE.fetch(new Request(file, request));
  if (found.status === 404)
    refuse("not_configured", "The console was not built. Run npm run build.");
  const reply = new Response(found.body, found);
  for (const [name, value] of Object.entries(HEADERS)) reply.headers.set(name, value);
  return reply;
}
