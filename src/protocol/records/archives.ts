import { z } from "zod";
import { limits } from "../limits.ts";
import { time } from "../values.ts";

export const ARCHIVE_VERSION = 1;

/** A file is cut into pieces of this size, the least that R2 takes for a part. */
export const PIECE_BYTES = 5 * 1024 * 1024;

/** The most that a table of an object can have. */
const COLUMNS = 100;

const count = z.int().min(0);
const word = z.string().regex(/^\w{1,64}$/);
const sum = z.string().describe("The checksum of this line and all before it.");

export const cell = z.union([z.string(), z.number(), z.null()]);

const opening = z.strictObject({
  type: z.literal("sharedworld"),
  version: z.literal(ARCHIVE_VERSION),
  id: word,
  name: z.string().max(limits.nameChars),
  exportedAt: time,
  sum,
});

const object = z.strictObject({
  type: z.literal("object"),
  kind: z.enum(["world", "agent", "room"]),
  id: word,
  migrations: z.tuple([count, count]).describe("How many it has had: the kernel's, and its own."),
  sum,
});

const rows = z.strictObject({
  type: z.literal("rows"),
  table: word,
  columns: z.array(word).max(COLUMNS),
  rows: z.array(z.array(cell).max(COLUMNS)).max(limits.archiveRows),
  sum,
});

const file = z.strictObject({
  type: z.literal("file"),
  name: z.string().min(1).max(limits.pathChars),
  size: count.max(limits.artifactBytes),
  offset: count,
  bytes: z.string().describe("In base64."),
  sum,
});

const end = z.strictObject({ type: z.literal("end"), sum });

export const archiveLine = z
  .discriminatedUnion("type", [opening, object, rows, file, end])
  .meta({ id: "ArchiveLine" });
export type ArchiveLine = z.infer<typeof archiveLine>;
export type LineOf<Type extends ArchiveLine["type"]> = Omit<ArchiveLine & { type: Type }, "sum">;
export type Unsummed = { [Type in ArchiveLine["type"]]: LineOf<Type> }[ArchiveLine["type"]];

export const lostSecret = z.object({
  kind: z.enum(["webhook", "trigger", "mount", "hosting", "remote"]),
  name: z.string(),
});
export type LostSecret = z.infer<typeof lostSecret>;

export const worldImport = z
  .object({
    id: z.string().describe("The id that the world will have."),
    name: z.string(),
    state: z.enum(["pending", "imported"]),
    lines: z.int().describe("How many lines of the archive it has taken."),
    lostSecrets: z
      .array(lostSecret)
      .describe("Once imported: what must be declared again, since its secret does not open here."),
  })
  .meta({ id: "Import" });
export type WorldImport = z.infer<typeof worldImport>;

export const deletion = z
  .object({
    id: z.string().describe("The id of the world or the tenant."),
    name: z.string(),
    state: z.enum(["pending", "deleted"]),
    requestedBy: z.string().describe("`operator`, a key's id, or `tenant` for an idle import."),
    requestedAt: time,
  })
  .meta({ id: "Deletion" });
export type Deletion = z.infer<typeof deletion>;
