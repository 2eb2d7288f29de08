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

const unsent = (why: string) =>
  new RemoteFailure("spoiled", `The task could not be sent to it. ${why}`);

/** A task as a message's parts. Each reference to an artifact in its data becomes a file, and that file's name. */
export async function partsOf(errand: Errand, parcel: Parcel): Promise<A2aPart[]> {
  const files = new Map<string, { name: string; at: ArtifactReference }>();
  const withNames = (data: unknown) =>
    JSON.parse(JSON.stringify(data), (_, value) => {
      if (typeof value !== "string" || !value.startsWith("artifact://")) return value;
      const at = parseReference(value);
      if (at.kind !== "artifact") return value;
      const taken = [...files.values()].map(({ name }) => name);
      const file = files.get(value) ?? {
        name: freeName(at.path.split("/").at(-1) ?? "", taken),
        at,
      };
      files.set(value, file);
      return file.name;
    });
  const { texts, input, dependencies } = parcel;
  const parts: A2aPart[] = [
    ...texts.map((text) => ({ text })),
    ...(input === null ? [] : [{ data: withNames(input) }]),
    ...(dependencies.length === 0 ? [] : [{ data: withNames({ dependencies }) }]),
  ];
  const most = limits.a2aParts - OTHER_PARTS;
  if (files.size > most) throw unsent(`It refers to more than ${most} files.`);

  let room: number = limits.remoteFileBytes;
  for (const { name, at } of files.values()) {
    const { bytes, mediaType } = await read(errand, parcel, at, room);
    room -= bytes.length;
    parts.push({ filename: name, mediaType, raw: bytes.toBase64() });
  }
  return parts;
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
  const tooLarge = () => unsent(`Its files have more than ${limits.remoteFileBytes} bytes.`);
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
