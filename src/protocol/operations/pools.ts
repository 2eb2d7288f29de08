import { z } from "zod";
import { limits } from "../limits.ts";
import { type Operation, TENANT } from "../operation.ts";
import { pool, poolFields } from "../records/pools.ts";
import { name, page, paging } from "../values.ts";
import { attemptOperations } from "./attempts.ts";

const poolName = name.describe("The pool's name.");
const claiming = attemptOperations["claims.create"];
const [claimed, none] = claiming.output.options;

const onPool = {
  path: "/v1/pools/{name}",
  object: "tenant",
  callers: TENANT,
  input: z.strictObject({ name: poolName }),
  output: pool,
} as const;

const givingToken = {
  method: "POST",
  output: z.object({ ...pool.shape, token: z.string() }),
  tokenAt: ["token"],
} as const;

export const poolOperations = {
  "pools.create": {
    ...onPool,
    ...givingToken,
    summary:
      "Declare a fleet that works for every world of the tenant. Again, it changes the pool.",
    path: "/v1/pools",
    input: z.strictObject({ name: poolName.max(limits.poolNameChars), ...poolFields }),
    creates: true,
  },
  "pools.list": {
    ...onPool,
    summary: "List the tenant's pools.",
    method: "GET",
    path: "/v1/pools",
    input: z.strictObject(paging),
    output: page(pool),
  },
  "pools.get": {
    ...onPool,
    summary: "Read a pool, and how many worlds have work for it.",
    method: "GET",
    output: z.object({ ...pool.shape, worldsWaiting: z.int().describe("By their last word.") }),
  },
  "pools.issueToken": {
    ...onPool,
    ...givingToken,
    summary: "Get a pool's token.",
    path: "/v1/pools/{name}/token",
  },
  "pools.rotate": {
    ...onPool,
    ...givingToken,
    summary: "End a pool's token, and get a new one. Its live attempts go on.",
    path: "/v1/pools/{name}/rotate",
    neverLimited: true,
  },
  "pools.delete": {
    ...onPool,
    summary: "End a pool. Each world retires its members, which frees their tasks.",
    method: "DELETE",
    neverLimited: true,
  },
  "pools.claim": {
    ...claiming,
    summary: "Claim a ready task in any of the tenant's worlds, taking them in turn.",
    path: "/v1/pools/{name}/claims",
    object: "pool",
    callers: ["pool"],
    input: claiming.input.omit({ task: true, takeOver: true }).extend({
      name: poolName,
      slot: name
        .max(limits.poolNameChars)
        .optional()
        .describe("Which of the pool's workers this is; each is an author of its own."),
    }),
    output: z.union([
      claimed.extend({ world: z.string().describe("The name of the task's world.") }),
      none.extend({ world: z.never().optional() }),
    ]),
  },
} as const satisfies Record<string, Operation>;
