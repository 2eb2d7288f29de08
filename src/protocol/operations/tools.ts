import { z } from "zod";
import { limits } from "../limits.ts";
import { MEMBERS, type Operation, W } from "../operation.ts";
import { toolDefinition, toolReply } from "../records/tools.ts";

const forModels = { object: "world", callers: MEMBERS, everyRole: true } as const;

export const toolOperations = {
  "tools.list": {
    ...forModels,
    summary: "List the tools that my role gives a model, with their JSON Schemas.",
    method: "GET",
    path: `${W}/tools`,
    input: z.strictObject({}),
    output: z.object({ tools: z.array(toolDefinition) }),
  },
  "tools.call": {
    ...forModels,
    summary: "Make a model's tool call, and renew my lease. A refusal is a reply with `isError`.",
    method: "POST",
    path: `${W}/tools`,
    alone: true,
    input: z.strictObject({
      name: z.string().max(limits.keyChars).describe("The tool's name, as the model gave it."),
      arguments: z.unknown().optional().describe("An object, or its JSON as text."),
    }),
    output: toolReply,
    neverLimited: true,
  },
} as const satisfies Record<string, Operation>;
