import { z } from "zod";
import { framedAnswer, framedCall } from "../calls.ts";
import { limits } from "../limits.ts";
import { ANYONE_INSIDE, type Operation, W } from "../operation.ts";

export const callOperations = {
  "calls.batch": {
    summary: "Make several calls in one request. Each is checked and answered by itself.",
    method: "POST",
    path: `${W}/batch`,
    object: "world",
    callers: ANYONE_INSIDE,
    everyRole: true,
    // A read-only key may send one, since each of its calls is held to the key's scope.
    onlyReads: true,
    alone: true,
    input: z.strictObject({
      calls: z
        .array(framedCall)
        .max(limits.callsPerFrame)
        .describe(
          'A list such as [{"id": 1, "operation": "tasks.get", "input": {"id": "t_1a2b"}}]. None may wait.',
        ),
    }),
    output: z.object({ answers: z.array(framedAnswer).describe("In the order of the calls.") }),
  },
} as const satisfies Record<string, Operation>;
