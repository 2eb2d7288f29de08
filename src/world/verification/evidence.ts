import { quote } from "../../kernel/suggestions.ts";
import { type ArtifactReference, artifactRef, parseReference } from "../../protocol/references.ts";
import { readable, type Version } from "../artifacts/versions.ts";
import type { Caller, World } from "../context.ts";
import { canSeeEvent } from "../log/read.ts";
import { findTask } from "../tasks/rows.ts";

/** A reference as the result will hold it, or why it cannot. */
export type Resolved = { ref: string; checked: boolean; version?: Version } | { fault: string };

/** A reference into the world must resolve for the caller. Any other is kept, unchecked. */
export function resolveEvidence(world: World, caller: Caller, text: string): Resolved {
  const reference = parseReference(text);
  switch (reference.kind) {
    case "outside":
      return { ref: text, checked: false };
    case "broken":
      return { fault: reference.fault };
    case "task":
      if (findTask(world, reference.id)) return { ref: `task://${reference.id}`, checked: true };
      return { fault: `names ${quote(reference.id)}, which is not the id of a task in this world` };
    case "event":
      if (canSeeEvent(world, caller, reference.seq))
        return { ref: `event://${reference.seq}`, checked: true };
      return {
        fault: `names the event ${reference.seq}, which is not in the log that you may read`,
      };
    case "artifact": {
      const version = readable(world, caller, reference.path, reference.version);
      const isCitable =
        version &&
        (version.published ||
          [caller.attempt?.task, caller.attempt?.judges].includes(version.task));
      if (isCitable) return pinned(reference, version);
      return {
        fault: `names ${quote(artifactRef(reference))}, which is nothing that this task may read`,
      };
    }
  }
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
