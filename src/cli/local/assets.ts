import { readFile } from "node:fs/promises";
import { basename, extname } from "node:path";
import { type Request, Response } from "miniflare";

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** Stands in for the assets binding. Miniflare's own would put a slow routing Worker before every request. */
export async function consoleFile(request: Request): Promise<Response> {
  const name = basename(new URL(request.url).pathname);
  const bytes = await readFile(new URL(`./console/${name}`, import.meta.url)).catch(() => null);
  const headers = { "content-type": TYPES[extname(name)] ?? "application/octet-stream" };
  return new Response(bytes, { status: bytes ? 200 : 404, headers });
}
