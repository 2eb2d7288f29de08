import type { SqlValue } from "../../kernel/sql.ts";
import { limits } from "../../protocol/limits.ts";
import type { Evidence } from "../../protocol/records/results.ts";
import type { Relation } from "../../protocol/records/search.ts";
import {
  artifactRef,
  atVersion,
  findingRef,
  parseReference,
  stateRef,
  taskRef,
} from "../../protocol/references.ts";
import { findVersion } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { evidenceFor } from "../disputes/ranking.ts";
import { findingRow } from "../findings/rows.ts";
import type { UseRow } from "../reads/uses.ts";
import type { Known } from "../search/records.ts";
import { sourceOf } from "../state/entries.ts";
import { attemptRow } from "../tasks/attempt-rows.ts";
import { artifactsOf, resultOf, taskRow } from "../tasks/rows.ts";

/** A record at the other end of a link. Whether the caller may know it is not yet asked. */
export interface Neighbour {
  relation: Relation;
  ref: string;
}

const RELATIONS = { read: "read", past: "read", glance: "glanced", cite: "cites" } as const;
const MOST = limits.provenanceRecords + 1;

const all = (relation: Relation, refs: (string | null | undefined)[]): Neighbour[] =>
  refs.flatMap((ref) => (ref ? { relation, ref } : []));

function refsFrom(
  world: World,
  toRef: (id: string) => string,
  query: string,
  ...values: SqlValue[]
) {
  return world.sql
    .all<{ id: string }>(`${query} LIMIT ?`, ...values, MOST)
    .map(({ id }) => toRef(id));
}

/** What was only seen in passing comes last, so that it is the first to be left out. */
function usesWhere(world: World, condition: string, ...values: SqlValue[]) {
  const uses: (UseRow & { relation: Relation })[] = [];
  for (const how of ["cite", "read", "past", "glance"] as const) {
    const query = `SELECT * FROM uses WHERE ${condition} AND how = ? LIMIT ?`;
    const rows = world.sql.all<UseRow>(query, ...values, how, MOST - uses.length);
    uses.push(...rows.map((row) => ({ ...row, relation: RELATIONS[how] })));
  }
  return uses;
}

function usedBy(world: World, user: string | null): Neighbour[] {
  const served = "user = ? AND (version > 0 OR source GLOB 'task:*')";
  return usesWhere(world, served, user).map(({ relation, source, version }) => ({
    relation,
    ref: atVersion(source, version),
  }));
}

function usersOf(world: World, source: string, version?: number): Neighbour[] {
  // Both values of `watched` are named, so that the index is followed past that column.
  const used = "source = ? AND watched IN (0, 1) AND version BETWEEN ? AND ?";
  const uses = usesWhere(world, used, source, version ?? 0, version ?? Number.MAX_SAFE_INTEGER);
  return uses.map(({ relation, user }) => ({
    relation,
    ref: parseReference(user).kind === "outside" ? taskRef(attemptRow(world, user).task) : user,
  }));
}

/** What a record came from. */
export function sourcesOf(world: World, record: Known): Neighbour[] {
  const reference = parseReference(record.ref);
  const madeIn = all("madeIn", [record.task && taskRef(record.task)]);
  switch (reference.kind) {
    case "task":
      return sourcesOfTask(world, reference.id, record.attempt);
    case "finding": {
      const replaced: string[] = JSON.parse(findingRow(world, reference.id).supersedes);
      return [
        ...madeIn,
        ...usedBy(world, record.ref),
        ...all("replaces", replaced.map(findingRef)),
      ];
    }
    case "state": {
      const version = (reference.version ?? 1) - 1;
      return [
        ...madeIn,
        ...all("replaces", version > 0 ? [stateRef({ ...reference, version })] : []),
      ];
    }
    case "artifact": {
      const { path, version = 0 } = reference;
      const base = findVersion(world, path, version)?.base;
      return [...madeIn, ...all("replaces", base ? [artifactRef({ path, version: base })] : [])];
    }
    default:
      return [];
  }
}

function sourcesOfTask(world: World, id: string, attempt: string | null): Neighbour[] {
  const task = taskRow(world, id);
  const tasks = (query: string) => refsFrom(world, taskRef, query, id);
  const children =
    "SELECT id FROM tasks INDEXED BY tasks_children WHERE parent = ? AND replaced_by IS NULL";
  return [
    ...all("dependsOn", tasks("SELECT dependency AS id FROM edges WHERE dependant = ?")),
    ...all("merges", tasks(`${children} AND errand IS NULL`)),
    ...all("judgedBy", tasks(`${children} AND errand = 'gate'`)),
    ...all("replaces", [task.retry_of && taskRef(task.retry_of)]),
    ...usedBy(world, attempt ?? task.attempt),
  ];
}

/** What was made from a record. */
export function productsOf(world: World, record: Known): Neighbour[] {
  const reference = parseReference(record.ref);
  switch (reference.kind) {
    case "task":
      return [...productsOfTask(world, reference.id), ...usersOf(world, record.ref)];
    case "finding": {
      const successor = findingRow(world, reference.id).superseded_by;
      return [
        ...all("replaces", [successor && findingRef(successor)]),
        ...usersOf(world, record.ref),
      ];
    }
    case "state":
      return usersOf(world, sourceOf(reference), reference.version);
    case "artifact":
      return usersOf(world, artifactRef({ path: reference.path }), reference.version);
    default:
      return [];
  }
}

function productsOfTask(world: World, id: string): Neighbour[] {
  const { parent, errand, replaced_by } = taskRow(world, id);
  const entries = world.sql.all<{ key: string; scope: string; version: number }>(
    "SELECT key, scope, version FROM entry_versions WHERE task = ? LIMIT ?",
    id,
    MOST,
  );
  const findings = refsFrom(world, findingRef, "SELECT id FROM findings WHERE task = ?", id);
  return [
    ...all("madeIn", [...artifactsOf(world, id), ...findings, ...entries.map(stateRef)]),
    ...all(
      "dependsOn",
      refsFrom(world, taskRef, "SELECT dependant AS id FROM edges WHERE dependency = ?", id),
    ),
    ...all("merges", [parent && errand === null && replaced_by === null ? taskRef(parent) : null]),
    ...all("judgedBy", [parent && errand === "gate" ? taskRef(parent) : null]),
    ...all("replaces", [replaced_by && taskRef(replaced_by)]),
  ];
}

/** The evidence of a record that lies outside the world. */
export function outsideOf(world: World, { ref }: Known): string[] {
  const reference = parseReference(ref);
  const evidence: Evidence[] = [];
  if (reference.kind === "finding") evidence.push(...evidenceFor(findingRow(world, reference.id)));
  if (reference.kind === "task") evidence.push(...(resultOf(world, reference.id)?.evidence ?? []));
  return evidence.filter((one) => !one.checked).map((one) => one.ref);
}
