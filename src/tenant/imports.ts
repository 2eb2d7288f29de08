import { storedBytesOf, WHOLE } from "../kernel/ledger.ts";
import { worldAddress } from "../kernel/messages.ts";
import type { Progress } from "../kernel/moving/stages.ts";
import { post } from "../kernel/outbox.ts";
import { refuse } from "../kernel/refusal.ts";
import type { Step } from "../kernel/step.ts";
import { clearTimer, setTimer } from "../kernel/timers.ts";
import { idPrefix, jurisdictionOf } from "../protocol/jurisdictions.ts";
import { limits } from "../protocol/limits.ts";
import { foldName } from "../protocol/names.ts";
import type { WorldImport } from "../protocol/records/archives.ts";
import { type Rule, tenantOf } from "./context.ts";
import { awaited, deletionById } from "./deletion-rows.ts";
import { startDeletion } from "./deletions.ts";
import { quotasOf } from "./stored-quotas.ts";
import { tenancyOf } from "./tenancy.ts";
import { takePlace } from "./worlds.ts";

// The tenant holds an import's name and its progress. The service stores the lines, in objects
// that do not exist until the tenant opens the world, as it would found one.

interface ImportRow {
  id: string;
  folded_name: string;
  name: string;
  progress: string;
  lost_secrets: string | null;
}

const findImport = (step: Step, id: string) =>
  step.sql.first<ImportRow>("SELECT * FROM imports WHERE id = ?", id);

function namedImport(step: Step, id: string): ImportRow {
  return (
    findImport(step, id) ??
    refuse(
      "not_found",
      "There is no such import. It may have failed, been cancelled or been left idle. Begin again.",
    )
  );
}

const addressOf = (step: Step, row: ImportRow) => worldAddress(tenantOf(step).id, row.folded_name);
const keepAlive = (step: Step, id: string) =>
  setTimer(step, "import", id, step.now + limits.exportIdleMs);

export const createImport: Rule<"imports.create"> = (step, _, { name }) => {
  takePlace(step, name);
  const id = step.newId(idPrefix("w", jurisdictionOf(tenantOf(step).id)));
  const progress: Progress = { lines: 0, sum: "", bytes: { rows: 0, files: 0 }, last: "nothing" };
  const row = step.sql.one<ImportRow>(
    "INSERT INTO imports VALUES (?, ?, ?, ?, NULL) RETURNING *",
    ...[id, foldName(name), name, JSON.stringify(progress)],
  );
  post(step, addressOf(step, row), { type: "import.begin", id: row.id }, row.id);
  keepAlive(step, row.id);
  return importView(row);
};

export const openImport: Rule<"import.open"> = (step, _, { id }) => {
  const row = namedImport(step, id);
  if (row.lost_secrets === null) keepAlive(step, id);
  const tenant = tenantOf(step);
  const home = { tenant: tenant.id, tenantName: foldName(tenant.name), id, name: row.name };
  return { view: importView(row), home, progress: JSON.parse(row.progress) };
};

/** Of two calls that sent the same lines, the first counts. */
export const advanceImport: Rule<"import.advance"> = (step, _, { id, progress }) => {
  checkFits(step, progress);
  const query = "UPDATE imports SET progress = ? WHERE id = ? AND progress ->> 'lines' < ?";
  step.sql.run(query, JSON.stringify(progress), id, progress.lines);
  return importView(namedImport(step, id));
};

function checkFits(step: Step, { bytes }: Progress): void {
  const { tenant, world } = quotasOf(step);
  const left = (tenant.storedBytes ?? Infinity) - storedBytesOf(step, WHOLE);
  const room = Math.min(left, world.storedBytes ?? Infinity);
  if (bytes.rows + bytes.files > room)
    refuse(
      "limit_reached",
      `The quota of stored bytes leaves room for ${Math.max(room, 0)}, and the archive has more.`,
    );
}

export const finishImport: Rule<"imports.finish"> = (step, caller, { id, lostSecrets }) => {
  const row = namedImport(step, id);
  if (!clearTimer(step, "import", id)) return importView(row);
  step.sql.run("UPDATE imports SET lost_secrets = ? WHERE id = ?", JSON.stringify(lostSecrets), id);
  step.sql.run(
    "INSERT INTO worlds (folded_name, id, name, created_at) VALUES (?, ?, ?, ?)",
    ...[row.folded_name, id, row.name, step.now],
  );
  const opening = { type: "import.open", id, tenancy: tenancyOf(step, id), by: caller.id } as const;
  post(step, addressOf(step, row), opening, id);
  return importView(namedImport(step, id));
};

export const cancelImport: Rule<"imports.cancel"> = (step, caller, { id }) => {
  const earlier = deletionById(step, id);
  if (earlier) return awaited(step, earlier);
  const row = namedImport(step, id);
  if (!clearTimer(step, "import", id))
    refuse("wrong_state", "The import has finished. To undo it, delete the world.");
  return awaited(step, startDeletion(step, caller.id, row));
};

export function dropIdleImport(step: Step, id: string): void {
  const row = findImport(step, id);
  if (row) startDeletion(step, "tenant", row);
}

function importView({ id, name, progress, lost_secrets }: ImportRow): WorldImport {
  return {
    ...{ id, name, state: lost_secrets === null ? "pending" : "imported" },
    ...{ lines: JSON.parse(progress).lines, lostSecrets: JSON.parse(lost_secrets ?? "[]") },
  };
}
