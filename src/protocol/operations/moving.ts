import { z } from "zod";
import { limits } from "../limits.ts";
import { OPERATOR, type Operation, TENANT, W } from "../operation.ts";
import { archiveLine, deletion, worldImport } from "../records/archives.ts";
import { id, name, page, paging, time, wait } from "../values.ts";

const exportId = id.describe("The export's id.");
const importId = id.describe("The import's id.");
const tenantName = name.describe("The tenant's name.");
const whilePending = wait.optional().describe("How long to wait while it is pending.");
const worldExport = z.object({ id: z.string(), createdAt: time });

export const movingOperations = {
  "exports.create": {
    summary: "Begin an export of the world as it is now. It ends any earlier one.",
    method: "POST",
    path: `${W}/exports`,
    object: "world",
    callers: TENANT,
    alone: true,
    input: z.strictObject({}),
    output: worldExport,
    // The archive holds the address of the tenant's webhook.
    showsTenant: true,
    creates: true,
    repeatable: true,
  },
  "exports.read": {
    summary: "Read the lines of an export's archive, with the key that began it.",
    method: "GET",
    path: `${W}/exports/{id}`,
    object: "world",
    callers: TENANT,
    alone: true,
    input: z.strictObject({
      id: exportId,
      limit: paging.limit.describe(`Lines a page; at most ${limits.archivePartLines} are given.`),
      cursor: z
        .string()
        .max(limits.exportCursorChars)
        .optional()
        .describe("The cursor of the page before."),
    }),
    output: page(archiveLine),
  },
  "exports.end": {
    summary: "End an export, so that the world need keep nothing more for it.",
    method: "POST",
    path: `${W}/exports/{id}/end`,
    object: "world",
    callers: TENANT,
    alone: true,
    input: z.strictObject({ id: exportId }),
    output: z.object({ id: z.string() }),
    repeatable: true,
  },
  "imports.create": {
    summary: "Begin an import, and hold a name for its world.",
    method: "POST",
    path: "/v1/imports",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ name: name.describe("The name that the world is to have.") }),
    output: worldImport,
    creates: true,
  },
  "imports.append": {
    summary: "Send the next lines of an archive. A fault in one ends the import.",
    method: "POST",
    path: "/v1/imports/{id}/lines",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      id: importId,
      after: z.int().min(0).describe("How many lines of the archive come before these."),
      lines: z
        .array(z.string().max(limits.archiveLineBytes))
        .max(limits.archivePartLines)
        .describe("The lines, as text."),
    }),
    output: worldImport,
    repeatable: true,
    bodyLimit: "archivePartBytes",
  },
  "imports.finish": {
    summary: "Open the imported world. Call it again for as long as it reads `pending`.",
    method: "POST",
    path: "/v1/imports/{id}/finish",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ id: importId }),
    output: worldImport,
    repeatable: true,
  },
  "imports.cancel": {
    summary: "Give an import up, and delete all that it has stored.",
    method: "POST",
    path: "/v1/imports/{id}/cancel",
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ id: importId, wait: whilePending }),
    output: deletion,
    repeatable: true,
  },
  "worlds.delete": {
    summary: "Delete the world for good, with its agents, rooms and files.",
    method: "DELETE",
    path: W,
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({
      confirm: name.describe("The world's name, once more."),
      wait: whilePending,
    }),
    output: deletion,
  },
  "worlds.deletion": {
    summary: "Read the state of the last deletion of a world of this name.",
    method: "GET",
    path: `${W}/deletion`,
    object: "tenant",
    callers: TENANT,
    input: z.strictObject({ wait: whilePending }),
    output: deletion,
  },
  "tenants.delete": {
    summary: "Delete a tenant for good, with its keys and all its worlds.",
    method: "DELETE",
    path: "/v1/tenants/{name}",
    object: "tenant",
    callers: OPERATOR,
    input: z.strictObject({
      name: tenantName,
      confirm: name.describe("The tenant's name, once more."),
      wait: whilePending,
    }),
    output: deletion,
    repeatable: true,
  },
  "tenants.deletion": {
    summary: "Read the state of a tenant's deletion.",
    method: "GET",
    path: "/v1/tenants/{name}/deletion",
    object: "tenant",
    callers: OPERATOR,
    input: z.strictObject({ name: tenantName, wait: whilePending }),
    output: deletion,
  },
} as const satisfies Record<string, Operation>;
