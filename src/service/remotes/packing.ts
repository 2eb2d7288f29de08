import { utf8ToBytes } from "@noble/hashes/utils.js";
import { utf8In } from "../../kernel/parts.ts";
import { isLasting, Refusal } from "../../kernel/refusal.ts";
import { RemoteFailure } from "../../kernel/remotes/requests.ts";
import type { Parcel } from "../../kernel/remotes/stages.ts";
import type { A2aPart } from "../../protocol/a2a/wire.ts";
import { limits } from "../../protocol/limits.ts";
import { type ArtifactReference, artifactRef, parseReference } from "../../protocol/references.ts";
import { getArtifact } from "../artifacts.ts";
import { bytesIn, chunksIn } from "../bytes.ts";
import { screen } from "../screening.ts";
import type { Errand } from "./errand.ts";

/** The texts, the input and the dependencies' results take no more than this many parts. */
const OTHER_PARTS = 5;
const MOST_FILES = limits.a2aParts - OTHER_PARTS;

const unsent = (why: string) =>
  new RemoteFailure("spoiled", `The task could not be sent to it. ${why}`);

type Files = Map<string, { name: string; at: ArtifactReference }>;

/** A task as a message's parts. */
export async function partsOf(errand: Errand, parcel: Parcel): Promise<A2aPart[]> {
  const files: Files = new Map();
  const input = JSON.parse(JSON.stringify(parcel.input), (_, value) => attach(files, value));
  // A result's words may be a remote agent's own, so they do not choose which files leave.
  const dependencies = parcel.dependencies.map((one) => ({
    ...one,
    artifacts: one.artifacts.map((ref) => attach(files, ref)),
  }));
  const parts: A2aPart[] = [
    ...parcel.texts.map((text) => ({ text })),
    ...(input === null ? [] : [{ data: input }]),
    ...(dependencies.length === 0 ? [] : [{ data: { dependencies } }]),
  ];
  let room: number = limits.remoteFileBytes;
  for (const { name, at } of files.values()) {
    const { bytes, mediaType } = await read(errand, parcel, at, room);
    room -= bytes.length;
    parts.push({ filename: name, mediaType, raw: bytes.toBase64() });
  }
  return parts;
}

/** A reference to an artifact joins the files, and becomes that file's name. Any other value stays. */
function attach(files: Files, value: unknown): unknown {
  if (typeof value !== "string" || !value.startsWith("artifact://")) return value;
  const at = parseReference(value);
  if (at.kind !== "artifact") return value;
  const known = files.get(value);
  if (known) return known.name;
  if (files.size === MOST_FILES) throw unsent(`It refers to more than ${MOST_FILES} files.`);
  const taken = [...files.values()].map(({ name }) => name);
  const name = freeName(at.path.split("/").at(-1) ?? "", taken);
  files.set(value, { name, at });
  return name;
}

export function freeName(name: string, taken: string[]): string {
  let free = name;
  for (let count = 2; taken.includes(free); count++) free = `${count}-${name}`;
  return free;
}

/** It is read as the member, within its attempt, so nothing leaves that its role may not see. */
async function read(
  { call, sessionFor }: Errand,
  parcel: Parcel,
  at: ArtifactReference,
  room: number,
) {
  const { path, version, lines } = at;
  const tooLarge = () => unsent(`${path} takes its files past ${limits.remoteFileBytes} bytes.`);
  const download = await getArtifact(sessionFor("artifacts.get", call.attempt), {
    path,
    version,
  }).catch((error) => {
    if (!(error instanceof Refusal) || !isLasting(error.problem) || error.problem.status === 409)
      throw error;
    throw unsent(`${artifactRef(at)} cannot be read: ${error.message}`);
  });
  if ((download.size ?? 0) > room) throw tooLarge();
  const stream = new Response(await download.bytes()).body;
  const screened = await screen(
    { chunks: stream?.values() ?? chunksIn(), length: undefined },
    parcel.redaction,
  );
  const whole = await bytesIn(screened.body.chunks, room);
  if (!whole) throw tooLarge();
  const mediaType = download.artifact.contentType;
  if (!lines) return { bytes: whole, mediaType };
  const text = utf8In(whole);
  if (text === undefined)
    throw unsent(`${artifactRef(at)} names lines of a file that is not text.`);
  const wanted = text.split(/(?<=\n)/).slice(lines.first - 1, lines.last);
  return { bytes: utf8ToBytes(wanted.join("")), mediaType };
}
