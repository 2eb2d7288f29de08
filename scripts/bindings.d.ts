export function workerOptions(wrangler: object): { name: string; bindings: Record<string, string> };
