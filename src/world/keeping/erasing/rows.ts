import type { Mask } from "../../../kernel/masking.ts";
import { type Place, scrubRows } from "../../../kernel/scrubbing.ts";
import { limits } from "../../../protocol/limits.ts";
import { passagesOf, storePassages } from "../../artifacts/storing.ts";
import type { Version } from "../../artifacts/versions.ts";
import type { World } from "../../context.ts";
import { catchUp, documentsOf } from "../../search/following.ts";
import { putDocuments } from "../../search/postings.ts";
import { fileOf } from "../../sharing/long-text.ts";
import { JOB_TABLES, noteChecksum, unindexedMarks } from "./jobs.ts";
import type { Stage } from "./stage.ts";

const VERSIONS_PER_BATCH = 100;
const DOCUMENTS_PER_BATCH = 200;
const MERGED_PAGES_PER_BATCH = 500;
/** Masking these would change the world's quotas or its bill. */
const BILLING = ["ledger", "world.tenancy"];
/** Its files, its agents and its deletion all go by these. */
const IDENTITY = ["world.id", "world.tenant"];

export const inRows: Stage<Place> = ({ store, mask }, from) =>
  store(({ sql }) => {
    const { changed, next } = scrubRows(sql, mask, from, [...JOB_TABLES, ...BILLING, ...IDENTITY]);
    return { found: { rows: changed }, next };
  });

/** An artifact's text is kept in passages, and a secret may lie across two of them. */
export const inTexts: Stage<[path: string, version: number]> = ({ store, mask }, from) =>
  store((world) => {
    const versions = world.sql.all<Version>(
      "SELECT * FROM artifact_versions WHERE (path, version) > (?, ?) ORDER BY path, version LIMIT ?",
      ...(from ?? ["", 0]),
      VERSIONS_PER_BATCH,
    );
    const rows = versions.filter((version) => inText(world, mask, version)).length;
    const last = versions[VERSIONS_PER_BATCH - 1];
    return { found: { rows }, next: last ? [last.path, last.version] : null };
  });

function inText(world: World, mask: Mask, version: Version): boolean {
  const text = passagesOf(world, version)
    .map((passage) => passage.text)
    .join("");
  const masked = mask.plain(text);
  if (masked === text) return false;
  world.sql.run(
    "DELETE FROM passages WHERE path = ? AND version = ?",
    version.path,
    version.version,
  );
  storePassages(world, version, masked);
  if (version.upload === null) noteChecksum(world, version.sha256, fileOf(masked).bytes.sha256);
  return true;
}

/** The index holds terms and no texts. A record that now has the mark is indexed again, under a new id. */
export const inIndex: Stage<{ after: number; upTo: number }> = ({ store, job }, from) =>
  store((world) => {
    if (!from) catchUp(world);
    const newest = "SELECT 0 AS after, coalesce(max(id), 0) AS upTo FROM documents";
    const { after, upTo } = from ?? world.sql.one<{ after: number; upTo: number }>(newest);
    const rows = world.sql.all<{ id: number; record: string }>(
      "SELECT id, record FROM documents WHERE id > ? AND id <= ? ORDER BY id LIMIT ?",
      ...[after, upTo, DOCUMENTS_PER_BATCH],
    );
    const marks = unindexedMarks(world, job).map((mark) => mark.slice(0, limits.erasedMinChars));
    let index = 0;
    for (const record of new Set(rows.map((row) => row.record))) {
      const documents = documentsOf(world, record);
      if (!documents.some(({ text }) => marks.some((mark) => text.includes(mark)))) continue;
      putDocuments(world, record, documents);
      index++;
    }
    const last = rows[DOCUMENTS_PER_BATCH - 1];
    return { found: { index }, next: last ? { after: last.id, upTo } : null };
  });

/**
 * A deleted document's terms stay in the index until its segment is merged. A negative count starts
 * a merge of all the segments, and a positive one carries it on. One that finds no work changes one row.
 */
export const mergeIndex: Stage<true> = ({ store }, hasBegun) =>
  store(({ sql }) => {
    const changes = () => sql.one<{ count: number }>("SELECT total_changes() AS count").count;
    const before = changes();
    const pages = hasBegun ? MERGED_PAGES_PER_BATCH : -MERGED_PAGES_PER_BATCH;
    sql.run("INSERT INTO postings (postings, rank) VALUES ('merge', CAST(? AS INTEGER))", pages);
    return { found: {}, next: changes() - before > 1 ? true : null };
  });
