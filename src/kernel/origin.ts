import { originIn } from "../protocol/origins.ts";
import type { Bindings } from "./bindings.ts";
import { refuse } from "./refusal.ts";

/**
 * The origin of the addresses that the service hands out. A forwarding header is never believed:
 * anyone can send one, and a card is cached.
 */
export function publicOrigin({ PUBLIC_ORIGIN: configured }: Bindings, requested: string): string {
  if (!configured) return requested;
  const origin = originIn(configured);
  if (origin !== undefined) return origin;
  refuse("not_configured", "PUBLIC_ORIGIN must be like https://agents.example.com, with no path.");
}
