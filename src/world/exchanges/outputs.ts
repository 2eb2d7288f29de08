import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { KeptPart, StoredPart } from "../../kernel/exchanges.ts";
import { limits } from "../../protocol/limits.ts";
import type { Result } from "../../protocol/records/results.ts";
import type { Outputs } from "../../protocol/records/skills.ts";
import { artifactRef, parseArtifact } from "../../protocol/references.ts";
import { passagesOf } from "../artifacts/storing.ts";
import { currentIn, findVersion, type Version } from "../artifacts/versions.ts";
import type { World } from "../context.ts";
import { valueAt } from "../plans/placeholders.ts";
import { redactedValue } from "../sharing/redacting.ts";
import { contractOf, taskRow } from "../tasks/rows.ts";
import { artifactsOf, type Chunk, type ExchangeRow, outputsOf } from "./rows.ts";

/** Whether a name fits a pattern in which `*` is any run of characters. */
function fits(pattern: string, name: string): boolean {
  const [head = "", ...pieces] = pattern.split("*");
  const tail = pieces.pop();
  if (tail === undefined) return name === head;
  let at = name.startsWith(head) ? head.length : Infinity;
  for (const piece of pieces)
    at = name.includes(piece, at) ? name.indexOf(piece, at) + piece.length : Infinity;
  return at <= name.length - tail.length && name.endsWith(tail);
}

/** The end of the path that the pattern matches, which is all of it that leaves. */
function endOf(path: string, pattern: string): string | undefined {
  const wanted = pattern.split("/");
  const end = path.split("/").slice(-wanted.length);
  const isMatch = wanted.every((one, at) => end[at] !== undefined && fits(one, end[at]));
  return isMatch ? end.join("/") : undefined;
}

function declaredAs({ texts = [], files = [] }: Outputs, path: string) {
  const nameIn = (patterns: string[]) => patterns.map((one) => endOf(path, one)).find(Boolean);
  const [text, file] = [nameIn(texts), nameIn(files)];
  if (text !== undefined) return { name: text, as: "text" as const };
  return file === undefined ? undefined : { name: file, as: "raw" as const };
}

function versionAt(world: World, ref: string): Version | undefined {
  const at = parseArtifact(ref);
  return at.kind === "artifact" && at.version ? findVersion(world, at.path, at.version) : undefined;
}

const textOf = (world: World, version: Version) =>
  passagesOf(world, version)
    .map(({ text }) => text)
    .join("");

/** The parts that have left so far, by their artifacts' ids. */
export function storedSoFar(world: World, run: string): Map<string, StoredPart["stored"]> {
  return new Map(
    artifactsOf(world, run).flatMap(({ artifactId, parts: [part] }) =>
      part && "stored" in part ? [[artifactId, part.stored]] : [],
    ),
  );
}

/** A version as it leaves, if it is declared: only its new end, if it goes on from the one that left before. */
export function chunkOf(
  world: World,
  exchange: ExchangeRow,
  version: Version,
  sent: Map<string, StoredPart["stored"]>,
): Omit<Chunk, "lastChunk"> | undefined {
  const declared = declaredAs(outputsOf(exchange), version.path);
  if (!declared || version.upload === null) return undefined;
  const { name, as } = declared;
  const ref = artifactRef({ path: version.path, version: version.version });
  const artifactId = idFor(name, version.path, sent);
  const before = sent.get(artifactId);
  const append = before !== undefined && goesOnFrom(world, version, before);
  const { upload, sha256, size, content_type: mediaType } = version;
  const stored = { as, upload, ref, sha256, size, offset: append ? before.size : 0 };
  sent.set(artifactId, stored);
  return { artifact: { artifactId, name, parts: [{ filename: name, mediaType, stored }] }, append };
}

/** Two paths can end alike, and an artifact's id is unique in its task. */
function idFor(name: string, path: string, sent: Map<string, StoredPart["stored"]>): string {
  for (let count = 1; ; count++) {
    const id = `file:${name}${count > 1 ? `:${count}` : ""}`;
    if (sent.get(id)?.ref.startsWith(`${artifactRef({ path })}@`) ?? true) return id;
  }
}

function goesOnFrom(world: World, version: Version, before: StoredPart["stored"]): boolean {
  if (version.sha256 === before.sha256) return true;
  const start = utf8ToBytes(textOf(world, version)).subarray(0, before.size);
  return bytesToHex(sha256(start)) === before.sha256;
}

/** What leaves of a run that has been accepted, and which declared files it lacks. */
export function finalOutputs(world: World, exchange: ExchangeRow, result: Result | null) {
  const outputs = outputsOf(exchange);
  const versions = versionsOf(world, exchange.run, result);
  const sent = storedSoFar(world, exchange.run);
  const files = versions.flatMap((one) => chunkOf(world, exchange, one, sent) ?? []);
  const inline = (artifactId: string, part: KeptPart) => ({
    artifact: { artifactId, name: artifactId, parts: [part] },
    append: false,
  });
  const data = redactedValue(world, dataIn(result?.output ?? null, outputs.data));
  const chunks = [
    ...files.slice(0, limits.a2aArtifacts),
    ...(data === null ? [] : [inline("data", { data, mediaType: "application/json" })]),
    ...(result && outputs.summary !== false
      ? [inline("summary", { text: summaryOf(world, result) })]
      : []),
  ];
  const lacking = [...(outputs.texts ?? []), ...(outputs.files ?? [])].filter(
    (pattern) => !pattern.includes("*") && !versions.some(({ path }) => endOf(path, pattern)),
  );
  return { chunks, lacking, leftOut: Math.max(files.length - limits.a2aArtifacts, 0) };
}

/** The result's artifacts, and those that a plan's own contract names if its tasks wrote them. */
function versionsOf(world: World, run: string, result: Result | null): Version[] {
  const named = (contractOf(world, run).artifacts ?? [])
    .flatMap((path) => currentIn(world, run, path) ?? [])
    .filter(({ task }) => task !== null && taskRow(world, task).run === run);
  const given = (result?.artifacts ?? []).flatMap((ref) => versionAt(world, ref) ?? []);
  return [...new Map([...named, ...given].map((one) => [one.path, one])).values()];
}

function dataIn(output: unknown, declared: Outputs["data"]): unknown {
  if (!Array.isArray(declared)) return declared ? output : null;
  const fields = declared.map((field) => [field, valueAt(output, [field])]);
  const present = fields.filter(([, value]) => value !== undefined);
  return present.length > 0 ? Object.fromEntries(present) : null;
}

function summaryOf(world: World, { summary, fullText }: Result): string {
  const whole = fullText === undefined ? undefined : versionAt(world, fullText);
  return String(redactedValue(world, whole ? textOf(world, whole) : summary));
}
