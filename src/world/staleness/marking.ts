import { limits } from "../../protocol/limits.ts";
import { parseReference, taskRef } from "../../protocol/references.ts";
import type { World } from "../context.ts";
import { notify } from "../mail/messages.ts";
import { markChanged } from "../reads/changes.ts";
import { isStale, type Reason, staleness } from "../reads/stale.ts";
import { spreadSoon } from "../reads/uses.ts";
import { type TaskRow, taskRow } from "../tasks/rows.ts";
import { aboutTask } from "../visibility.ts";
import { derivedAt } from "./records.ts";

/** What has gone stale, by owner, so that each gets one message for all of it. */
export type News = Map<string, Set<string>>;

export const staleResult = (task: string): Reason => ({
  source: taskRef(task),
  version: 0,
  change: JSON.stringify(staleness(aboutTask(task))),
});

/** Gives a record one more reason to be stale. Its first is passed on to whatever used the record. */
export function markStale(world: World, news: News, record: string, reason: Reason): void {
  const { source, version, change } = reason;
  if (source === record) return;
  const wasStale = isStale(world, record);
  const derived = wasStale ? undefined : derivedAt(world, record);
  if (!wasStale && !derived) return;
  world.sql.run(
    "INSERT OR REPLACE INTO stale VALUES (?, ?, ?, ?)",
    record,
    source,
    version,
    change,
  );
  if (!derived) return;

  derived.announce("stale");
  for (const owner of derived.owners) news.set(owner, (news.get(owner) ?? new Set()).add(record));
  for (const { source, version, audience } of derived.outlets)
    markChanged(world, source, staleness(audience), version ? { from: version, to: version } : {});
  if (derived.task?.ended_at) markBuilders(world, news, derived.task);
}

/** A task builds on its dependencies and its children without reading them. */
function markBuilders(world: World, news: News, task: TaskRow): void {
  const parent =
    task.parent === null || task.replaced_by !== null ? undefined : taskRow(world, task.parent);
  const { source, change } = staleResult(task.id);
  world.sql.run(
    `INSERT OR REPLACE INTO uses (user, source, how, version, task, seq, watched, pending, change)
     SELECT a.id, ?1, 'upstream', 0, a.task, 0, 0, 1, ?2
     FROM (SELECT dependant AS id FROM edges WHERE dependency = ?3 UNION SELECT ?4) AS builder
     CROSS JOIN attempts AS a ON a.task = builder.id WHERE a.outcome = 'submitted'`,
    ...[source, change, task.id, parent?.id ?? null],
  );
  spreadSoon(world);
  if (parent?.kind === "group" && parent.ended_at !== null && !task.optional)
    markStale(world, news, taskRef(parent.id), staleResult(task.id));
}

const REMEDIES = {
  task: "Retry a task, or have another reaffirm it.",
  finding: "Supersede a finding, or have another verify it.",
  state: "Write a new version of an entry.",
};

function remediesFor(refs: string[]): string {
  const kinds = new Set<string>(refs.map((ref) => parseReference(ref).kind));
  return Object.entries(REMEDIES)
    .flatMap(([kind, remedy]) => (kinds.has(kind) ? remedy : []))
    .join(" ");
}

export function tell(world: World, news: News): void {
  for (const [owner, records] of news) {
    const refs = [...records].slice(0, limits.problemItems);
    const more = records.size > refs.length ? ` and ${records.size - refs.length} more` : "";
    const content = `Work of yours is stale, as something that it rests on has changed: ${refs.join(", ")}${more}. Read staleBecause on each. ${remediesFor(refs)}`;
    notify(world, owner, content, refs);
  }
}
