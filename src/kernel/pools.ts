import type { Output, Parsed } from "../protocol/catalogue.ts";

// What worlds, the service and a pool's object say to each other.

/** The kinds of work that a world has ready for a pool. Of two, the later version holds. */
export interface Hint {
  /** Its folded name. */
  world: string;
  version: number;
  kinds: string[];
}

/** In place of a hint's version, for a world that a claim with the same key was sent to before. */
export const REPEATED = 0;

export type PoolMessage =
  | ({ type: "pool.hint" } & Hint)
  /** Tokens of an earlier generation have ended. The first makes the pool's object. */
  | { type: "pool.fence"; generation: number }
  | { type: "pool.count" };

type Claiming = Parsed<"pools.claim">;

export interface PoolStages {
  /** `passed` are the worlds that had nothing for this claim, each with its hint's version then. */
  "pool.pick": [
    Pick<Claiming, "kinds" | "wait"> & { passed: [string, number][]; key: string | undefined },
    Omit<Hint, "kinds"> | null,
  ];
  "pool.claim": [Omit<Claiming, "wait" | "name">, { claim: Output<"pools.claim">; hint: Hint }];
}

export const poolAddress = (tenant: string, pool: string) => `${tenant}/${pool}`;
