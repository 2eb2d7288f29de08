import { pathFault } from "./paths.ts";
import { normalised } from "./text.ts";

export interface ArtifactReference {
  kind: "artifact";
  path: string;
  version?: number;
  lines?: { first: number; last: number };
}

export interface StateReference {
  kind: "state";
  key: string;
  scope: string;
  version?: number | undefined;
}

export type Reference =
  | ArtifactReference
  | StateReference
  | { kind: "finding"; id: string }
  | { kind: "message"; id: string }
  | { kind: "task"; id: string }
  | { kind: "event"; seq: number }
  | { kind: "outside" }
  | { kind: "broken"; fault: string };

const INSIDE = /^(artifact|task|event|finding|state|message):\/*(.*)$/is;
const ARTIFACT = /^([^#]*?)(?:@(\d+))?(?:#(.*))?$/s;
const STATE = /^([^?]*?)(?:@(\d{1,15}))?(?:\?scope=(.+))?$/s;
const LINES = /^L(\d{1,10})(?:-L?(\d{1,10}))?$/;

/** Reads a reference. Any text that does not point into the world points outside it. */
export function parseReference(text: string): Reference {
  const [, scheme, rest = ""] = INSIDE.exec(text.trim()) ?? [];
  switch (scheme?.toLowerCase()) {
    case "artifact":
      return parseArtifact(rest);
    case "task":
      return { kind: "task", id: rest };
    case "finding":
      return { kind: "finding", id: rest };
    case "message":
      return { kind: "message", id: rest };
    case "state":
      return parseState(rest);
    case "event":
      if (/^\d{1,15}$/.test(rest)) return { kind: "event", seq: Number(rest) };
      return { kind: "broken", fault: "must give the event's seq, as in event://41" };
    default:
      return { kind: "outside" };
  }
}

function parseState(text: string): Reference {
  const [, key, version, scope = "world"] = STATE.exec(normalised(text)) ?? [];
  if (!key) return { kind: "broken", fault: "must read like state://KEY@3?scope=run:ID" };
  return { kind: "state", key, scope, version: version ? Number(version) : undefined };
}

/** Reads `PATH`, `PATH@3` or `PATH@3#L10-L20`, with or without `artifact://` before it. */
export function parseArtifact(text: string): ArtifactReference | { kind: "broken"; fault: string } {
  const bare = normalised(text.replace(/^artifact:\/\//, ""));
  const [, path = "", version, fragment] = ARTIFACT.exec(bare) ?? [];
  const fault = pathFault(path);
  if (fault) return { kind: "broken", fault };

  const reference: ArtifactReference = { kind: "artifact", path };
  if (version !== undefined) reference.version = Number(version);
  if (fragment === undefined) return reference;

  const [, first, last = first] = LINES.exec(fragment) ?? [];
  const lines = { first: Number(first), last: Number(last) };
  if (!(lines.first >= 1 && lines.last >= lines.first)) {
    return { kind: "broken", fault: "must give lines as #L10 or #L10-L20, counted from 1" };
  }
  return { ...reference, lines };
}

export function artifactRef({ path, version, lines }: Omit<ArtifactReference, "kind">): string {
  const at = version === undefined ? "" : `@${version}`;
  const to = lines && lines.last > lines.first ? `-L${lines.last}` : "";
  return `artifact://${path}${at}${lines ? `#L${lines.first}${to}` : ""}`;
}

export function stateRef({ key, scope, version }: Omit<StateReference, "kind">): string {
  const at = version === undefined ? "" : `@${version}`;
  return `state://${key}${at}${scope === "world" ? "" : `?scope=${scope}`}`;
}

export const taskRef = (id: string) => `task://${id}`;
export const findingRef = (id: string) => `finding://${id}`;
export const messageRef = (id: string) => `message://${id}`;

/** The id in a reference to a task, a finding or a message. Any other text is left as it is. */
export const idIn = (text: string) => text.replace(/^(?:task|finding|message):\/\//, "");

/** A reference tied to a version, if its kind of record is named with one. */
export function atVersion(ref: string, version: number): string {
  const parsed = parseReference(ref);
  if (version === 0) return ref;
  if (parsed.kind === "artifact") return artifactRef({ path: parsed.path, version });
  return parsed.kind === "state" ? stateRef({ ...parsed, version }) : ref;
}
