import { annexAddress } from "../../kernel/moving/annexes.ts";
import { ARCHIVED } from "../../kernel/moving/secrets.ts";
import type { Annex, Home, StagedLine } from "../../kernel/moving/stages.ts";
import {
  beginStaging,
  blamingArchive,
  refuseArchive,
  settle,
  stage,
  stagingOf,
} from "../../kernel/moving/staging.ts";
import { clearTombstone, tombstoneOf } from "../../kernel/moving/tombstones.ts";
import { post } from "../../kernel/outbox.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Sql } from "../../kernel/sql.ts";
import type { Step } from "../../kernel/step.ts";
import { TENANT_WEBHOOK } from "../../kernel/tenancy.ts";
import type { Program } from "../../kernel/write-path.ts";
import { limits } from "../../protocol/limits.ts";
import type { LostSecret } from "../../protocol/records/archives.ts";
import type { World } from "../context.ts";
import { emit } from "../log/append.ts";
import { adoptWorld } from "./adopting.ts";
import { LIVE_ANNEXES, ownerOf } from "./annexes.ts";
import { restorePostings } from "./indexing.ts";

/** Whether a world with this id is still to be made here. A message may come twice, or after its deletion. */
export function takeName(sql: Sql, id: string): boolean {
  const owner = ownerOf(sql);
  if (owner === id || tombstoneOf(sql)?.id === id) return false;
  if (owner !== undefined) refuse("unavailable", "Another world has this name.");
  clearTombstone(sql);
  return true;
}

export function beginImport({ sql }: Step, id: string): void {
  if (!takeName(sql, id)) return;
  beginStaging(sql, id);
  sql.run("CREATE TABLE staging_annexes (kind TEXT, id TEXT, UNIQUE (kind, id))");
  sql.run("CREATE TABLE staging_world AS SELECT '' AS old_id, 0 AS indexed");
}

export const isImporting = (sql: Sql, id: string) =>
  stagingOf(sql)?.id === id && tombstoneOf(sql) === undefined;

function checkImporting(sql: Sql, { id }: Home): void {
  if (!isImporting(sql, id)) refuse("wrong_state", "The import has ended.");
}

/** The world hears of each annex before that stores anything, so that a deletion finds it. */
export function stageWorld(
  { sql }: Step,
  program: Program,
  { home, number, line }: StagedLine,
): void {
  checkImporting(sql, home);
  if (line.type === "rows" || line.kind === "world") {
    if (stage(sql, program, { home, number, line }) && line.type === "object")
      sql.run("UPDATE staging_world SET old_id = ?", line.id);
    return;
  }
  const { count } = sql.one<{ count: number }>(
    `INSERT INTO staging_annexes VALUES (?, ?)
     ON CONFLICT DO UPDATE SET id = id RETURNING rowid AS count`,
    ...[line.kind, line.id],
  );
  if (count > limits.archiveObjects)
    refuseArchive(`An archive may have ${limits.archiveObjects} agents' spaces and rooms.`);
}

export function adopt(step: Step, program: Program, home: Home, fileBytes: number): void {
  checkImporting(step.sql, home);
  settle(step, program, () => {
    const staged = "SELECT kind, id FROM staging_annexes";
    const differ = (some: string, others: string) =>
      step.sql.first<Annex>(`SELECT * FROM (${some}) EXCEPT SELECT * FROM (${others}) LIMIT 1`);
    const missing = differ(LIVE_ANNEXES, staged);
    if (missing) refuseArchive(`The archive lacks the ${missing.kind} ${missing.id}.`);
    const stray = differ(staged, LIVE_ANNEXES);
    if (stray) refuseArchive(`The ${stray.kind} ${stray.id} is not of the archive's world.`);
    adoptWorld(step, home);
    restartMeter(step, fileBytes);
  });
}

/** What the world has done so far was billed where it did it. Its files count as they arrived. */
function restartMeter(step: Step, fileBytes: number): void {
  step.sql.run("DELETE FROM ledger");
  step.sql.run(
    `INSERT OR REPLACE INTO meter (only, counted, artifact_bytes)
     SELECT 1, coalesce(max(seq), 0), ? FROM events`,
    fileBytes,
  );
}

/** Builds a batch of the search index again. After the last, it gives the secrets that were lost. */
export function prepare(world: World): LostSecret[] | undefined {
  const { indexed } = world.sql.one<{ indexed: number }>("SELECT indexed FROM staging_world");
  const last = blamingArchive("A record cannot be indexed", () => restorePostings(world, indexed));
  if (last === undefined) return lostSecrets(world.sql);
  world.sql.run("UPDATE staging_world SET indexed = ?", last);
  return undefined;
}

function lostSecrets(sql: Sql): LostSecret[] {
  return sql.all<LostSecret>(
    `SELECT 'webhook' AS kind, name FROM webhooks WHERE instr(secret, ?1) AND folded_name != ?4
     UNION ALL SELECT 'trigger', name FROM triggers WHERE instr(secret, ?1)
     UNION ALL SELECT 'mount', folded_name FROM mounts WHERE instr(source, ?2)
     UNION ALL SELECT 'hosting', name FROM hostings JOIN members ON id = member WHERE instr(keys, ?2)
     UNION ALL SELECT 'remote', name FROM remotes JOIN members ON id = member WHERE instr(credential, ?2)
     LIMIT ?3`,
    ...[ARCHIVED, `"${ARCHIVED}v`, limits.pageItems, TENANT_WEBHOOK],
  );
}

/** An annex lies still until it is first called, so each is sent a message. */
export function openImported(world: World): void {
  const { sql, info } = world;
  const { from } = sql.one<{ from: string }>('SELECT old_id AS "from" FROM staging_world');
  for (const annex of sql.all<Annex>("SELECT kind, id FROM staging_annexes"))
    post(world, annexAddress(info.id, annex), { type: "import.wake", kind: annex.kind }, info.id);
  emit(world, "world.imported", info.id, { data: { from } });
}
