import type { Credential } from "../../kernel/credentials.ts";
import { annexAddress } from "../../kernel/moving/annexes.ts";
import {
  dropSnapshot,
  refuseEnded,
  SNAPSHOT_TIMER,
  snapshotId,
  takeSnapshot,
} from "../../kernel/moving/snapshots.ts";
import type { Annex } from "../../kernel/moving/stages.ts";
import { post } from "../../kernel/outbox.ts";
import { refuse } from "../../kernel/refusal.ts";
import type { Step } from "../../kernel/step.ts";
import { setTimer } from "../../kernel/timers.ts";
import { toTime } from "../../protocol/durations.ts";
import { limits } from "../../protocol/limits.ts";
import type { Rule } from "../context.ts";
import { emit } from "../log/append.ts";
import { infoOf } from "../members/charter.ts";
import { LIVE_ANNEXES } from "./annexes.ts";

const keyOf = (credential: Credential) => (credential.kind === "tenant" ? credential.key : 0);

const annexesAfter = (step: Step, after: number, count: number) =>
  step.sql.all<Annex>(
    "SELECT kind, id FROM snapshot_annexes WHERE rowid > ? ORDER BY rowid LIMIT ?",
    after,
    count,
  );

function checkNotErasing({ sql }: Step): void {
  if (sql.first("SELECT 1 FROM erasure_jobs"))
    refuse(
      "wrong_state",
      "A secret is being erased, and would be in the archive. Wait for that to end.",
    );
}

/** An archive holds private space, so every member may know that one was made, and with which key. */
export const createExport: Rule<"exports.create"> = (world) => {
  checkNotErasing(world);
  emit(world, "world.exported", world.info.id);
  return { id: world.newId("x"), createdAt: toTime(world.now) };
};

/** Takes the world's own snapshot, and gives the objects that must take theirs before it goes on. */
export function beginExport(step: Step, id: string, credential: Credential): Annex[] {
  const { sql } = step;
  // One may have begun since the export was asked for.
  checkNotErasing(step);
  endExport(step, snapshotId(sql));
  takeSnapshot(step, id);
  sql.run("CREATE TABLE snapshot_export (key INTEGER, created_at INTEGER) STRICT");
  sql.run("INSERT INTO snapshot_export VALUES (?, ?)", keyOf(credential), step.now);
  sql.run(`CREATE TABLE snapshot_annexes AS ${LIVE_ANNEXES}`);
  setTimer(step, SNAPSHOT_TIMER, id, step.now + limits.exportIdleMs);
  return annexesAfter(step, 0, -1);
}

export const openExport: Rule<"export.open"> = (world, { credential }, { id, after }) => {
  if (snapshotId(world.sql) !== id) refuseEnded();
  const { key, createdAt } = world.sql.one<{ key: number; createdAt: number }>(
    "SELECT key, created_at AS createdAt FROM snapshot_export",
  );
  if (keyOf(credential) !== key) refuseEnded();
  const endsAt = Math.min(world.now + limits.exportIdleMs, createdAt + limits.exportMs);
  setTimer(world, SNAPSHOT_TIMER, id, endsAt);
  const { tenant, name } = world.info;
  const annexes = annexesAfter(world, after, limits.archivePartLines + 1);
  return { world: { tenant, id: world.info.id, name }, createdAt, annexes };
};

export const closeExport: Rule<"exports.end"> = (world, _, { id }) => {
  endExport(world, id);
  return { id };
};

export function endExport(step: Step, id: string | undefined): void {
  if (id === undefined || snapshotId(step.sql) !== id) return;
  const annexes = annexesAfter(step, 0, -1);
  dropSnapshot(step, id);
  const world = infoOf(step).id;
  for (const annex of annexes)
    post(step, annexAddress(world, annex), { type: "export.end", kind: annex.kind, id }, id);
}
