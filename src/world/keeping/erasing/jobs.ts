import type { Erasure, erasureStages, Places } from "../../../protocol/records/keeping.ts";
import type { World } from "../../context.ts";
import { emit } from "../../log/append.ts";
import { raise } from "../../mail/alerts.ts";

export type StageName = (typeof erasureStages)[number];

/** These go with the job, or hold only checksums, so nothing need be masked in them. */
export const JOB_TABLES = ["erasure_jobs", "erased_checksums"];

export const NO_PLACES: Places = { rows: 0, files: 0, bundles: 0, agents: 0, rooms: 0, index: 0 };

export interface ErasureRow {
  seq: number;
  id: string;
  created_by: string;
  created_at: number;
  ended_at: number | null;
  problem: string | null;
  places: string;
}

export interface Job extends ErasureRow {
  /** In the vault. */
  secret: string;
  pass: number;
  found: number;
  stage: StageName;
  position: string;
}

export const erasureTopic = (id: string) => `erasure:${id}`;

/** Numbered, so that two names that differ only in their secrets still differ. */
export const markOf = ({ seq }: ErasureRow) => `erased${seq}`;

/** The job's own, and those of the erasures that failed, which may never have come to the index. */
export function unindexedMarks(world: World, { seq }: Job): string[] {
  const query = "SELECT * FROM erasures WHERE seq = ? OR problem IS NOT NULL";
  return world.sql.all<ErasureRow>(query, seq).map(markOf);
}

export function nextJob(world: World): Job | undefined {
  return world.sql.first<Job>(
    "SELECT * FROM erasure_jobs CROSS JOIN erasures ON seq = erasure ORDER BY erasure LIMIT 1",
  );
}

export const totalOf = (places: Partial<Places>) =>
  Object.values(places).reduce((sum, count) => sum + count, 0);

export function noteChecksum(world: World, old: string, fresh: string): void {
  world.sql.run("INSERT OR REPLACE INTO erased_checksums VALUES (?, ?)", old, fresh);
}

export function checksumsOf(world: World): [string, string][] {
  const rows = world.sql.all<{ old: string; new: string }>("SELECT * FROM erased_checksums");
  return rows.map((row) => [row.old, row.new]);
}

/** However it ends, the secret goes. */
export function endErasure(world: World, { seq, id }: Job, problem: string | null): void {
  world.sql.run("DELETE FROM erasure_jobs WHERE erasure = ?", seq);
  // After a failure, rows may still have the old checksums of files that the next will find clean.
  if (problem === null) world.sql.run("DELETE FROM erased_checksums");
  const { places } = world.sql.one<ErasureRow>(
    "UPDATE erasures SET ended_at = ?, problem = ? WHERE seq = ? RETURNING places",
    ...[world.now, problem, seq],
  );
  const state: Erasure["state"] = problem === null ? "done" : "failed";
  emit(world, "erasure.ended", id, { data: { state, places: totalOf(JSON.parse(places)) } });
  world.wake(erasureTopic(id));
  if (problem !== null)
    raise(world, {
      reason: "erasure_failed",
      subject: id,
      name: id,
      text: `The erasure ${id} failed. ${problem}`,
    });
}
