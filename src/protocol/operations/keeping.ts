import { z } from "zod";
import { type Operation, TENANT, W } from "../operation.ts";
import { size } from "../records/keeping.ts";

export const keepingOperations = {
  "worlds.size": {
    summary: "Read how full the world is, and what has moved to R2.",
    method: "GET",
    path: `${W}/size`,
    object: "world",
    callers: TENANT,
    input: z.strictObject({}),
    output: size,
  },
} as const satisfies Record<string, Operation>;
