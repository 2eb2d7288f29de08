import { ShelfFull } from "../../kernel/shelf.ts";
import type { World } from "../context.ts";
import { documentsOf } from "../search/following.ts";
import { type Document, postDocuments } from "../search/postings.ts";

const BATCH_DOCUMENTS = 1000;

/** An archive has the index's documents without their postings. Makes the next of those, and gives the last id. */
export function restorePostings(world: World, after: number): number | undefined {
  const rows = world.sql.all<{ record: string }>(
    "SELECT record FROM documents WHERE id > ? ORDER BY id LIMIT ?",
    after,
    BATCH_DOCUMENTS,
  );
  // All are read first, since wanting a bundle undoes whatever has been done.
  const batch: [record: string, Document[]][] = [];
  try {
    for (const record of new Set(rows.map((row) => row.record)))
      batch.push([record, documentsOf(world, record)]);
  } catch (error) {
    if (!(error instanceof ShelfFull) || batch.length === 0) throw error;
  }
  for (const [record, documents] of batch) postDocuments(world, record, documents);
  const [last] = batch.at(-1) ?? [];
  if (last === undefined) return undefined;
  // A record's documents are made together, so none of another's lies between them.
  return world.sql.one<{ id: number }>("SELECT max(id) AS id FROM documents WHERE record = ?", last)
    .id;
}
