import { z } from "zod";
import { limits } from "../limits.ts";
import { type Operation, TENANT, W } from "../operation.ts";
import { hosting, hostingFields } from "../records/hosting.ts";
import { mcpServerName } from "../records/worlds.ts";
import { name, page, paging, recordOf } from "../values.ts";

const agent = name.describe("The agent's name or id.");
const secret = z
  .string()
  .max(limits.apiKeyChars)
  .trim()
  .regex(/^[!-~]+$/, "must be one line of plain ASCII, with no spaces");

const onHosting = {
  path: `${W}/hosting/{agent}`,
  object: "world",
  callers: TENANT,
  input: z.strictObject({ agent }),
  output: hosting,
} as const;

export const hostingOperations = {
  "hosting.put": {
    ...onHosting,
    summary: "Give an agent a model, so that the service runs it with no process of yours.",
    method: "PUT",
    input: z.strictObject({
      agent,
      ...hostingFields,
      apiKey: secret
        .optional()
        .describe("Never returned. Left out, the last is kept while the provider and address are."),
      mcpKeys: recordOf(mcpServerName, secret, limits.mcpServers)
        .optional()
        .describe("A bearer token for each of the charter's `mcpServers` that needs one."),
    }),
  },
  "hosting.get": {
    ...onHosting,
    summary: "Read a hosted agent's settings, and any problem with its provider.",
    method: "GET",
  },
  "hosting.list": {
    ...onHosting,
    summary: "List the hosted agents.",
    method: "GET",
    path: `${W}/hosting`,
    input: z.strictObject(paging),
    output: page(hosting),
  },
  "hosting.delete": {
    ...onHosting,
    summary:
      "Stop running an agent, and forget its keys. It gives its task back, and stays a member.",
    method: "DELETE",
  },
} as const satisfies Record<string, Operation>;
