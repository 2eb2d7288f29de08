import type { OperationName } from "../../protocol/catalogue.ts";
import { toTime } from "../../protocol/durations.ts";
import type { Result } from "../../protocol/records/results.ts";
import type { RecordType } from "../../protocol/records/search.ts";
import {
  artifactRef,
  findingRef,
  messageRef,
  parseReference,
  stateRef,
  taskRef,
} from "../../protocol/references.ts";
import { artifactView, readable, useOfVersion, type Version } from "../artifacts/versions.ts";
import type { Caller, World } from "../context.ts";
import { type FindingRow, statusOf, useOfFinding, visibleFinding } from "../findings/rows.ts";
import { type MessageRow, visibleMessage } from "../mail/messages.ts";
import { actorOf } from "../members/directory.ts";
import { callerMay } from "../members/roles.ts";
import { isStale } from "../reads/stale.ts";
import type { Use } from "../reads/uses.ts";
import { type EntryRow, useOfEntry, visibleEntry } from "../state/entries.ts";
import { visibleTask } from "../tasks/rows.ts";
import { isVeiled } from "../tasks/veils.ts";
import { lastAttemptOf, type WholeTask, wholeTask } from "../tasks/views.ts";
import { textOfEntry, textOfFinding, textOfMessage, textOfTask } from "./texts.ts";

/** A record of any type, as one caller may know it. */
export interface Known {
  ref: string;
  type: RecordType;
  status: string;
  stale: boolean;
  author: string;
  at: number;
  text: string;
  title?: string;
  task: string | null;
  attempt: string | null;
  /** What being shown it in passing comes to. */
  glance?: Use | undefined;
}

/** No route shows a role more than it could ask for by name. */
export const READ_BY: Record<RecordType, OperationName> = {
  task: "tasks.get",
  finding: "findings.get",
  state: "state.get",
  message: "messages.get",
  artifact: "artifacts.get",
};

export function recordAt(world: World, caller: Caller, ref: string): Known | undefined {
  const found = lookUp(world, caller, ref);
  return found && callerMay(caller, READ_BY[found.type]) ? found : undefined;
}

function lookUp(world: World, caller: Caller, ref: string): Known | undefined {
  const reference = parseReference(ref);
  switch (reference.kind) {
    case "task": {
      const row = visibleTask(world, caller, reference.id);
      return row && !isVeiled(world, caller, row)
        ? knownTask(world, wholeTask(world, row.id))
        : undefined;
    }
    case "finding": {
      const row = visibleFinding(world, caller, reference.id);
      return row && knownFinding(world, row);
    }
    case "state": {
      const row = visibleEntry(world, caller, reference, reference.version);
      return row && knownEntry(world, row);
    }
    case "message": {
      const row = visibleMessage(world, caller, reference.id);
      return row && knownMessage(row);
    }
    case "artifact": {
      const version = readable(world, caller, reference.path, reference.version);
      return version && knownVersion(world, version);
    }
    default:
      return undefined;
  }
}

function knownTask(world: World, task: WholeTask): Known {
  const ref = taskRef(task.id);
  const result: Result | null = JSON.parse(task.result ?? "null");
  const attempt = result ? lastAttemptOf(world, task.id) : undefined;
  const stale = isStale(world, ref);
  return {
    ...{ ref, type: "task", status: task.state, stale, text: textOfTask(task), title: task.title },
    author: attempt?.member ?? task.created_by,
    at: task.ended_at ?? task.created_at,
    task: task.id,
    attempt: attempt?.id ?? null,
    glance: attempt && { source: ref, version: 0, how: "glance", isWatched: !stale },
  };
}

export function knownFinding(world: World, row: FindingRow): Known {
  const { author, task, attempt } = row;
  const [ref, status] = [findingRef(row.id), statusOf(row)];
  const stale = isStale(world, ref);
  return {
    ...{ ref, type: "finding", status, stale, author, at: row.created_at, task, attempt },
    text: textOfFinding(row),
    glance: useOfFinding({ ...row, status, stale }, "glance"),
  };
}

export function knownEntry(world: World, row: EntryRow): Known {
  const { author, task, attempt } = row;
  const ref = stateRef(row);
  const status =
    row.version < row.current ? "replaced" : row.value === null ? "deleted" : "current";
  return {
    ...{
      ref,
      type: "state",
      status,
      stale: isStale(world, ref),
      author,
      at: row.created_at,
      task,
      attempt,
    },
    text: textOfEntry(row),
    glance: useOfEntry(row, "glance"),
  };
}

function knownMessage(row: MessageRow): Known {
  return {
    ...{ ref: messageRef(row.id), type: "message", status: row.type, stale: false },
    ...{
      author: row.sender,
      at: row.created_at,
      text: textOfMessage(row),
      task: row.task,
      attempt: null,
    },
  };
}

function knownVersion(world: World, version: Version): Known {
  const { state, stale } = artifactView(world, version);
  const { path, author, task, attempt } = version;
  return {
    ...{
      ref: artifactRef({ path, version: version.version }),
      type: "artifact",
      status: state,
      stale,
    },
    ...{ author, at: version.created_at, text: path, task, attempt },
    // Unlike a download, this says whether it is stale.
    glance: { ...useOfVersion(world, version, "glance"), change: undefined },
  };
}

export function recordView(world: World, { ref, type, status, stale, author, at }: Known) {
  return { ref, type, status, stale, by: actorOf(world, author), at: toTime(at) };
}
