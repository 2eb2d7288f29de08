import type { Problem } from "../../protocol/refusals.ts";

export const SAFE_HEADERS = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

export function jsonReply(value: unknown, status = 200, headers: Record<string, string> = {}) {
  return new Response(JSON.stringify(value), {
    status,
    headers: { ...SAFE_HEADERS, "content-type": "application/json", ...headers },
  });
}

export function markdownReply(text: string): Response {
  const headers = { ...SAFE_HEADERS, "content-type": "text/markdown; charset=utf-8" };
  return new Response(text, { headers });
}

export const STREAM_HEADERS = {
  ...SAFE_HEADERS,
  "content-type": "text/event-stream",
  "content-encoding": "identity",
};

export function problemReply(problem: Problem): Response {
  const headers = { ...headersFor(problem), "content-type": "application/problem+json" };
  return jsonReply(problem, problem.status, headers);
}

export function headersFor(problem: Problem): Record<string, string> {
  const headers: Record<string, string> = {};
  if (problem.status === 401) headers["www-authenticate"] = 'Bearer realm="sharedworld"';
  if (problem.retryAfter) headers["retry-after"] = String(problem.retryAfter);
  if (Array.isArray(problem.allow)) headers.allow = problem.allow.join(", ");
  if (problem.code === "range_unsatisfiable") headers["content-range"] = `bytes */${problem.size}`;
  return headers;
}
