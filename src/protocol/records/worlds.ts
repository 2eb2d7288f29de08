import { z } from "zod";
import { limits } from "../limits.ts";
import { pathPrefix } from "../paths.ts";
import { lines, name, prose, time } from "../values.ts";

const prefixes = z.array(pathPrefix).max(limits.listItems);

export const BUILT_IN_ROLES = ["coordinator", "worker", "verifier"] as const;

export const roleDraft = z.strictObject({
  extends: z
    .enum(BUILT_IN_ROLES)
    .optional()
    .describe("The built-in role that fills in what is left out: the same name, or `worker`."),
  description: prose.optional(),
  must: lines.optional().describe("What its members must do."),
  mustNot: lines.optional().describe("What its members must not do."),
  reportsTo: name.nullable().optional().describe("The role above this one."),
  operations: z
    .array(z.string().max(limits.nameChars))
    .max(limits.listItems)
    .optional()
    .describe("What they may call: `tasks.get`, `tasks.*` or `*`."),
  read: prefixes.optional().describe("The artifact folders that they may read."),
  write: prefixes.optional().describe("The artifact folders that they may write."),
  assigns: z
    .array(z.union([name, z.literal("*")]))
    .max(limits.rolesPerCharter)
    .optional()
    .describe("The roles that they may give work to; `*` is anyone."),
});
export type RoleDraft = z.infer<typeof roleDraft>;

export const charterFields = {
  goal: prose.optional().describe("What the world is for."),
  rules: lines.optional().describe("What every member is told to keep to."),
  roles: z
    .record(name, roleDraft)
    .optional()
    .describe("The roles by name. Once any is listed, no other role exists."),
};
export type Charter = z.infer<z.ZodObject<typeof charterFields>>;

export const worldSummary = z.object({ id: z.string(), name: z.string(), createdAt: time });

export const world = z
  .object({
    ...worldSummary.shape,
    goal: z.string().nullable(),
    rules: z.array(z.string()),
    roles: z.record(z.string(), z.object(roleDraft.shape)).describe("The roles as written."),
    version: z.int().describe("The charter's version."),
  })
  .meta({ id: "World" });
export type World = z.infer<typeof world>;
