import type { Parsed } from "../../protocol/catalogue.ts";
import type { Deletion, LineOf, WorldImport } from "../../protocol/records/archives.ts";
import type { Collection } from "../messages.ts";
import type { SqlValue } from "../sql.ts";
import type { Tenancy } from "../tenancy.ts";

// What the service and the objects say to each other of exports, imports and deletions.

/** An agent's or a room's object. */
export interface Annex {
  kind: "agent" | "room";
  id: string;
}

/** Where a world stands. Every address in an archive is made anew from this. */
export interface Home {
  tenant: string;
  /** Folded. */
  tenantName: string;
  id: string;
  name: string;
}

/** The last row that has been read of a snapshot. */
export interface RowPlace {
  table: string;
  key: SqlValue[];
}

export interface SnapshotPage {
  migrations: LineOf<"object">["migrations"];
  batches: { line: LineOf<"rows">; place: RowPlace }[];
  hasMore: boolean;
}

export interface OpenExport {
  world: Pick<Home, "tenant" | "id" | "name">;
  createdAt: number;
  /** Those after the number that was asked for. The world itself is number 0. */
  annexes: Annex[];
}

/** How far an import has come. */
export interface Progress {
  lines: number;
  sum: string;
  /** The size of the rows and the files so far. */
  bytes: { rows: number; files: number };
  /** The type of the last line that was not blank. */
  last: "nothing" | "sharedworld" | "object" | "rows" | "file" | "end";
  /** The object whose rows are arriving. */
  object?: LineOf<"object"> | undefined;
  /** A file of which more pieces are to come. */
  file?: { name: string; size: number; upload: string; parts: R2UploadedPart[] } | undefined;
}

export interface OpenImport {
  view: WorldImport;
  home: Home;
  progress: Progress;
}

/** One line of an archive, for an object to store. Each may come twice. */
export interface StagedLine {
  home: Home;
  number: number;
  line: LineOf<"object"> | LineOf<"rows">;
}

/** To a world from its tenant: an import into it begins, or is whole. */
export type ImportMessage =
  | { type: "import.begin"; id: string }
  | { type: "import.open"; id: string; tenancy: Tenancy; by: string };

/** To an annex from its world: an export has ended, or the imported world has opened. */
export type AnnexMessage =
  | { type: "export.end"; kind: Annex["kind"]; id: string }
  | { type: "import.wake"; kind: Annex["kind"] };

export interface DeleteMessage {
  type: "delete";
  kind: Annex["kind"] | "world" | "tenant" | "pool";
  /** Of the world, the tenant or the pool. An object that has since become another's is left alone. */
  id: string;
  /** What its R2 keys start with. */
  folder?: string;
  /** Asks a world for the last of its usage. */
  collection?: Collection | undefined;
  /** What to answer a repeat with, once nothing else is left. */
  record?: Deletion;
}

export interface WorldMovingStages {
  "export.open": [{ id: string; after: number }, OpenExport];
}

type OfWorld<Name extends "worlds.delete" | "worlds.deletion"> = Parsed<Name> & { world: string };

export interface TenantMovingStages {
  "import.open": [{ id: string }, OpenImport];
  "import.advance": [{ id: string; progress: Progress }, WorldImport];
  "imports.finish": [Pick<WorldImport, "id" | "lostSecrets">, WorldImport];
  "worlds.delete": [Omit<OfWorld<"worlds.delete">, "wait">, Deletion];
  "worlds.deletion": [OfWorld<"worlds.deletion"> & { id?: string }, Deletion];
}

export const folderOf = ({ tenant, id }: Pick<Home, "tenant" | "id">) => `${tenant}/${id}/`;
