import { limits } from "../protocol/limits.ts";

/** The pause after the given number of failures: `firstMs`, doubling up to a limit. */
export function backoffMs(failures: number, firstMs = 1000): number {
  return Math.min(firstMs * 2 ** (failures - 1), limits.backoffMaxMs);
}
