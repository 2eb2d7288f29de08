import {
  atVersion,
  findingRef,
  parseReference,
  stateRef,
  taskRef,
} from "../../protocol/references.ts";
import type { World } from "../context.ts";
import type { UseRow } from "../reads/uses.ts";
import type { AttemptRow } from "../tasks/attempt-rows.ts";
import { artifactsOf, type TaskRow } from "../tasks/rows.ts";

/** That an attempt had to do with an item: a finding, a result, a message, or one version of an entry or a file. */
export interface Contact {
  ref: string;
  /** `none` is a use that shows neither, such as a read in vain. It is kept to count towards the limit. */
  how: "read" | "glance" | "wrote" | "cite" | "none";
  at: number;
}

type Attempt = AttemptRow & Pick<TaskRow, "errand" | "parent">;

export const isServed = ({ how }: Contact) => how === "read" || how === "glance";

/** The findings and entries that were written within a task, by attempt. */
export function writtenIn(world: World, task: string, most: number): Map<string, string[]> {
  const newest = "WHERE task = ? ORDER BY seq DESC LIMIT ?";
  const findings = world.sql
    .all<{ attempt: string; id: string }>(`SELECT attempt, id FROM findings ${newest}`, task, most)
    .map(({ attempt, id }) => ({ attempt, ref: findingRef(id) }));
  const entries = world.sql
    .all<{ attempt: string; key: string; scope: string; version: number }>(
      `SELECT attempt, key, scope, version FROM entry_versions ${newest}`,
      ...[task, most],
    )
    .map(({ attempt, ...entry }) => ({ attempt, ref: stateRef(entry) }));
  const byAttempt = Map.groupBy([...findings, ...entries], ({ attempt }) => attempt);
  return new Map([...byAttempt].map(([attempt, rows]) => [attempt, rows.map(({ ref }) => ref)]));
}

export function contactsOf(world: World, attempt: Attempt, written: string[], most: number) {
  const query = "SELECT ref, how, at FROM servings WHERE attempt = ? ORDER BY ref, how LIMIT ?";
  const own = [...resultIn(world, attempt), ...written];
  const contacts: Contact[] = [
    ...judgedIn(attempt),
    ...world.sql.all<Contact>(query, attempt.id, most),
    ...usesBy(world, attempt.id, most),
    ...own.map((ref): Contact => ({ ref, how: "wrote", at: attempt.started_at })),
  ];
  for (const ref of written) {
    if (contacts.length >= most) break;
    contacts.push(...usesBy(world, ref, most - contacts.length));
  }
  return contacts;
}

/** A judge is served the work with its claim. */
function judgedIn({ errand, parent, started_at }: Attempt): Contact[] {
  return errand === "gate" && parent ? [{ ref: taskRef(parent), how: "read", at: started_at }] : [];
}

/** What a room's cue said went to the room, and is counted there. */
function resultIn(world: World, { task, outcome, errand }: Attempt): string[] {
  if (outcome !== "submitted" || errand === "cue") return [];
  return [taskRef(task), ...artifactsOf(world, task)];
}

function usesBy(world: World, user: string, most: number): Contact[] {
  const uses = world.sql.all<UseRow & { at: number | null }>(
    "SELECT source, version, how, at FROM uses WHERE user = ? ORDER BY source, how, version LIMIT ?",
    user,
    most,
  );
  return uses.map(({ source, version, how, at }) => {
    const ref = atVersion(source, version);
    const wasAbsent = version === 0 && parseReference(source).kind !== "task";
    if (wasAbsent || at === null || how === "upstream") return { ref, how: "none", at: 0 };
    return { ref, how: how === "past" ? "read" : how, at };
  });
}
