import { snapshotId } from "../../../kernel/moving/snapshots.ts";
import { pageOf } from "../../../kernel/pages.ts";
import { overLimit, refuse } from "../../../kernel/refusal.ts";
import { NotYet } from "../../../kernel/step.ts";
import { quote } from "../../../kernel/suggestions.ts";
import { toTime } from "../../../protocol/durations.ts";
import { limits } from "../../../protocol/limits.ts";
import type { Erasure } from "../../../protocol/records/keeping.ts";
import type { Rule, World } from "../../context.ts";
import { emit } from "../../log/append.ts";
import { endExport } from "../../moving/exporting.ts";
import { setKeepTimer } from "../timing.ts";
import { type ErasureRow, erasureTopic, markOf, NO_PLACES } from "./jobs.ts";

/** The service has put the secret in the vault. */
export const createErasure: Rule<"erasures.create"> = (world, caller, { secret }) => {
  const { count } = world.sql.one<{ count: number }>("SELECT count(*) AS count FROM erasure_jobs");
  if (count >= limits.runningErasures) {
    const detail = `${count} erasures are running. Wait for one to end.`;
    refuse("limit_reached", detail, overLimit("runningErasures"));
  }
  const row = world.sql.one<ErasureRow>(
    "INSERT INTO erasures (id, created_by, created_at, places) VALUES (?, ?, ?, ?) RETURNING *",
    ...[world.newId("er"), caller.id, world.now, JSON.stringify(NO_PLACES)],
  );
  world.sql.run("INSERT INTO erasure_jobs (erasure, secret) VALUES (?, ?)", row.seq, secret);
  // It keeps rows as they were.
  endExport(world, snapshotId(world.sql));
  emit(world, "erasure.started", row.id);
  if (count === 0) setKeepTimer(world);
  return erasureView(world, row);
};

export const getErasure: Rule<"erasures.get"> = (world, _, { id }) => {
  const row =
    world.sql.first<ErasureRow>("SELECT * FROM erasures WHERE id = ?", id) ??
    refuse("not_found", `There is no erasure ${quote(id)}. List them for their ids.`);
  const erasure = erasureView(world, row);
  return erasure.state === "running" ? new NotYet(erasure, [erasureTopic(id)]) : erasure;
};

export const listErasures: Rule<"erasures.list"> = (world, _, paging) =>
  pageOf("erasures", paging, {
    origin: Number.MAX_SAFE_INTEGER,
    rows: (before: number, count) =>
      world.sql.all<ErasureRow>(
        "SELECT * FROM erasures WHERE seq < ? ORDER BY seq DESC LIMIT ?",
        before,
        count,
      ),
    position: (row) => row.seq,
    view: (row) => erasureView(world, row),
  });

function erasureView(world: World, row: ErasureRow): Erasure {
  const query = "SELECT pass, stage FROM erasure_jobs WHERE erasure = ?";
  const progress = world.sql.first<Erasure["progress"]>(query, row.seq) ?? null;
  const ending = row.problem === null ? "done" : "failed";
  return {
    id: row.id,
    state: progress ? "running" : ending,
    mark: markOf(row),
    progress,
    places: JSON.parse(row.places),
    problem: row.problem,
    createdBy: row.created_by,
    createdAt: toTime(row.created_at),
    endedAt: toTime(row.ended_at),
  };
}
