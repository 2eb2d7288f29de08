import { z } from "zod";
import { ANYONE_INSIDE, type Operation, TENANT, W } from "../operation.ts";
import { charterFields, world, worldSummary } from "../records/worlds.ts";
import { name, page, paging } from "../values.ts";

export const worldOperations = {
  "worlds.create": {
    summary: "Create a world from its charter.",
    method: "POST",
    path: "/v1/worlds",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      name,
      template: name.optional().describe("The template to follow. The call can then be repeated."),
      ...charterFields,
    }),
    output: world,
    creates: true,
  },
  "worlds.list": {
    summary: "List the tenant's worlds.",
    method: "GET",
    path: "/v1/worlds",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject(paging),
    output: page(worldSummary),
  },
  "worlds.get": {
    summary: "Read the world and its charter.",
    method: "GET",
    path: W,
    object: "world",
    callers: ANYONE_INSIDE,
    input: z.strictObject({}),
    output: world,
  },
  "worlds.update": {
    summary: "Replace the parts of the charter that are given. It holds from the next call.",
    method: "PATCH",
    path: W,
    object: "world",
    callers: TENANT,
    input: z.strictObject({
      ...charterFields,
      expectedVersion: z.int().min(1).optional().describe("Refuse unless this is the version."),
    }),
    output: world,
  },
} as const satisfies Record<string, Operation>;
