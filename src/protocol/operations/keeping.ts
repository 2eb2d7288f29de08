import { z } from "zod";
import { limits } from "../limits.ts";
import { type Operation, TENANT, W } from "../operation.ts";
import { integrity } from "../records/integrity.ts";
import { erasure, size } from "../records/keeping.ts";
import { id, page, paging, wait } from "../values.ts";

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
  "worlds.verify": {
    summary:
      "Check a page of the world's invariants. It changes nothing, and work may go on meanwhile.",
    method: "GET",
    path: `${W}/integrity`,
    object: "world",
    callers: TENANT,
    alone: true,
    input: z.strictObject({
      checksums: z
        .boolean()
        .default(false)
        .describe("Read every artifact's bytes and compare their checksum, not only their size."),
      cursor: paging.cursor,
    }),
    output: integrity,
  },
  "erasures.create": {
    summary:
      "Erase a leaked secret from every place in the world that holds it. It cannot be undone.",
    method: "POST",
    path: `${W}/erasures`,
    object: "world",
    callers: TENANT,
    neverLimited: true,
    input: z.strictObject({
      secret: z
        .string()
        .min(limits.erasedMinChars)
        .max(limits.erasedChars)
        .describe("The text to erase, exactly."),
    }),
    output: erasure,
    creates: true,
    // An idempotency record would keep a hash of the secret.
    repeatable: true,
  },
  "erasures.get": {
    summary: "Read how an erasure stands.",
    method: "GET",
    path: `${W}/erasures/{id}`,
    object: "world",
    callers: TENANT,
    input: z.strictObject({ id, wait: wait.optional().describe("How long to wait for its end.") }),
    output: erasure,
  },
  "erasures.list": {
    summary: "List the world's erasures, newest first.",
    method: "GET",
    path: `${W}/erasures`,
    object: "world",
    callers: TENANT,
    input: z.strictObject(paging),
    output: page(erasure),
  },
} as const satisfies Record<string, Operation>;
