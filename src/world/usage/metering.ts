import { dayOf, daysOf, enter, statementOf, storedBytesOf, WHOLE } from "../../kernel/ledger.ts";
import type { Collection, UsageReport } from "../../kernel/messages.ts";
import { hasTables } from "../../kernel/migrations.ts";
import type { Delivery, Outcome } from "../../kernel/outbox.ts";
import { post } from "../../kernel/outbox.ts";
import type { Step } from "../../kernel/step.ts";
import { foldName } from "../../protocol/names.ts";
import type { Amounts } from "../../protocol/records/usage.ts";
import type { Rule, World } from "../context.ts";
import { infoOf } from "../members/charter.ts";

// Runs, tasks, attempts and events are counted from the log when someone asks, so they cost no row
// each. The tenant keeps the time for asking, so that a world needs no alarm for it.

export const USAGE_CAUSE = "usage";

/** Tells the tenant, once between two collections, that there is something to collect. */
export function noteUse(world: World): void {
  const { sql } = world;
  if (sql.kept("meter", "is due", () => sql.first("SELECT 1 FROM meter WHERE is_due"))) return;
  sql.run("UPDATE meter SET is_due = 1");
  const { id, name, tenancy } = world.info;
  const due = {
    type: "usage.due",
    world: id,
    foldedName: foldName(name),
    since: world.now,
  } as const;
  post(world, tenancy.tenantName, due, USAGE_CAUSE);
}

/** If the tenant could not be told, the next write tries again. */
export function hearNote(world: World, { id }: Delivery, outcome: Outcome): void {
  if (outcome !== "failed") return;
  world.sql.run("DELETE FROM outbox WHERE id = ?", id);
  world.sql.run("UPDATE meter SET is_due = 0");
}

export function countArtifactBytes(step: Step, bytes: number): void {
  step.sql.run("UPDATE meter SET artifact_bytes = artifact_bytes + ?", bytes);
}

export function storedBytes(step: Step): number {
  const query = "SELECT artifact_bytes AS bytes FROM meter";
  return step.sql.size() + step.sql.one<{ bytes: number }>(query).bytes;
}

type Counted = Pick<Amounts, "runs" | "tasks" | "attempts" | "events">;

/** Enters the events that are new, each under its own day. */
export function countEvents(step: Step): void {
  const days = step.sql.all<Counted & { day: string; last: number }>(
    `SELECT date(at / 1000, 'unixepoch') AS day, max(seq) AS last, count(*) AS events,
       sum(type = 'run.started') AS runs, sum(type = 'task.created') AS tasks,
       sum(type = 'task.claimed') AS attempts
     FROM events WHERE seq > (SELECT counted FROM meter) GROUP BY day`,
  );
  for (const { day, last, ...counted } of days) {
    enter(step, WHOLE, day, counted);
    step.sql.run("UPDATE meter SET counted = max(counted, ?)", last);
  }
}

function bringUpToDate(step: Step): void {
  countEvents(step);
  const change = storedBytes(step) - storedBytesOf(step, WHOLE);
  if (change !== 0) enter(step, WHOLE, dayOf(step.now), { storedBytes: change });
}

export const getUsage: Rule<"worlds.usage"> = (world, _, { period }) => {
  bringUpToDate(world);
  return statementOf(world, WHOLE, period);
};

export function reportUsage(step: Step, { world, from }: Collection): UsageReport {
  const report = { type: "usage.report", world, at: step.now } as const;
  if (!hasTables(step.sql) || infoOf(step).id !== world) return { ...report, days: [] };
  bringUpToDate(step);
  step.sql.run("UPDATE meter SET is_due = 0");
  return { ...report, days: daysOf(step, WHOLE, from, dayOf(step.now)) };
}
