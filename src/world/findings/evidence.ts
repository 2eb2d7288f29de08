import { refuseFields } from "../../kernel/refusal.ts";
import { quote } from "../../kernel/suggestions.ts";
import { rootOf } from "../../protocol/paths.ts";
import type { Citation, Evidence } from "../../protocol/records/results.ts";
import {
  type ArtifactReference,
  artifactRef,
  findingRef,
  parseReference,
  type StateReference,
  stateRef,
  taskRef,
} from "../../protocol/references.ts";
import type { Fault } from "../../protocol/refusals.ts";
import {
  audienceOf,
  findVersion,
  readable,
  useOfVersion,
  type Version,
} from "../artifacts/versions.ts";
import type { Caller, World } from "../context.ts";
import { canSeeEvent } from "../log/read.ts";
import { actorOf } from "../members/directory.ts";
import { isStale, staleness } from "../reads/stale.ts";
import type { Change, Use } from "../reads/uses.ts";
import { audienceOfEntry, findEntry, useOfEntry, visibleEntry } from "../state/entries.ts";
import { visibleTask } from "../tasks/rows.ts";
import { type Audience, aboutTask } from "../visibility.ts";
import { audienceOfFinding, type FindingRow, judgementsOf, visibleFinding } from "./rows.ts";

/** A reference as a record will hold it, with what citing it comes to. */
export interface Cited extends Evidence {
  version?: Version;
  use?: Use;
  /** What has become of it, where that is no fault in evidence and is one in a ground. */
  outdated?: Change | undefined;
}

export type Resolved = Cited | { fault: string };

export const asEvidence = ({ ref, note, checked }: Cited): Evidence => ({ ref, note, checked });

/** Resolves a field's references, or refuses with every one that does not. */
export function resolveAll(
  world: World,
  caller: Caller,
  citations: Citation[],
  field: string,
): Cited[] {
  const faults: Fault[] = [];
  const cited = citations.flatMap((citation, index) => {
    const resolved = resolveEvidence(world, caller, citation);
    if (!("fault" in resolved)) return [resolved];
    faults.push({ field: `${field}[${index}]`, message: resolved.fault });
    return [];
  });
  if (faults.length > 0) refuseFields("unacceptable", faults);
  return cited;
}

/** A reference into the world must resolve for the caller. Any other is kept, unchecked. */
export function resolveEvidence(world: World, caller: Caller, citation: Citation): Resolved {
  const { ref, ...note } = typeof citation === "string" ? { ref: citation } : citation;
  return { ...resolve(world, caller, ref), ...note };
}

const unreadable = (text: string) => ({
  fault: `names ${quote(text)}, which is nothing that you may read`,
});

function resolve(world: World, caller: Caller, text: string): Resolved {
  const reference = parseReference(text);
  switch (reference.kind) {
    case "outside":
      return { ref: text, checked: false };
    case "broken":
      return { fault: reference.fault };
    case "message":
      return { fault: "names mail, which only its readers can see; cite what it refers to" };
    case "task":
      return citedTask(world, caller, reference.id);
    case "event":
      if (canSeeEvent(world, caller, reference.seq))
        return { ref: `event://${reference.seq}`, checked: true };
      return {
        fault: `names the event ${reference.seq}, which is not in the log that you may read`,
      };
    case "state":
      return citedEntry(world, caller, reference);
    case "finding": {
      const row = visibleFinding(world, caller, reference.id);
      return row ? citedFinding(world, caller, row) : unreadable(text);
    }
    case "artifact":
      return citedArtifact(world, caller, reference);
  }
}

function citedTask(world: World, caller: Caller, id: string): Resolved {
  if (!visibleTask(world, caller, id))
    return { fault: `names ${quote(id)}, which is not the id of a task in this world` };
  const ref = taskRef(id);
  const change = isStale(world, ref) ? staleness(aboutTask(id)) : undefined;
  return {
    ref,
    checked: true,
    use: { source: ref, version: 0, how: "cite", isWatched: true, change },
  };
}

function citedEntry(world: World, caller: Caller, reference: StateReference): Resolved {
  const row = visibleEntry(world, caller, reference, reference.version);
  if (!row?.value) return unreadable(stateRef(reference));
  const ref = stateRef(row);
  const audience = audienceOfEntry(world, row.scope, row.owner);
  const change = isStale(world, ref) ? staleness(audience) : undefined;
  const current = row.current > row.version ? findEntry(world, row) : undefined;
  const outdated = current && replacedBy(world, current, audience);
  return { ref, checked: true, use: { ...useOfEntry(row, "cite"), change }, outdated };
}

function replacedBy(
  world: World,
  current: { version: number; author: string },
  audience: Audience,
): Change {
  const by = actorOf(world, current.author).name;
  return { change: "changed", currentVersion: current.version, by, audience };
}

/** Whoever cites a finding that it has itself rejected does not build on it. */
function citedFinding(world: World, caller: Caller, row: FindingRow): Cited {
  const ref = findingRef(row.id);
  const judge = judgementsOf(row).at(-1)?.by;
  const isOwnRejection = row.standing === "rejected" && judge?.id === caller.id;
  const audience = audienceOfFinding(row);
  const change: Change | undefined =
    row.standing === "rejected" || row.standing === "superseded"
      ? { change: row.standing, by: judge?.name ?? "world", audience }
      : isStale(world, ref)
        ? staleness(audience)
        : undefined;
  const use = {
    source: ref,
    version: row.version,
    how: "cite",
    isWatched: !isOwnRejection,
  } as const;
  return { ref, checked: true, use: isOwnRejection ? use : { ...use, change }, outdated: change };
}

function citedArtifact(world: World, caller: Caller, reference: ArtifactReference): Resolved {
  const root = rootOf(reference.path);
  if (root === "scratch")
    return { fault: "names a scratch file, which only you can see; write it to shared/ first" };
  if (root === "mounts") return { ref: artifactRef(reference), checked: false };
  const version = readable(world, caller, reference.path, reference.version);
  const isCitable =
    version &&
    (version.published || [caller.attempt?.task, caller.attempt?.judges].includes(version.task));
  if (!isCitable) return unreadable(artifactRef(reference));
  const resolved = pinned(reference, version);
  if ("fault" in resolved) return resolved;
  const isOlder = version.published === 1 && version.current > version.version;
  const current = isOlder ? findVersion(world, version.path, version.current) : undefined;
  const outdated = current && replacedBy(world, current, audienceOf(current));
  return { ...resolved, use: useOfVersion(world, version, "cite"), outdated };
}

/** Ties a reference to the version that it resolved to, once its lines are known to be there. */
export function pinned(reference: ArtifactReference, version: Version): Resolved {
  if (reference.lines && reference.lines.last > version.lines) {
    return {
      fault: `cites line ${reference.lines.last}, and ${quote(version.path)} has ${version.lines}`,
    };
  }
  return { ref: artifactRef({ ...reference, version: version.version }), checked: true, version };
}
