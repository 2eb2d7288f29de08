import {
  artifactRef,
  findingRef,
  parseArtifact,
  parseReference,
  taskRef,
} from "../../protocol/references.ts";
import { audienceOf, findVersion } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import {
  audienceOfFinding,
  emitOnFinding,
  findingRow,
  isLive,
  makersOf,
} from "../findings/rows.ts";
import { emit } from "../log/append.ts";
import { audienceOfEntry, findEntry, sourceOf } from "../state/entries.ts";
import { announce } from "../tasks/announcing.ts";
import { artifactsOf, type TaskRow, taskRow } from "../tasks/rows.ts";
import { lastAttemptOf } from "../tasks/views.ts";
import { type Audience, aboutTask } from "../visibility.ts";

/** A name by which others use a record. With a version, only that version is the record. */
export interface Outlet {
  source: string;
  version?: number;
  audience: Audience;
}

/** Anything that can go stale: a task's result, a finding, or a version of an entry. */
export interface Derived {
  /** Those who are told. */
  owners: string[];
  outlets: Outlet[];
  task?: TaskRow;
  announce(verb: "stale" | "reaffirmed"): void;
}

/** Nothing for a finding that is rejected or superseded, since nobody builds on that. */
export function derivedAt(world: World, record: string): Derived | undefined {
  const reference = parseReference(record);
  if (reference.kind === "task") return derivedResult(world, taskRow(world, reference.id));
  if (reference.kind === "finding") {
    const row = findingRow(world, reference.id);
    if (!isLive(row)) return undefined;
    return {
      owners: makersOf(world, row),
      outlets: [{ source: findingRef(row.id), audience: audienceOfFinding(row) }],
      announce: (verb) => emitOnFinding(world, row, `finding.${verb}`),
    };
  }
  const row =
    reference.kind === "state" ? findEntry(world, reference, reference.version) : undefined;
  if (!row) return undefined;
  const { version } = row;
  const audience = audienceOfEntry(world, row.scope, row.owner);
  return {
    owners: version === row.current ? [row.owner, row.author] : [],
    outlets: [{ source: sourceOf(row), version, audience }],
    announce: (verb) =>
      emit(world, `state.${verb}`, sourceOf(row), { data: { version }, audience }),
  };
}

function derivedResult(world: World, task: TaskRow): Derived {
  const attempt = task.attempts > 0 ? lastAttemptOf(world, task.id) : undefined;
  const artifacts = artifactsOf(world, task.id)
    .map(parseArtifact)
    .flatMap((one) => {
      const found = one.kind === "artifact" && findVersion(world, one.path, one.version ?? 0);
      if (!found) return [];
      return {
        source: artifactRef({ path: found.path }),
        version: found.version,
        audience: audienceOf(found),
      };
    });
  return {
    task,
    owners: [task.created_by, ...(attempt ? [attempt.member, attempt.executor] : [])],
    outlets: [{ source: taskRef(task.id), audience: aboutTask(task.id) }, ...artifacts],
    announce: (verb) => announce(world, task, verb),
  };
}
